"""Sheets for reviewers to fill in."""

import io
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import polars as pl
from pyarrow import fs

from speakeasy_batch.bank import Bank
from speakeasy_batch.bank.manifest import read_manifest
from speakeasy_batch.bank.overview import write_overview
from speakeasy_batch.bank.reader import open_store
from speakeasy_batch.bank.schema import KEEP, PENDING, REJECT, REJECTED
from speakeasy_batch.bank.spot_checks import ids_in
from speakeasy_batch.bank.state import CONFLICT, IS_SUSPECT, describe_conflicts, sides
from speakeasy_batch.bank.translations import NEEDS_A_PERSON, PREFIX
from speakeasy_batch.errors import InputError
from speakeasy_batch.export.destination import check_destination
from speakeasy_batch.export.sheets import EXCEL_ROWS, csv_cells, long_cells, new_workbook, within_a_cell, write_text
from speakeasy_batch.plurals import counted
from speakeasy_batch.progress import listed, say
from speakeasy_batch.reviewing.other_columns import sheet_names
from speakeasy_batch.reviewing.spot_check import open_checks, require_shares, sample_to_read
from speakeasy_batch.reviewing.translation_columns import sheet_columns
from speakeasy_batch.storage import Location, is_uri, open_location, redact, write_atomic, writer_lock

MAX_REVIEWERS = 100

_WIDTHS = {"word": 18, "sentence": 80, "decision": 11, "reason": 24, "concern": 24, "doubt": 36, "sense": 24, "id": 19}
_SPARE_ROWS = 1000  # below the last, where reviewers add their own
_HELP = "keep or reject. After changing a sentence, or adding a row with a word and your own sentence, choose keep."


def write_review_sheets(
    bank: Location,
    out: Location,
    *,
    reviewers: Sequence[str] = (),
    include_decided: bool = False,
    spot_check: bool = False,
    min_quality: float | None = None,
    max_errors: float | None = None,
) -> dict[str, int]:
    """Write the pending and disputed sentences, riskiest first, to an .xlsx or .csv file. Returns rows by file.

    Each of several `reviewers` gets a share, in `out` with their name added. No file is overwritten.
    With `spot_check`, write a random sample of the pending sentences that have `min_quality` or more. If it shows that
    their error rate is within `max_errors`, by default 0.1, `review` clears the others.
    """
    if spot_check and include_decided:
        raise InputError("A spot check draws from the pending sentences, so it does not go with --all.")
    if not spot_check and (min_quality, max_errors) != (None, None):
        raise InputError("--min-quality and --max-errors go with --spot-check.")
    require_shares(min_quality, max_errors)
    suffix = PurePosixPath(open_location(out)[1]).suffix
    if suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"A review sheet is an .xlsx or a .csv file, and {redact(out)} is neither.")
    names = _checked_names(reviewers)
    files = [_with_name(out, suffix, name) for name in names] if len(names) > 1 else [out]
    for file in files:
        filesystem, path = open_location(file)
        if filesystem.get_file_info(path).type != fs.FileType.NotFound:
            raise InputError(f"{redact(file)} exists, and may hold decisions not yet recorded. Choose another name.")
        check_destination(file, bank)

    rows = _fitted(_sample(bank, min_quality, max_errors) if spot_check else _riskiest_first(bank, include_decided))
    # An entry's sentences go to one reviewer, and entries are dealt out in turn so that each gets a share of the risk.
    entries = rows.select("entry_id", so_far=pl.col("entry_id").is_first_distinct().cum_sum())
    turn = entries.select((pl.col("so_far").first().over("entry_id") - 1) % len(files)).to_series()
    sheets = [
        rows.filter(turn == place).drop("entry_id").with_columns(reviewer=pl.lit(name, pl.String))
        for place, name in enumerate(names or [None])
    ]
    if suffix.lower() == ".xlsx" and max(map(len, sheets)) > EXCEL_ROWS - _SPARE_ROWS:
        raise InputError(f"{rows.height:,} rows are too many for Excel. Share them out with --reviewers.")
    for file, sheet in zip(files, sheets, strict=True):
        if sheet.height:
            write_atomic(file, _workbook(sheet) if suffix.lower() == ".xlsx" else csv_cells(sheet, header=True))
    return {redact(file): sheet.height for file, sheet in zip(files, sheets, strict=True) if sheet.height}


def _checked_names(reviewers: Sequence[str]) -> list[str]:
    names = [name for each in ([reviewers] if isinstance(reviewers, str) else reviewers) if (name := each.strip())]
    if len(names) > MAX_REVIEWERS:
        raise InputError(f"Sheets can be shared between at most {MAX_REVIEWERS} reviewers.")
    if len({_file_safe(name).casefold() for name in names}) < len(names):
        raise InputError("Two reviewers would get a file of the same name. Give each a different name.")
    return names


