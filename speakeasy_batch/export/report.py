"""A bank as one self-contained page."""

from pathlib import PureWindowsPath
from typing import Any

import jinja2

from speakeasy_batch.bank import Bank
from speakeasy_batch.bank.manifest import ADDED_FROM, read_manifest
from speakeasy_batch.bank.reader import open_store
from speakeasy_batch.bank.store import Store
from speakeasy_batch.errors import InputError
from speakeasy_batch.export import report_counts
from speakeasy_batch.export.charts import histograms
from speakeasy_batch.export.destination import check_destination, suffix_of
from speakeasy_batch.export.report_attention import at_a_glance, needing_attention
from speakeasy_batch.export.report_facts import IN_USE, gather
from speakeasy_batch.export.report_tables import attention_table, sentence_table
from speakeasy_batch.storage import Location, join, write_atomic


def write_report(bank: Location, out: Location | None = None) -> Location:
    """Write the page to `out`, by default report.html in the bank, and return where it is."""
    out = join(bank, "report.html") if out is None else out
    if suffix_of(out) not in (".html", ".htm"):
        raise InputError("The report's name must end in .html.")
    read_manifest(bank)  # a mistyped name is not to be told as a folder that cannot be written
    check_destination(out, bank)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("speakeasy_batch.export"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["number"] = "{:,}".format
    write_atomic(out, pages.get_template("report.html").render(_contents(open_store(bank))).encode())
    return out


def _contents(store: Store) -> dict[str, Any]:
    bank = Bank(store)
    facts = gather(bank, store)
    needy = needing_attention(facts)
    return {
        "name": bank.name,
        "subtitle": _subtitle(bank),
        "attribution": bank.attribution,
        "tiles": report_counts.tiles(facts, needy.height),
        "problems": at_a_glance(needy),
        "attention": attention_table(needy),
        "coverage": report_counts.coverage(facts.entries),
        "reviews": report_counts.review_bars(facts.sentences),
        "drafts": report_counts.draft_bars(facts.entries),
        "histograms": histograms(facts.sentences.filter(IN_USE)),
        "sentence_total": report_counts.sentence_total(facts.sentences),
        "sentences": sentence_table(facts.sentences),
    }


def _subtitle(bank: Bank) -> str:
    runs = bank.manifest["runs"]
    parts = ["Example sentences for English learners"]
    if runs:
        model = PureWindowsPath(runs[-1]["settings"]["model"]).name  # no folder shows, after either kind of slash
        parts += [] if all(ADDED_FROM in run for run in runs) else [f"model {model}"]
        parts += [f"last run on {runs[-1]['started'][:10]}"]
        parts += [] if runs[-1]["finished"] else ["not finished"]
    if retired := bank.words["retired"].sum():
        parts.append(f"retired entries, not shown: {retired:,}")
    return " · ".join(parts)
