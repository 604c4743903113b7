"""How often a real model's first drafts have their word, on the fast path and the general one.

python -m benchmarks.model_paths --model HuggingFaceTB/SmolLM2-135M-Instruct --entries 50 --drafts 3
"""

import argparse
import random
import time
from dataclasses import replace
from pathlib import Path

import polars as pl
from scipy import stats

from speakeasy_batch.models.families import supported_config
from speakeasy_batch.models.general import GeneralModel
from speakeasy_batch.models.gpu import default_device
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.sources import resolve_model
from speakeasy_batch.settings import Settings
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.matching import find_spans
from speakeasy_batch.writers.decoder import DecoderWriter
from speakeasy_batch.writers.writer import Draw

WORDS = Path(__file__).parents[1] / "vocab_lists" / "cefrpy-levels.csv"


def measure(path: str, model: LanguageModel, draws: list[Draw]) -> list[str]:
    writer = DecoderWriter(model, Settings())
    start = time.process_time()
    drafts = [(draw.entry, draft) for draw, own in zip(draws, writer.write(draws), strict=True) for draft in own]
    seconds = time.process_time() - start
    hits = sum(bool(find_spans(draft.text, entry)) for entry, draft in drafts)
    low, high = stats.binomtest(hits, len(drafts)).proportion_ci(method="wilson")
    print(
        f"{path}, {model.transformer.precision}: {hits} of {len(drafts)} have their word, {hits / len(drafts):.0%} "
        f"({low:.0%} to {high:.0%}); {sum(draft.ended for _, draft in drafts)} ended; {seconds:.1f} CPU seconds"
    )
    for entry, draft in drafts[:: max(1, len(drafts) // 4)]:
        print(f"  {entry.word}: {draft.text}", flush=True)
    return [draft.text for _, draft in drafts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--entries", type=int, default=50)
    parser.add_argument("--drafts", type=int, default=3)
    options = parser.parse_args()

    rows = random.Random(0).sample(pl.read_csv(WORDS).rows(), options.entries)
    draws = [Draw(Entry(*row), options.drafts) for row in rows]
    model = LanguageModel.load(options.model, options.precision, default_device())
    if isinstance(model.transformer, GeneralModel):
        measure("General path", model, draws)
        return
    fast = measure("Fast path", model, draws)
    source = resolve_model(options.model)
    precision = model.transformer.precision.replace("int8", "float32")
    network = GeneralModel(source, supported_config(source.base, source.revision), precision, default_device())
    general = measure("General path", replace(model, transformer=network), draws)
    print(f"The same text on both paths: {sum(map(str.__eq__, fast, general))} of {len(fast)}")


if __name__ == "__main__":
    main()