def _file_safe(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-")[:60]


def _with_name(out: Location, suffix: str, name: str) -> str:
    path, mark, query = str(out).partition("?") if is_uri(out) else (str(out), "", "")
    return f"{path.removesuffix(suffix)}-{_file_safe(name)}{suffix}{mark}{query}"


def _sample(bank: Location, min_quality: float | None, max_errors: float | None) -> pl.DataFrame:
    """Neither a column nor the order tells what the checker thinks, which would sway those who are to test it."""
    read_manifest(bank)  # before the lock, which would make a folder of a mistyped name
    with writer_lock(bank):
        store = open_store(bank)
        rows = sample_to_read(store, min_quality, max_errors)
        write_overview(store)
    return _columns(rows.sort("id"), store.own_columns).drop("quality", "forced")


def _riskiest_first(location: Location, include_decided: bool) -> pl.DataFrame:
    """Conflicts, concerns, flagged translations, forced sentences, then the lowest quality, or else perplexity."""
    store = open_store(location)
    bank = Bank(store)
    if disputes := describe_conflicts(bank.conflicts):
        heading = f"Sentences with conflicting decisions, which come first: {len(disputes):,}."
        say("\n".join([heading, *listed(disputes)]))
    rows, is_disputed = bank.sentences, pl.col("id").is_in(bank.conflicts["id"].implode())
    held_back = bank.translations.filter(NEEDS_A_PERSON)["id"]
    is_held_back = pl.col("id").is_in(held_back.implode()) & (pl.col("status") != REJECTED)
    under_way = open_checks(store)
    if not include_decided:
        is_pending = pl.col("status") == PENDING
        waits = pl.col("id").is_in(ids_in(check.tier for check in under_way).implode())
        if waiting := rows.filter(is_pending & waits).height:
            say(f"Left out, as they wait for the spot check that is under way: {counted(waiting, 'sentence')}.")
        rows = rows.filter((is_pending & ~waits) | is_disputed | (is_held_back & ~waits))
    risks = is_disputed, IS_SUSPECT, is_held_back, "forced", "quality", "perplexity"
    rows = rows.sort(risks, descending=[True, True, True, True, False, True], maintain_order=True)
    told = {key: f"{CONFLICT}: {text}" for (key, _), text in sides(bank.conflicts).items()}
    if told:
        rows = rows.with_columns(concern=pl.col("id").replace_strict(told, default=pl.col("concern")))
    is_sampled = pl.col("id").is_in(ids_in(check.sample for check in under_way).implode())
    doubts = rows.select(doubt=pl.when(~is_sampled).then(bank.doubt_column))["doubt"]
    notes = [doubts] if doubts.count() else []
    notes += [rows["status"], rows["concern"]] if include_decided or rows["concern"].count() else []
    sheet = _columns(rows, bank.own_columns, *notes)
    if translations := sheet_columns(bank, store.corrections.rows, rows):
        after = sheet.columns.index("reason") + 1
        sheet = pl.DataFrame([*sheet[:, :after], *translations[:-1], *sheet[:, after:], translations[-1]])
    return sheet


def _columns(rows: pl.DataFrame, own_columns: Sequence[str], *notes: pl.Series) -> pl.DataFrame:
    """A reviewer needs the list's gloss or unit to tell which *branch* is meant."""
    names = {name: name for name in ("pos", "cefr", "sense")} | sheet_names(own_columns) | {"key": "key"}
    described = [rows[column].alias(name) for column, name in names.items() if rows[column].count()]
    empty = pl.lit(None, pl.String)
    return rows.select(
        "word",
        "sentence",
        empty.alias("decision"),
        empty.alias("reason"),
        *notes,
        *described,
        "sentence_cefr",
        pl.col("quality").round(2),
        "forced",
        empty.alias("reviewer"),
        "id",
        "revision",
        "entry_id",
    )


def _fitted(rows: pl.DataFrame) -> pl.DataFrame:
    """A cell that is too long would cost its row the cells after it, in a CSV file too once Excel has opened it."""
    for column in rows.select(pl.col(pl.String)):
        if cut := {text: short for text in long_cells(column) if (short := within_a_cell(text)) != text}:
            say(f"The sheet shows only the start of a {column.name} that is too long for Excel: {len(cut):,}.")
            rows = rows.with_columns(column.replace(cut))
    return rows


def _workbook(rows: pl.DataFrame) -> bytes:
    file, decision = io.BytesIO(), rows.columns.index("decision")
    with new_workbook(file) as book:
        sheet = book.add_worksheet("Review")
        sheet.add_write_handler(str, write_text)
        # The Text format keeps Excel from making a date of an edit, or TRUE of the word "true".
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        for place, (name, kind) in enumerate(rows.schema.items()):
            sheet.set_column(place, place, _width(rows[name]), text if kind == pl.String else None)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, rows.height, rows.width - 1)
        choices = {"validate": "list", "source": [KEEP, REJECT], "input_message": _HELP}
        sheet.data_validation(1, decision, rows.height + _SPARE_ROWS, decision, choices)
        sheet.write_row(0, 0, rows.columns, book.add_format({"bold": True}))
        for number, row in enumerate(rows.iter_rows(), 1):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def _width(column: pl.Series) -> int:
    longest = column.to_frame("text").select(pl.col("text").cast(pl.String).str.len_chars().max()).item() or 0
    return _WIDTHS.get(column.name, min(max(len(column.name) + 5, longest + 2), 60 if PREFIX in column.name else 30))
