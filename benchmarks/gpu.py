"""Proves the GPU's path: parity with float32, a worker's round, and speed beside transformers.

    python -m benchmarks.gpu [--json]

It needs only torch and transformers, and no network: the models have the default preset's shapes and random weights.
It exits with 1 if a check fails. With no GPU it runs the same path on the CPU, which only `--tiny` makes quick.
"""

import argparse
import gc
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from benchmarks.decode_engines import Work, ours, with_transformers
from benchmarks.gpu_round import TINY, Folders, worker_round
from speakeasy_batch.decoding.cache import Prefix
from speakeasy_batch.decoding.tiles import TileStore
from speakeasy_batch.models.gpu import default_device
from speakeasy_batch.models.hardware import choose_precision
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.transformer import Transformer

MOST_KL = 0.02
PARITY_STEPS, SPEED_TOKENS = 8, 11


@torch.inference_mode()
def parity(model: Transformer, folder: str, entries: int) -> dict[str, float]:
    """KL from transformers in float32, over two batches that are each halved twice."""
    reference = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).to(model.device)
    chance, store = torch.Generator().manual_seed(0), TileStore(model)
    own, control = [], []

    def random_tokens(count: int) -> Tensor:
        return torch.randint(len(model.embeddings), [count], generator=chance)

    for _ in range(2):
        prefix = random_tokens(3).tolist()
        prompts = [random_tokens(60 if entry == 1 else 6 + entry % 5).tolist() for entry in range(entries)]
        owners = [entry for entry in range(entries) for _ in range(5)]
        batch = store.start(Prefix.read(model, prefix), prompts, owners, PARITY_STEPS)
        written, rows, seen = random_tokens(len(owners) * PARITY_STEPS).view(len(owners), -1), range(len(owners)), []
        for step in range(PARITY_STEPS):
            batch.step(written[list(rows), step].to(model.device))
            if step in (2, 5):
                batch.keep(torch.arange(0, len(rows), 2, device=model.device))
                rows = rows[::2]
            seen.append(dict(zip(rows, batch.logits[batch.source].float().log_softmax(-1), strict=True)))
        for row, owner in enumerate(owners):
            text = torch.tensor([prefix + prompts[owner] + written[row].tolist()], device=model.device)
            other = text.clone()
            other[0, len(prefix) : -PARITY_STEPS] = random_tokens(len(prompts[owner]))
            wanted, mistaken = reference(torch.cat([text, other]), logits_to_keep=PARITY_STEPS).logits.log_softmax(-1)
            own += [_kl(rows_then[row], wanted[step]) for step, rows_then in enumerate(seen) if row in rows_then]
            control.append(_kl(mistaken, wanted))
    return {"kl": statistics.fmean(own), "worst_kl": max(own), "kl_with_another_prompt": statistics.fmean(control)}


def _kl(log_probs: Tensor, wanted: Tensor) -> float:
    return float((log_probs.exp() * (log_probs - wanted)).sum(-1).mean())


def speed(work: Work, repeats: int) -> dict[str, float]:
    """Sentences a second: the median, after a run that warms up. A batch that does not fit is left out."""
    rates = {}
    for engine in (lambda: ours(work, fixed_shapes=True), lambda: with_transformers(work)):
        for name, run in engine().items():
            with suppress(torch.OutOfMemoryError):
                rates[name] = statistics.median([_rate(run) for _ in range(1 + repeats)][1:])
        del run
        _free_memory()
    return rates


def _rate(run: Callable[[], float]) -> float:
    start = time.perf_counter()
    return run() / (time.perf_counter() - start)  # a run ends by reading its tokens back


def _free_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()


def measure(folders: Folders, precision: str, device: torch.device, is_tiny: bool) -> dict[str, Any]:
    model = LanguageModel.load(folders.writer, precision, device, "entry")
    assert isinstance(model.transformer, Transformer)
    _note("parity")
    report: dict[str, Any] = {"parity": parity(model.transformer, folders.writer, entries=8 if is_tiny else 20)}
    _free_memory()
    _note("a worker's round")
    report["round"] = worker_round(model, folders, entries=6 if is_tiny else 50)
    del model
    _free_memory()
    _note("speed")
    sentences, batches, repeats = (12, [4], 1) if is_tiny else (8190, [256, 1024, 4096], 3)
    work = Work(
        folders.writer, precision, SPEED_TOKENS, sentences, batches, torch.get_num_threads(), Path(folders.writer)
    )
    rates = report["sentences_a_second"] = speed(work, repeats)
    best = max(rate for name, rate in rates.items() if name != "ours")
    return report | {"ours_over_transformers": rates.get("ours", 0.0) / best}


def failures(report: dict[str, Any], is_gpu: bool) -> list[str]:
    kl, rounds = report["parity"], list(report["round"].values())
    captured = sum(one["graphs_captured"] for one in rounds)
    checks = {
        f"KL is over {MOST_KL}": kl["kl"] <= MOST_KL,
        "KL is not far below that of a wrong prompt": kl["kl"] < kl["kl_with_another_prompt"] / 10,
        "a draft that ended lacks its word": not any(one["ended_without_word"] for one in rounds),
        "a score is not a number": all(one["scores_are_finite"] for one in rounds),
        "no graph was captured": captured > 0 or not is_gpu,
        "a graph was captured and lost": captured == rounds[-1]["graphs_held"],
        "ours ran out of memory": "ours" in report["sentences_a_second"],
    }
    return [failure for failure, holds in checks.items() if not holds]


def _note(what: str) -> None:
    print(f"Measuring {what}.", file=sys.stderr, flush=True)


def _lines(report: dict[str, Any], indent: str = "") -> list[str]:
    lines = []
    for name, value in report.items():
        if isinstance(value, dict):
            lines += [f"{indent}{name}", *_lines(value, indent + "  ")]
        else:
            lines.append(f"{indent}{name}: {value:.4g}" if isinstance(value, float) else f"{indent}{name}: {value}")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--precision", choices=["auto", "bfloat16", "float16", "float32"], default="auto")
    parser.add_argument("--tiny", action="store_true", help="toy models and batches, to try the script")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    os.environ.setdefault("USE_HUB_KERNELS", "NO")  # as in a worker
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    start, device = time.perf_counter(), default_device()
    is_gpu, asked = device.type == "cuda", options.precision
    precision = choose_precision(asked, device) if is_gpu or asked != "auto" else "bfloat16"
    report = {"device": torch.cuda.get_device_name(device) if is_gpu else "cpu", "torch": torch.__version__}
    with tempfile.TemporaryDirectory() as scratch:
        folders = Folders.write(Path(scratch), TINY if options.tiny else {})
        report |= {"precision": precision, **measure(folders, precision, device, options.tiny)}
    report |= {"seconds": time.perf_counter() - start, "failed": failures(report, is_gpu)}
    print(json.dumps(report, indent=2) if options.json else "\n".join(_lines(report)))
    sys.exit(bool(report["failed"]))


if __name__ == "__main__":
    main()
