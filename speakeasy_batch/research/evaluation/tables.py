"""The rows as Markdown tables, aligned so that they also read in a terminal."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from speakeasy_batch.bank.schema import Row
from speakeasy_batch.research.evaluation.vocabulary import BANDS, GRAMS


@dataclass(frozen=True)
class Metric:
    title: str
    decimals: int
    scale: int = 1


METRICS = {
    "mauve": Metric("MAUVE", 3),
    "perplexity_mean": Metric("Mean perplexity", 1),
    "perplexity_median": Metric("Median perplexity", 1),
    "sbert_similarity": Metric("SBERT similarity", 3),
    "length": Metric("Words", 1),
    "keyword_rate": Metric("With keyword, %", 1, 100),
    "copy_rate": Metric("Copies, %", 1, 100),
    "filled_rate": Metric("Filled, %", 1, 100),
    "forced_rate": Metric("Forced, %", 1, 100),
    "drafts_per_sentence": Metric("Drafts a sentence", 2),
    "quality": Metric("Quality", 3),
    "self_similarity": Metric("Self-similarity", 3),
}
_TEXT = ("mauve", "perplexity_mean", "perplexity_median", "sbert_similarity", "length")
_DRAFTS = ("keyword_rate", "copy_rate", "drafts_per_sentence", "filled_rate", "forced_rate")
_BY_BAND = ("keyword_rate", "filled_rate", "forced_rate", "quality", "perplexity_median")
_SWEPT = (
    "mauve",
    "keyword_rate",
    "copy_rate",
    "drafts_per_sentence",
    "filled_rate",
    "forced_rate",
    "quality",
    "perplexity_median",
    "self_similarity",
)

_INTERVALS = "Brackets hold 95% bootstrap intervals, or for MAUVE the range over seeds."
_STAR = "* marks an interval without zero."


def evaluation_tables(rows: Sequence[Row]) -> str:
    """`rows` are the banks' and then Tatoeba's."""
    banks = rows[:-1]
    tables = [
        _table(
            f"The sentences scored. {_INTERVALS}",
            ["Bank", "Sentences", *_titles(_TEXT)],
            [[row["bank"], f"{row['sentences']:,}", *_cells(row, _TEXT)] for row in rows],
        ),
        _table(
            "Getting them. The keyword and copies are counted in first-round drafts, before any filtering.",
            ["Bank", "Entries", *_titles(_DRAFTS)],
            [[row["bank"], f"{row['entries']:,}", *_cells(row, _DRAFTS)] for row in banks],
        ),
        _table(
            f"Variety. Distinct words by their frequency in Tatoeba, in {rows[0]['words_compared']:,} running words.",
            ["Bank", *map(str.title, BANDS), *(f"Distinct-{n}" for n in GRAMS.values()), *_titles(["self_similarity"])],
            [_variety_cells(row) for row in rows],
        ),
        _table(
            "By the entry's frequency in Tatoeba.",
            ["Bank", "Band", "Entries", *_titles(_BY_BAND)],
            [
                [row["bank"], band, f"{part['entries']:,}", *_cells(part, _BY_BAND)]
                for row in banks
                for band, part in [("all", row), *row["by_band"].items()]
            ],
        ),
    ]
    if len(banks) > 1:
        names = [name for name in METRICS if any(row["difference"][name] is not None for row in banks[1:])]
        tables.append(
            _table(
                f"Each bank less the first, paired by word. {_STAR}",
                ["Metric", *(row["bank"] for row in banks[1:])],
                [[METRICS[name].title, *(_change(row["difference"], name) for row in banks[1:])] for name in names],
            )
        )
    return "\n\n".join(tables)


def swept_metrics(rows: Sequence[Row]) -> list[str]:
    return [name for name in _SWEPT if any(row[name] is not None for row in rows)]


def sweep_table(rows: Sequence[Row], axes: Sequence[str]) -> str:
    """A line for each point, and under it its difference from the first."""
    names, lines = swept_metrics(rows), []
    for row in rows:
        lines.append([*(f"{row['settings'][axis]:g}" for axis in axes), *_cells(row, names)])
        if row["difference"]:
            blanks = [""] * (len(axes) - 1)
            lines.append(["less the first", *blanks, *(_change(row["difference"], name) for name in names)])
    return _table(f"{rows[0]['entries']:,} entries a point. {_INTERVALS} {_STAR}", [*axes, *_titles(names)], lines)


def _titles(names: Sequence[str]) -> list[str]:
    return [METRICS[name].title for name in names]


def _variety_cells(row: Row) -> list[str]:
    distinct = (f"{row['distinct_words'][band]:,.0f}" for band in BANDS)
    shares = ("-" if row[name] is None else f"{row[name]:.3f}" for name in GRAMS)
    return [row["bank"], *distinct, *shares, *_cells(row, ["self_similarity"])]


def _cells(row: Row, names: Sequence[str]) -> list[str]:
    return [_estimate(row, name, "", "–") for name in names]


def _change(difference: Row, name: str) -> str:
    low, high = difference["intervals"][name] or (0, 0)
    return _estimate(difference, name, "+", " to ") + " *" * (low > 0 or high < 0)


def _estimate(row: Row, name: str, sign: str, between: str) -> str:
    if row[name] is None:
        return "-"
    metric = METRICS[name]
    numbers = (row[name], *(row["intervals"][name] or ()))
    value, *ends = (f"{number * metric.scale:{sign}z.{metric.decimals}f}" for number in numbers)
    return f"{value} ({between.join(ends)})" if ends else value


def _table(caption: str, header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    cells = [[_escaped(cell) for cell in line] for line in (header, *lines)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return f"{caption}\n\n" + "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in cells)


def _escaped(cell: str) -> str:
    """A bank's name stays text in its cell."""
    return re.sub(r"([|<\[\\`])", r"\\\1", " ".join(cell.split()))
