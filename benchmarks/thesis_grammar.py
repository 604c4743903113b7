"""How many of the first drafts that needed the guarantee are grammatical, beside those that did not.

    python -m benchmarks.thesis_grammar sheet outputs/thesis/drafts/thesis.parquet > sheet.csv
    python -m benchmarks.thesis_grammar score benchmarks/labels/thesis-grammar.csv

Show the judge only the `sentence` column, and fill `grammatical` with y or n. A draft is grammatical if it is one
complete sentence with no error of grammar, whether or not it makes sense or has its full stop. One that is cut off
mid-phrase is not, nor are two sentences joined by a comma.
"""

import argparse

import polars as pl

from benchmarks.judging.score import share

EACH = 100


def sheet(drafts: pl.DataFrame) -> pl.DataFrame:
    groups = [drafts.filter(forced=forced).sample(EACH, seed=0) for forced in (True, False)]
    shuffled = pl.concat(groups).sample(fraction=1, shuffle=True, seed=0)
    return shuffled.select("word", "sentence", "forced", grammatical=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["sheet", "score"])
    parser.add_argument("file")
    options = parser.parse_args()
    if options.step == "sheet":
        print(sheet(pl.read_parquet(options.file)).write_csv(), end="")
        return
    labels = pl.read_csv(options.file)
    for name, forced in {"Needed the guarantee": True, "Did not": False}.items():
        print(f"{name}: {share(labels.filter(forced=forced)['grammatical'] == 'y')} grammatical")


if __name__ == "__main__":
    main()
