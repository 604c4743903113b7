"""Build blind sheets for judges, and the key that is kept from them.

    python -m benchmarks.judging.sheets entries.csv --system default=BANK --tatoeba SENTENCES --out FOLDER

A system is a bank, whose first sentence for each entry is judged, or a table with the columns `entry_id` and
`sentence`, all of which are. benchmarks/judging/README.md is the judges' brief.
"""

import argparse
import random
from collections import Counter
from pathlib import Path
from string import ascii_lowercase

import polars as pl

from speakeasy_batch import read_bank
from speakeasy_batch.corpus.source import read_sentences
from speakeasy_batch.words.entry import POS_NAMES, Entry
from speakeasy_batch.words.lists import read_word_lists
from speakeasy_batch.words.matching import find_spans
from speakeasy_batch.words.tokens import split_words


def system_sentences(location: str) -> dict[str, list[str]]:
    if Path(location).is_dir():
        frame = read_bank(location).filter(pl.col("position") == 1).collect()
    else:
        frame = pl.read_parquet(location)
    return dict(frame.group_by("entry_id").agg("sentence").iter_rows())


def tatoeba_sentences(source: Path, entries: list[Entry], chance: random.Random) -> dict[str, list[str]]:
    """For each entry a random sentence that has its word, of 6 to 16 words where there is one."""
    corpus = pl.Series(read_sentences(source, Counter()))
    lower = corpus.str.to_lowercase()
    found = {}
    for entry in entries:
        starts = [spelling.lower().split()[0] for spelling in (entry.word, *entry.variants)]
        possible = corpus.filter(lower.str.contains_any(starts)).shuffle(chance.randrange(2**32))
        for sentence in (sentence for sentence in possible if find_spans(sentence, entry)):
            found[entry.id] = [sentence]
            if 6 <= len(split_words(sentence)) <= 16:
                break
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("entries")
    parser.add_argument("--system", action="append", default=[], metavar="NAME=LOCATION[:FIRST_ENTRIES]")
    parser.add_argument("--tatoeba", type=Path)
    parser.add_argument("--per-sheet", type=int, default=100)
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()

    chance, entries = random.Random(0), read_word_lists([options.entries]).entries
    systems = {}
    for name, _, given in (text.partition("=") for text in options.system):
        location, _, count = given.partition(":")
        systems[name] = (system_sentences(location), int(count or len(entries)))
    if options.tatoeba:
        systems["tatoeba"] = (tatoeba_sentences(options.tatoeba, entries, chance), len(entries))

    key, blocks = [], []
    for number, entry in enumerate(entries, start=1):
        written = [(name, own.get(entry.id, [""])) for name, (own, count) in systems.items() if number <= count]
        shown = sorted({sentence for _, sentences in written for sentence in sentences} - {""})
        chance.shuffle(shown)
        items = {sentence: f"{number}{letter}" for sentence, letter in zip(shown, ascii_lowercase, strict=False)}
        about = {"entry": number, "word": entry.word, "pos": entry.pos, "cefr": entry.cefr}
        key += [{**about, "system": name, "item": items.get(s), "sentence": s} for name, own in written for s in own]
        heading = (
            f"## {'/'.join((entry.word, *entry.variants))} ({POS_NAMES.get(entry.pos or '', 'any')}, {entry.cefr})"
        )
        blocks.append("\n".join([heading, *(f"{item}\t{sentence}" for sentence, item in items.items())]))

    options.out.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(key).write_csv(options.out / "key.csv")
    for sheet, start in enumerate(range(0, len(blocks), options.per_sheet), start=1):
        text = "\n\n".join(blocks[start : start + options.per_sheet])
        (options.out / f"sheet-{sheet}.txt").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
