"""Decoding speed beside other engines: the same model, prompts, token counts and cores, interleaved.

    python -m benchmarks.decode [--model HuggingFaceTB/SmolLM2-1.7B-Instruct] [--peers llama.cpp] [--without-vnni]

Ours runs K2T and typical sampling, in a process for each core as `generate` does. transformers runs typical sampling,
and CTranslate2 samples from the whole distribution. Each engine has processes of its own, since two thread pools in
one slow each other. It needs only torch and transformers; CTranslate2 joins when the `benchmarks` extra is installed.
llama.cpp joins when it is named, for SmolLM2. conda-forge builds it without AVX, which is no fair peer: build your own.
A merged adapter changes no cost, so all run the base weights. Where the hub is out of reach, those are random.
"""

import argparse
import importlib.util
import json
import multiprocessing
import os
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch
import transformers

from benchmarks.decode_engines import (
    Runs,
    SelfTimed,
    Work,
    ceiling,
    ours,
    with_ctranslate2,
    with_llama_cpp,
    with_transformers,
)
from benchmarks.random_weights import SHAPES, write_random_model
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.gpu import default_device
from speakeasy_batch.models.hardware import choose_precision, keep_freed_memory
from speakeasy_batch.models.hub import model_folder

SENTENCES = {"cpu": 384, "cuda": 8190}  # the first is a batch of the `thesis` preset
BATCHES = {"cpu": [48, 96, 192], "cuda": [256, 1024, 4096]}
PEERS = ("transformers, one at a time", "transformers, batch", "CTranslate2", "llama.cpp")
ENGINES = {"ctranslate2": with_ctranslate2, "llama.cpp": with_llama_cpp, "transformers": with_transformers}
# Every library that either side multiplies with, held to what a laptop with AVX2 has.
WITHOUT_VNNI = dict.fromkeys(("ONEDNN_MAX_CPU_ISA", "MKL_ENABLE_INSTRUCTIONS", "CT2_FORCE_CPU_ISA"), "AVX2") | {
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
}

_runs: Runs = {}  # in an engine's process


def load(engine: Callable[[Work], Runs], work: Work, threads: int) -> list[str]:
    torch.set_num_threads(threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    _runs.update(engine(work))
    keep_freed_memory()  # as a worker does; the peers get the same gain
    return list(_runs)


def run(name: str) -> float | SelfTimed:
    return _runs[name]()


def measure(work: Work, peers: list[str], copies: int, repeats: int) -> dict[str, dict[str, float]]:
    """Sentences a second. Ours and the ceiling run as so many processes at once."""
    # The peers go first, while there is memory for their converters.
    engines = {engine: 1 for name, engine in ENGINES.items() if name in peers} | {ours: copies, ceiling: copies}
    hosts: dict[str, list[ProcessPoolExecutor]] = {}
    rates = defaultdict(list)
    with ExitStack() as stack:
        for engine, count in engines.items():
            spawn = multiprocessing.get_context("spawn")
            group = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in range(count)]
            for loading in [host.submit(load, engine, work, work.cores // count) for host in group]:
                hosts |= dict.fromkeys(loading.result(), group)
        for _ in range(repeats):
            for name, group in hosts.items():
                start = time.perf_counter()
                done = [running.result() for running in [host.submit(run, name) for host in group]]
                sentences, seconds = (
                    done[0] if isinstance(done[0], SelfTimed) else (sum(done), time.perf_counter() - start)
                )
                rates[name].append(sentences / seconds)
    return {name: {"median": statistics.median(own), "low": min(own), "high": max(own)} for name, own in rates.items()}


def compare(folder: str, converted: Path, options: argparse.Namespace) -> dict[str, Any]:
    device, cores = default_device(), torch.get_num_threads()
    precision, batches = choose_precision(options.precision, device), options.batches or BATCHES[device.type]
    work = Work(
        folder, precision, options.tokens, options.sentences or SENTENCES[device.type], batches, cores, converted
    )
    copies = min(cores, options.workers or (1 if device.type == "cuda" else cores))
    rates = measure(work, options.peers, copies, options.repeats)
    ratios = {
        peer: rates["ours"]["median"] / max(own)
        for peer in PEERS
        if (own := [rate["median"] for name, rate in rates.items() if name.startswith(peer)])
    }
    setup = {"precision": precision, "device": device.type, "cores": cores, "workers": copies, "batches": batches}
    return {
        **vars(options),
        **setup,
        "sentences": work.sentences,
        "sentences_a_second": rates,
        "ours_over_best": ratios,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--tokens", type=int, default=11)
    parser.add_argument("--sentences", type=int, help="for each of our workers, in one run")
    parser.add_argument("--workers", type=int, help="fewer than one for each core, where memory is short")
    parser.add_argument("--batches", type=int, nargs="+", help="for the peers")
    parser.add_argument("--repeats", type=int, default=3)
    installed = ["transformers", *["ctranslate2"] * bool(importlib.util.find_spec("ctranslate2"))]
    parser.add_argument("--peers", nargs="*", choices=ENGINES, default=installed)
    parser.add_argument("--converted", help="a folder in which to keep this model's weights for the peers")
    parser.add_argument("--without-vnni", action="store_true", help="for all engines but llama.cpp")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # as in a worker
    os.environ.update(WITHOUT_VNNI if options.without_vnni else {})  # which the engines' processes inherit

    with tempfile.TemporaryDirectory() as scratch:
        try:
            folder, options.weights = model_folder(options.model), "trained"
        except InputError as error:
            if options.model not in SHAPES:
                raise SystemExit(error) from error
            folder, options.weights = write_random_model(SHAPES[options.model], scratch), "random"
        (converted := Path(options.converted or scratch)).mkdir(exist_ok=True)
        report = compare(folder, converted, options)
    if options.json:
        print(json.dumps(report, indent=2))
        return
    print("{model}, {weights} weights, {precision} on {device}, {cores} cores".format(**report))
    for name, rate in report["sentences_a_second"].items():
        print(f"{name:34}{rate['median']:8.2f} sentences a second ({rate['low']:.2f} to {rate['high']:.2f})")
    for peer, ratio in report["ours_over_best"].items():
        print(f"ours / best of {peer}: {ratio:.2f}")


if __name__ == "__main__":
    main()
