"""The `finetune` job: checks its input, trains, and writes a model folder with its record and card."""

import hashlib
import json
import math
import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path, PurePosixPath
from typing import Any

from speakeasy_batch.cluster.machine import sleeping_threads
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.families import beyond_fast_path, supported_config
from speakeasy_batch.models.sources import FORMAT_VERSION, RECORD, resolve_model
from speakeasy_batch.progress import narrating, say
from speakeasy_batch.stages.loading import loading, quiet_transformers
from speakeasy_batch.storage import Location, is_uri, local_output, redact, write_atomic, writer_lock
from speakeasy_batch.storage.places import fetched, folder_contents
from speakeasy_batch.training.card import model_card
from speakeasy_batch.training.examples import read_examples
from speakeasy_batch.training.options import TrainingOptions

CHECKPOINTS = "checkpoints"
_RUN = "run.json"


def finetune(corpus: Location, out: Location, **options: Any) -> dict[str, Any]:
    """Train a model in `out` and return its record. The same call resumes a run that was interrupted.

    `corpus` is a prepared corpus, or a table of words and sentences. `options` are the command's, by name.
    """
    chosen = _checked(options)
    with sleeping_threads(), narrating(), loading("getting ready"), ExitStack() as stack:
        folder = stack.enter_context(local_output(out))
        checkpoints = _checkpoint_cache(out) if is_uri(out) else folder / CHECKPOINTS
        _refuse_occupied(out, checkpoints)
        examples, validation = read_examples(corpus)
        examples = examples[: chosen.limit or None]
        if chosen.prompt == "thesis" and any(
            entry.pos or entry.cefr or entry.sense or entry.topic for entry, _ in examples
        ):
            say("The table's labels are not used. With --prompt entry the model would learn to follow them.")
        base = _base_model(chosen, stack)
        run = {
            **asdict(chosen),
            "base": redact(chosen.base),
            "sentences": len(examples),
            "data_fingerprint": _digest(sentence for _, sentence in examples),
            "entry_fingerprint": _digest(f"{entry.id} {entry.cefr}" for entry, _ in examples),
        }
        stack.enter_context(writer_lock(checkpoints))
        _claim(checkpoints, run, out)

        from speakeasy_batch.training.trainer import train

        say(f"Training on {len(examples):,} sentences, with {len(validation):,} more for validation.")
        with quiet_transformers():
            result = train(examples, validation, replace(chosen, base=base), folder, checkpoints)
        record = {"format_version": FORMAT_VERSION, **run, "base_revision": resolve_model(base).revision, **result}
        write_atomic(folder / "README.md", model_card(record, PurePosixPath(redact(corpus)).name).encode())
        write_atomic(folder / RECORD, f"{json.dumps(record, indent=2)}\n".encode())
    shutil.rmtree(checkpoints)  # only now, so that a failed upload loses no training
    return record


def _checked(options: dict[str, Any]) -> TrainingOptions:
    defaults = asdict(TrainingOptions())
    if unknown := sorted(options.keys() - defaults.keys()):
        raise InputError(f"Unknown fine-tuning option: {', '.join(unknown)}.")
    for name, value in options.items():
        kinds = (int, float) if name in ("hours", "epochs", "learning_rate") else int
        if not isinstance(defaults[name], str) and not (isinstance(value, kinds) and math.fabs(value) < 2**32):
            raise InputError(f"--{name.replace('_', '-')} cannot be {value!r}.")
    chosen = TrainingOptions(**options).completed()
    return replace(chosen, base=str(chosen.base))  # it may be a Path


def _base_model(options: TrainingOptions, stack: ExitStack) -> str:
    """The base as a name on the hub or an absolute path, which an adapter can name from any working folder."""
    name = options.base
    if is_uri(name):
        if options.method == "lora":
            raise InputError("An adapter loads its base by hub name or local path. Give one, or use --method full.")
        name = str(stack.enter_context(fetched(name)))
    source = resolve_model(name)
    if source.adapter:
        if options.method != "lora":
            raise InputError(f"{name} is an adapter, and --method full takes a whole model, such as {source.base}.")
        if source.prompt not in (None, options.prompt):
            raise InputError(f"{name} was trained with --prompt {source.prompt}. Give that to train it further.")
    config = supported_config(source.base, source.revision)

    from speakeasy_batch.training.arithmetic import check_trainable

    check_trainable(source.base, config, options)
    if reason := beyond_fast_path(config):
        say(f"{redact(options.base)} {reason}, so it trains with a row for each sentence, which is slower.")
    return str(source.adapter or source.base)


def _checkpoint_cache(out: Location) -> Path:
    """Checkpoints of a remote model stay on this machine, where the same command finds them again."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "speakeasy" / CHECKPOINTS / _digest([redact(out).rstrip("/")])


def _refuse_occupied(out: Location, checkpoints: Path) -> None:
    contents = folder_contents(out)
    if RECORD in contents:
        raise InputError(f"{redact(out)} already holds a trained model. Choose another folder.")
    if contents and not (checkpoints / _RUN).exists():
        raise InputError(f"{redact(out)} is not empty. Train into a new or empty folder.")


def _claim(checkpoints: Path, run: dict[str, Any], out: Location) -> None:
    """Checkpoints go on only with the data and options that made them. The time limit may change."""
    if any(checkpoints.glob("checkpoint-*")):
        earlier = json.loads((checkpoints / _RUN).read_text(encoding="utf-8"))
        if changed := [name for name, value in run.items() if name != "hours" and earlier.get(name, value) != value]:
            raise InputError(
                f"{redact(out)} has an unfinished run that differs in {', '.join(changed)}. "
                f"Repeat its command, choose another folder, or delete {checkpoints}."
            )
    write_atomic(checkpoints / _RUN, json.dumps(run).encode())


def _digest(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]
