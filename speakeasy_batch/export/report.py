"""A bank as one self-contained page."""

from typing import Any

import jinja2
import polars as pl

from speakeasy_batch.bank import Bank, open_bank
from speakeasy_batch.errors import InputError
from speakeasy_batch.export.charts import histograms
from speakeasy_batch.export.destination import check_destination, suffix_of
from speakeasy_batch.export.report_tables import attention_table, sentence_table
from speakeasy_batch.storage import Location, join, write_atomic

# The page's readers have not read the manual.
MEANINGS = {
    "banned": "rejected or replaced before",
    "blocklist": "has a word you blocked",
    "copy": "in the corpus",
    "cut_off": "did not end",
    "duplicate": "written twice",
    "malformed": "badly formed",
    "mentioned": "only names the word",
    "missing_word": "lacks the word",
    "near_copy": "almost in the corpus",
    "near_duplicate": "too like another",
    "outranked": "others were better",
    "repetitive": "repeats itself",
    "review": "rejected by your team",
    "same_opening": "starts like another",
    "unsafe": "unfit for a class",
    "wrong_pos": "another part of speech",
}


def write_report(bank: Location, out: Location | None = None) -> Location:
    """Write the page to `out`, by default report.html in the bank, and return where it is."""
    out = join(bank, "report.html") if out is None else out
    if suffix_of(out) not in (".html", ".htm"):
        raise InputError("The report's name must end in .html.")
    check_destination(out, bank)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("speakeasy_batch.export"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["number"] = "{:,}".format
    write_atomic(out, pages.get_template("report.html").render(_contents(open_bank(bank))).encode())
    return out


def _contents(bank: Bank) -> dict[str, Any]:
    words = bank.words.filter(~pl.col("retired"))
    standing = bank.sentences.filter(pl.col("status") != "rejected")
    attention = attention_table(words, standing)
    complete = int((words["kept"] >= words["wanted"]).sum())
    return {
        "name": bank.name,
        "subtitle": _subtitle(bank),
        "attribution": bank.attribution,
        "tiles": {
            "Entries": f"{words.height:,}",
            "Sentences": f"{standing.height:,}",
            "Entries complete": f"{complete * 1000 // max(words.height, 1) / 10:g}%",  # never rounded up to 100
            "Approved": f"{(standing['status'] == 'approved').sum():,}",
            "Need attention": f"{attention.count + attention.left_out:,}",
        },
        "coverage": _coverage(words),
        "rejections": _rejections(words, by_review=bank.sentences.height - standing.height),
        "meanings": MEANINGS,
        "histograms": histograms(standing),
        "attention": attention,
        "sentences": sentence_table(bank.sentences),
    }


def _subtitle(bank: Bank) -> str:
    runs = bank.manifest["runs"]
    parts = ["Example sentences for English learners"]
    if runs:
        model = runs[-1]["settings"]["model"].rstrip("/").rpartition("/")[2]  # a page that is passed on shows no path
        parts += [f"model {model}", f"run {runs[-1]['run']} of {runs[-1]['started'][:10]}"]
        parts += [] if runs[-1]["finished"] else ["not finished"]
    if retired := bank.words["retired"].sum():
        parts.append(f"retired entries, not shown: {retired:,}")
    return " · ".join(parts)


def _coverage(words: pl.DataFrame) -> list[dict[str, Any]]:
    kept, wanted = pl.col("kept"), pl.col("wanted")
    levels = words.group_by("cefr").agg(
        entries=pl.len(),
        full=(kept >= wanted).sum(),
        short=((kept > 0) & (kept < wanted)).sum(),
        none=((kept == 0) & (kept < wanted)).sum(),
    )
    return levels.sort("cefr", nulls_last=True).to_dicts()


def _rejections(words: pl.DataFrame, by_review: int) -> dict[str, int]:
    """Counts by reason, the commonest first."""
    totals = words["rejections"].explode().drop_nulls().struct.unnest().group_by("reason").sum()
    counts = [*totals.iter_rows(), ("review", by_review)]
    return {reason: count for reason, count in sorted(counts, key=lambda item: (-item[1], item[0])) if count}
