"""A bank's coverage, and its commonest names and openings.

python -m benchmarks.judging.variety BANK
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import polars as pl

from speakeasy_batch import read_bank
from speakeasy_batch.words.tokens import split_words

SHOWN = 8


def commonest(counts: Counter[str], total: int) -> str:
    return ", ".join(f"{text} {count / total:.1%}" for text, count in counts.most_common(SHOWN))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bank", type=Path)
    bank = parser.parse_args().bank
    rows, entries = read_bank(bank).collect(), pl.read_parquet(bank / "words")
    full = (entries["kept"] >= entries["wanted"]).sum()
    print(f"{full} of {len(entries)} entries are full; {rows['forced'].sum()} of {len(rows)} sentences are forced.")
    print(f"{entries['drawn'].sum() / len(entries):.1f} drafts an entry.")

    # A name is any capitalised word that the bank never has in lower case, so this errs toward too many.
    words = [set(re.findall(r"[^\W\d]{2,}", sentence)) for sentence in rows["sentence"]]
    everything = set().union(*words)
    names = Counter(word for own in words for word in own if word.istitle() and word.lower() not in everything)
    openings = Counter(" ".join(split_words(sentence)[:2]) for sentence in rows["sentence"])
    print("Names:", commonest(names, len(rows)))
    print("Openings:", commonest(openings, len(rows)))


if __name__ == "__main__":
    main()
