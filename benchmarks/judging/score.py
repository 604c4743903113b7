"""Join the judges' answers to the key, and print each system's shares with 95% Wilson intervals.

python -m benchmarks.judging.score FOLDER --out labels.csv     # FOLDER has key.csv and answers-*.csv
python -m benchmarks.judging.score labels.csv
"""

import argparse
import math
from pathlib import Path

import polars as pl

LABELS = ("missing", "broken", "nonsense", "misused", "unsafe", "empty", "hard", "usable")
CORRECT = ("usable", "empty", "hard")


def share(flags: pl.Series) -> str:
    count, z = len(flags), 1.96
    if not count:
        return "none"
    part = flags.sum() / count
    middle = (part + z * z / (2 * count)) / (1 + z * z / count)
    reach = z * math.sqrt(part * (1 - part) / count + z * z / (4 * count * count)) / (1 + z * z / count)
    return f"{part:.1%} ({100 * (middle - reach):.0f} to {100 * (middle + reach):.0f}, n={count})"


def read_labels(folder: Path) -> pl.DataFrame:
    answers = pl.concat(pl.read_csv(path) for path in sorted(folder.glob("answers-*.csv")))
    labels = pl.read_csv(folder / "key.csv").join(answers, on="item", how="left", validate="m:1")
    unjudged = labels.filter(pl.col("item").is_not_null() & ~pl.col("label").fill_null("").is_in(LABELS))
    if len(unjudged):
        raise SystemExit(f"These items have no valid label: {', '.join(unjudged['item'])}")
    return labels.with_columns(pl.col("label").fill_null("none")).drop("item")


def report(labels: pl.DataFrame) -> None:
    written = labels.filter(pl.col("label") != "none")
    corpus = written.filter(pl.col("system") == "tatoeba").select("entry", corpus_rank="rank")
    for (system,), own in labels.group_by("system", maintain_order=True):
        covered = own.join(corpus, on="entry")
        print(system)
        print("  correct:", share(own["label"].is_in(CORRECT)))
        print("  usable:", share(own["label"] == "usable"))
        print("  part of speech right:", share(own["pos_right"].drop_nulls() == "y"))
        if len(covered):
            print("  where Tatoeba has one, correct:", share(covered["label"].is_in(CORRECT)))
            print("  where Tatoeba has one, usable:", share(covered["label"] == "usable"))
            print("  preferred to Tatoeba's:", share((covered["rank"] < covered["corpus_rank"]).fill_null(False)))
        by_level = own.group_by("cefr").agg((pl.col("label") == "usable").mean().round(2)).sort("cefr")
        print("  usable by level:", dict(by_level.iter_rows()))
        print("  labels:", dict(own["label"].value_counts(sort=True).iter_rows()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()
    labels = read_labels(options.source) if options.source.is_dir() else pl.read_csv(options.source)
    if options.out:
        # Tatoeba's sentences are other people's text, so only their labels are stored.
        labels.with_columns(pl.when(pl.col("system") != "tatoeba").then("sentence")).write_csv(options.out)
    report(labels)


if __name__ == "__main__":
    main()
