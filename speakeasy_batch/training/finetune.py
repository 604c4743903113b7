"""The `finetune` job: checks its input, trains, and writes a model folder with its record and card."""

import hashlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from speakeasy_batch.errors import InputError
from speakeasy_batch.models import FORMAT_VERSION, RECORD, supported_config
from speakeasy_batch.training.examples import read_examples
from speakeasy_batch.training.options import TrainingOptions


def finetune(corpus: str | Path, out: str | Path, **options: Any) -> dict[str, Any]:
    """Train a model in `out` and return its record. The same call resumes a run that was interrupted.

    `corpus` is a prepared corpus, or a table of words and sentences. `options` are the command's, by name.
    """
    corpus, out = Path(corpus), Path(out)
    if unknown := sorted(options.keys() - TrainingOptions.__dataclass_fields__.keys()):
        raise InputError(f"Unknown fine-tuning option: {', '.join(unknown)}.")
    chosen = TrainingOptions(**options).completed()
    examples, validation = read_examples(corpus)
    examples = examples[: chosen.limit or None]
    run = {
        **asdict(chosen),
        "sentences": len(examples),
        "data_fingerprint": hashlib.sha256("\n".join(s for _, s in examples).encode()).hexdigest()[:16],
    }
    supported_config(chosen.base)
    checkpoints = _claim(out, run)

    from speakeasy_batch.training.trainer import train

    result = train(examples, validation, chosen, out, checkpoints)
    record = {"format_version": FORMAT_VERSION, **run, **result}
    (out / "README.md").write_text(_model_card(record, corpus), encoding="utf-8")
    (out / RECORD).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
    shutil.rmtree(checkpoints)
    return record


def _claim(out: Path, run: dict[str, Any]) -> Path:
    """The run's checkpoint folder. `out` must be new, or hold this same run unfinished."""
    started = out / "checkpoints" / "run.json"
    if (out / RECORD).exists():
        raise InputError(f"{out} already holds a trained model. Choose another folder.")
    if started.exists() and any(started.parent.glob("checkpoint-*")):
        earlier = json.loads(started.read_text(encoding="utf-8"))
        if changed := [name for name, value in run.items() if earlier.get(name) != value]:
            raise InputError(f"{out} holds an unfinished run with another {', '.join(changed)}. Choose another folder.")
    elif not started.exists() and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} already exists. Train into a new or empty folder.")
    try:
        started.parent.mkdir(parents=True, exist_ok=True)
        started.write_text(json.dumps(run), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}.") from error
    return started.parent


def _model_card(record: dict[str, Any], corpus: Path) -> str:
    given = [name for name in TrainingOptions.__dataclass_fields__ if record[name]]
    flags = " ".join(f"--{name.replace('_', '-')} {record[name]}" for name in given)
    losses = "\n".join(f"| {step} | {loss:.3f} |" for step, loss in record["losses"].items())
    return (
        f"# {record['base']}, fine-tuned for example sentences\n\n"
        f"Trained on {record['sentences']:,} sentences for {record['steps']:,} steps, in the `{record['prompt']}` "
        "prompt format. The weights are those with the lowest validation loss.\n\n"
        f"```sh\nspeakeasy finetune {corpus.name} --out MODEL {flags}\n```\n\n"
        f"| Step | Validation loss |\n|---|---|\n{losses}\n"
    )
