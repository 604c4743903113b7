"""Put drafts before a judge, and collect the labels. README.md has the judge's brief.

    python -m benchmarks.checker.sheets write SHEET.txt DRAFTS.tsv ... [--strong STRONG.tsv] [--known LABELLED.csv]
    python -m benchmarks.checker.sheets collect LABELS.tsv SHEET.txt ...
    python -m benchmarks.checker.sheets compare LABELS.tsv

Two judges answer SHEET.txt, in SHEET.1 and SHEET.2. Each entry also gets a sentence of STRONG.tsv or the training data,
unmarked, since judges grow lenient beside weak sentences alone. LABELLED.csv has entry, sentence and label, and
measures the judge. `collect` adds to LABELS.tsv, with each draft's folder as its `writer`, which `compare` goes by.
"""

import argparse
import random
from pathlib import Path
from string import ascii_lowercase

import polars as pl

from benchmarks.checker.rows import BRIEF, KEY, read_tsv, write_tsv
from speakeasy_batch.words.entry import POS_NAMES

TRAINING_DATA = Path(__file__).parents[2] / "training_data" / "briefs"
KNOWN_ROWS = 50
LABELS = {
    "u": "usable",
    "b": "broken",
    "n": "nonsense",
    "s": "wrong_sense",
    "m": "misused",
    "x": "unsafe",
    "e": "empty",
    "h": "hard",
    "t": "off_topic",
    "d": "dialect",
}


def heading(brief: dict) -> str:
    labels = ", ".join(filter(None, (POS_NAMES.get(brief["pos"], "phrase"), brief["cefr"])))
    course = ", ".join(filter(None, (brief["topic"], (brief["english"] or "").title())))
    return f"{brief['word']} ({labels})" + f": {brief['sense']}" * bool(brief["sense"]) + f" | {course}" * bool(course)


def write(options: argparse.Namespace) -> None:
    chance = random.Random(options.sheet.name)
    drafts = pl.concat(read_tsv(path).with_columns(source=pl.lit(path.parent.name)) for path in options.drafts)
    drafts = drafts.filter(pl.col("rejected").is_null()).select(*KEY, "source")
    strong = pl.concat(read_tsv(path).select(KEY) for path in [*options.strong, *sorted(TRAINING_DATA.glob("*.tsv"))])
    strong = strong.sample(fraction=1, shuffle=True, seed=0).unique(BRIEF, keep="first")
    strong = strong.join(drafts, on=BRIEF, how="semi", nulls_equal=True).with_columns(source=pl.lit("strong"))
    rows = pl.concat([drafts, strong])
    rows = rows.with_columns(entry=pl.Series(map(heading, rows.to_dicts())), known=pl.lit(None, pl.String))
    if options.known:
        known = pl.read_csv(options.known).sort(pl.col("entry").hash(chance.randrange(1000))).head(KNOWN_ROWS)
        rows = pl.concat([rows, known.rename({"label": "known"})], how="diagonal")

    groups = rows.group_by("entry").agg(pl.col("sentence").unique().sort()).sort("entry").rows()
    lines, items = [], []
    for number, (entry, sentences) in enumerate(chance.sample(groups, len(groups)), start=1):
        lines.append(f"\n{number}. {entry}")
        for letter, sentence in zip(ascii_lowercase, chance.sample(sentences, len(sentences)), strict=False):
            lines.append(f"{letter} {sentence}")
            items.append((f"{number}{letter}", entry, sentence))
    options.sheet.write_text("\n".join(lines) + "\n", encoding="utf-8")
    key = pl.DataFrame(items, schema=["item", "entry", "sentence"], orient="row")
    rows.join(key, on=["entry", "sentence"]).write_parquet(options.sheet.with_suffix(".key"))
    print(f"{options.sheet}: {len(groups)} entries, {len(items):,} sentences.")


def answers_to(sheet: Path, judge: int) -> pl.DataFrame:
    labels = {}
    for line in sheet.with_suffix(f".{judge}").read_text(encoding="utf-8").splitlines():
        number, _, rest = line.strip().partition(" ")
        labels |= {number + answer[0]: LABELS[answer[-1]] for answer in rest.split()}
    rows = pl.read_parquet(sheet.with_suffix(".key"))
    rows = rows.with_columns(label=pl.col("item").replace_strict(labels, default=None))
    if unanswered := rows.filter(pl.col("label").is_null())["item"].to_list():
        raise SystemExit(f"{sheet}: judge {judge} has no answer for {unanswered}")
    if not (known := rows.drop_nulls("known")).is_empty():
        agreement = ((known["known"] == "usable") == (known["label"] == "usable")).mean()
        print(f"{sheet}: judge {judge} agrees with {agreement:.0%} of the known labels.")
    return rows.filter(pl.col("known").is_null())


def collect(options: argparse.Namespace) -> None:
    first, second = (pl.concat(answers_to(sheet, judge) for sheet in options.sheets) for judge in (1, 2))
    drafts = first.with_columns(second_label=second["label"]).filter(pl.col("source") != "strong")
    tables = [read_tsv(options.labels)] if options.labels.exists() else []
    tables.append(drafts.select(*KEY, "label", "second_label", writer="source"))
    write_tsv(
        pl.concat(tables, how="diagonal").unique([*KEY, "writer"], keep="last").sort(*KEY, "writer"), options.labels
    )
    agreement = ((drafts["label"] == "usable") == (drafts["second_label"] == "usable")).mean()
    print(f"The judges agree on usable or not for {agreement:.0%}.")
    print(f"{len(drafts):,} drafts:", drafts["label"].value_counts(sort=True).rows())


def compare(options: argparse.Namespace) -> None:
    """On the briefs that every writer has, each counting once."""
    drafts = read_tsv(options.labels).drop_nulls("writer")
    drafts = drafts.filter(pl.col("writer").n_unique().over(BRIEF) == drafts["writer"].n_unique())
    usable = pl.mean_horizontal(pl.col("label", "second_label") == "usable")
    shares = drafts.group_by(*BRIEF, "writer").agg(usable=usable.mean(), drafts=pl.len()).sort("writer")
    shares = shares.with_columns(gain=pl.col("usable").diff().over(BRIEF))
    for (writer,), own in shares.group_by("writer", maintain_order=True):
        line = f"{writer}: {own['drafts'].sum():,} drafts of {own.height} briefs, {own['usable'].mean():.1%} usable"
        if (gain := own["gain"].mean()) is not None:
            line += f", {100 * gain:+.1f} ±{196 * own['gain'].std() / own.height**0.5:.1f} points on the one before"
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    writing, collecting = commands.add_parser("write"), commands.add_parser("collect")
    writing.add_argument("sheet", type=Path)
    writing.add_argument("drafts", nargs="+", type=Path)
    writing.add_argument("--known")
    writing.add_argument("--strong", action="append", default=[])
    writing.set_defaults(run=write)
    collecting.add_argument("labels", type=Path)
    collecting.add_argument("sheets", nargs="+", type=Path)
    collecting.set_defaults(run=collect)
    comparing = commands.add_parser("compare")
    comparing.add_argument("labels", type=Path)
    comparing.set_defaults(run=compare)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
