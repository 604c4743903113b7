"""Perplexity without our start token, so that a sentence's first token is not scored. The thesis names no such token.

python -m benchmarks.thesis_perplexity outputs/thesis/drafts/thesis.parquet outputs/tatoeba/heldout.parquet
"""

import argparse
import math
from statistics import fmean, median

import polars as pl
import torch

from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.likelihood import read
from speakeasy_batch.settings import Settings

MOST = 3000  # sentences of a file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", help="Parquet, with a `sentence` column")
    options = parser.parse_args()
    model = LanguageModel.load(Settings.perplexity_model, "float32", torch.device("cpu"))
    for file in options.files:
        encoded = map(model.prompts.encode, pl.read_parquet(file)["sentence"].head(MOST))
        readings = read(model.transformer, [(tokens[:1], tokens[1:]) for tokens in encoded if len(tokens) > 1])
        values = [math.exp(-fmean(reading.log_probs)) for reading in readings]
        print(f"{file}: {len(values):,} sentences, median {median(values):.1f}, mean {fmean(values):.0f}", flush=True)


if __name__ == "__main__":
    main()
