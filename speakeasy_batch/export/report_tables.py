"""The report's two searchable tables."""

from dataclasses import dataclass

import polars as pl

from speakeasy_batch.words.entry import POS_NAMES

MAX_ROWS = 250_000  # a browser holds a table's rows in memory
LOW_QUALITY = 0.3


@dataclass(frozen=True)
class Field:
    name: str
    title: str
    digits: int | None = None  # for a number
    wide: bool = False
    filtered: bool = False


@dataclass(frozen=True)
class Table:
    columns: list[Field]
    filters: dict[Field, list[str]]
    count: int
    left_out: int
    json: str  # column by column; safe inside a <script> element


_ENTRY = (
    Field("word", "Word"),
    Field("pos", "Part of speech", filtered=True),
    Field("cefr", "Level", filtered=True),
    Field("sense", "Sense"),
)
_SENTENCE = (
    Field("sentence", "Sentence", wide=True),
    Field("quality", "Quality", digits=2),
    Field("perplexity", "Perplexity", digits=0),
    Field("n_words", "Words", digits=0),
    Field("sentence_cefr", "Reads as"),
    Field("status", "Status", filtered=True),
)
_PROBLEM = (
    Field("problem", "Problem", wide=True),
    Field("kept", "Kept", digits=0),
    Field("wanted", "Wanted", digits=0),
)


def sentence_table(sentences: pl.DataFrame) -> Table:
    edges = pl.concat_list(pl.element().struct["start"], pl.element().struct["end"])
    rows = sentences.with_columns(pl.col("spans").list.eval(edges), pl.col("quality", "perplexity").round(2))
    return _table(rows, (*_ENTRY, *_SENTENCE), "spans")


def attention_table(words: pl.DataFrame, standing: pl.DataFrame) -> Table:
    """The entries with a problem, the gravest first. What a reviewer approved is no longer one."""
    pending = pl.col("status") == "pending"
    doubts = standing.group_by("entry_id").agg(
        concern=pl.col("concern").drop_nulls().first(),
        forced=(pl.col("forced") & pending).any(),
        weak=pending.all() & (pl.col("quality").max() < LOW_QUALITY),
    )
    entries = words.select("entry_id", "word", "pos", "cefr", "sense", "kept", "wanted", "error", "rejections")
    entries = entries.join(doubts, on="entry_id", how="left", maintain_order="left")
    problems = _problems()
    rows = entries.with_columns(
        gravity=pl.coalesce(pl.when(applies).then(place) for place, (applies, _) in enumerate(problems)),
        problem=pl.concat_str([pl.when(test).then(text) for test, text in problems], separator=" ", ignore_nulls=True),
    )
    return _table(rows.drop_nulls("gravity").sort("gravity", maintain_order=True), (*_ENTRY, *_PROBLEM))


def _problems() -> list[tuple[pl.Expr, pl.Expr]]:
    kept, wanted = pl.col("kept"), pl.col("wanted")
    reason, count = (pl.element().struct[name] for name in ("reason", "count"))
    commonest = pl.col("rejections").list.eval(reason.sort_by(count, descending=True)).list.first()
    return [
        (kept == 0, pl.lit("No sentence.")),
        (kept.is_between(0, wanted, closed="none"), pl.lit("Too few sentences.")),
        (pl.col("error").is_not_null(), pl.format("The last try failed: {}", "error")),
        (kept < wanted, pl.format("Commonest rejection: {}.", commonest)),
        (pl.col("concern").is_not_null(), pl.format("A sentence failed a later check: {}.", "concern")),
        (pl.col("forced"), pl.lit("The word was forced into a sentence.")),
        (pl.col("weak"), pl.lit(f"Even the best sentence's quality is under {LOW_QUALITY}.")),
    ]


def _table(rows: pl.DataFrame, fields: tuple[Field, ...], *hidden: str) -> Table:
    shown = rows.head(MAX_ROWS).with_columns(pl.col("pos").replace(POS_NAMES))
    columns = [field for field in fields if shown[field.name].count()]
    choices = {field: shown[field.name].drop_nulls().unique().sort().to_list() for field in columns if field.filtered}
    data = shown.select(pl.col(*(field.name for field in columns), *hidden).implode()) if columns else pl.DataFrame()
    return Table(
        columns=columns,
        filters={field: values for field, values in choices.items() if len(values) > 1},
        count=shown.height,
        left_out=rows.height - shown.height,
        json=data.write_ndjson().replace("<", "\\u003c"),
    )
