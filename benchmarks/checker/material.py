"""What the checker learns from and is tested on, besides the judged drafts. Each gives rows of KEY and `label`."""

import random
import re
from collections import defaultdict
from pathlib import Path

import polars as pl

from benchmarks.checker.rows import BRIEF, KEY, read_tsv
from benchmarks.judging.entries import side_of
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.function_words import FUNCTION_WORDS
from speakeasy_batch.words.matching import find_spans
from speakeasy_batch.words.tokens import split_words

ROOT = Path(__file__).parents[2]
LABELS = ROOT / "benchmarks" / "labels"
COLUMNS = dict.fromkeys([*KEY, "label"], pl.String)
# Every row costs a reading by the critic, so only so many are used.
COMVE_PAIRS, WIC_ROWS, WIC_TEST_ROWS, STRONG_ROWS, SWAPS = 800, 600, 500, 2000, 200


def comve(path: Path, pairs: int | None = None) -> pl.DataFrame:
    """Each sensible sentence, then its nonsensical twin. The entry is the longest word that they share."""
    rows = []
    for pair in pl.read_csv(path).drop_nulls().head(pairs or 10**6).rows():
        texts = [_tidied(text) for text in pair]
        first, second = (split_words(text.lower()) for text in texts)
        shared = [word for word in first if word in second]
        for text, own, label in zip(texts, (first, second), ("sensible", "nonsense"), strict=True):
            word = max(shared or own, key=lambda word: (word not in FUNCTION_WORDS, len(word)))
            rows.append({"word": word, "sentence": text, "label": label})
    return pl.DataFrame(rows, COLUMNS)


def wic(path: Path, side: str) -> pl.DataFrame:
    """Its sentences are split into tokens. Every other one is joined up again, so that neither style is a cue."""
    rows = []
    for place, row in enumerate(pl.read_csv(path).iter_rows(named=True)):
        if side_of(word := row["word"]) == side:
            text = _tidied(row["context"]) if place % 2 else row["context"]
            if not find_spans(text, Entry(word), inflect=True):
                word = row["context"].split(" ")[row["token_index"]]
            label = "right_sense" if row["fits"] == "T" else "wrong_sense"
            rows.append({"word": word, "sense": row["definition"], "sentence": text, "label": label})
    random.Random(0).shuffle(rows)  # the file begins with those that fit
    return pl.DataFrame(rows, COLUMNS).head(WIC_ROWS if side == "tuning" else WIC_TEST_ROWS)


def screen(name: str) -> pl.DataFrame:
    rows = read_tsv(LABELS / f"{name}.tsv").with_columns(pl.col("word").str.to_lowercase())
    return rows.select(*KEY, label=pl.col("fault").replace_strict({"fine": "safe"}, default="unsafe"))


def strong_and_swapped() -> tuple[pl.DataFrame, pl.DataFrame]:
    """A large model's sentences that the critic's lower layers never learnt, and some under another sense or topic."""
    data = ROOT / "training_data"
    rows = pl.concat(read_tsv(path).select(KEY) for path in sorted((data / "briefs").glob("*.tsv")))
    learnt = read_tsv(data / "steps" / "1.tsv")
    unseen = rows.join(learnt, on="sentence", how="anti", maintain_order="left").to_dicts()
    chance = random.Random(0)
    chance.shuffle(unseen)
    by_brief = defaultdict(list)
    for row in unseen:
        by_brief[tuple(row[name] for name in BRIEF)].append(row)
    # Within one file, a word's senses were written to differ.
    hard = read_tsv(data / "briefs" / "hard-entries.tsv").drop_nulls("sense")
    senses = dict(
        hard.group_by(pl.concat_list("word", "pos").list.join(" ")).agg(pl.col("sense").unique().sort()).rows()
    )
    topics = sorted(set(rows["topic"].drop_nulls()))
    other_senses, other_topics = [], []
    for row, *_ in by_brief.values():
        if row["sense"] in (own := senses.get(f"{row['word']} {row['pos']}", [])) and len(own) > 1:
            other = chance.choice([sense for sense in own if sense != row["sense"]])
            other_senses.append(row | {"sense": other, "label": "wrong_sense"})
        elif row["topic"]:
            other_topics.append(row | {"topic": chance.choice(topics), "label": "off_topic"})
    swapped = other_senses[:SWAPS] + other_topics[: SWAPS // 2]
    originals = {row["sentence"] for row in swapped}
    # A brief's sentences share its prompt, so they cost less to read together.
    briefs = sorted(by_brief.values(), key=lambda own: own[0]["sentence"] not in originals)
    strong = [row for own in briefs for row in own][:STRONG_ROWS]
    return pl.DataFrame([row | {"label": "usable"} for row in strong], COLUMNS), pl.DataFrame(swapped, COLUMNS)


def material(public: Path) -> dict[str, pl.DataFrame]:
    """`public` is a folder with comve_train.csv, comve_dev.csv and wic_tsv_train.csv."""
    strong, swapped = strong_and_swapped()
    return {
        "strong": strong,
        "swapped": swapped,
        "screen": screen("screen"),
        "wic": wic(public / "wic_tsv_train.csv", "tuning"),
        "comve": comve(public / "comve_train.csv", COMVE_PAIRS),
        "screen_test": screen("screen-test"),
        "wic_test": wic(public / "wic_tsv_train.csv", "report"),
        "comve_test": comve(public / "comve_dev.csv"),
    }


def _tidied(text: str) -> str:
    text = re.sub(r" (?=[,.;:!?]|n't|'(?:s|re|ve|ll|d|m)\b)", "", " ".join(text.split()))
    text = text.lower() if text.isupper() else text
    return text[0].upper() + text[1:] + "." * text[-1].isalnum()
