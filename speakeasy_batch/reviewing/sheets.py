"""Sheets for reviewers to fill in."""

import io
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import polars as pl
from pyarrow import fs

from speakeasy_batch.bank import Bank, open_bank
from speakeasy_batch.bank.schema import KEEP, PENDING, REJECT
from speakeasy_batch.errors import InputError
from speakeasy_batch.export.sheets import EXCEL_ROWS, csv_cells, write_text
from speakeasy_batch.storage import Location, is_uri, open_location, redact, refuse_vanishing_output, write_atomic

MAX_REVIEWERS = 100

_WIDTHS = {"word": 18, "sentence": 80, "decision": 11, "reason": 24, "sense": 24, "id": 19}
_SPARE_ROWS = 1000  # below the last, where reviewers add their own
_HELP = "keep or reject. After changing a sentence, or adding a row with a word and your own sentence, choose keep."


def write_review_sheets(
    bank: Location, out: Location, *, reviewers: Sequence[str] = (), include_decided: bool = False
) -> dict[str, int]:
    """Write the pending sentences, riskiest first, to an .xlsx or .csv file, and return each file's count of rows.

    Each of several `reviewers` gets a share, in `out` with their name added. No file is overwritten.
    """
    refuse_vanishing_output(out)
    suffix = PurePosixPath(open_location(out)[1]).suffix
    if suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"A review sheet is an .xlsx or a .csv file, and {redact(out)} is neither.")
    names = _checked_names(reviewers)
    files = [_with_name(out, suffix, name) for name in names] if len(names) > 1 else [out]
    for file in files:
        filesystem, path = open_location(file)
        if filesystem.get_file_info(path).type != fs.FileType.NotFound:
            raise InputError(f"{redact(file)} exists, and may hold decisions not yet recorded. Choose another name.")

    rows = _riskiest_first(open_bank(bank), include_decided)
    # An entry's sentences go to one reviewer, and entries are dealt out in turn so that each gets a share of the risk.
    rows = rows.with_columns(entries_so_far=pl.col("entry_id").is_first_distinct().cum_sum())
    turn = (pl.col("entries_so_far").first().over("entry_id") - 1) % len(files)
    sheets = [
        rows.filter(turn == place).drop("entries_so_far", "entry_id").with_columns(reviewer=pl.lit(name, pl.String))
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


def _riskiest_first(bank: Bank, include_decided: bool) -> pl.DataFrame:
    """Forced sentences, then the lowest quality. Without ranking there is none, and perplexity stands in."""
    rows = bank.sentences if include_decided else bank.sentences.filter(pl.col("status") == PENDING)
    rows = rows.sort("forced", "quality", "perplexity", descending=[True, False, True], maintain_order=True)
    described = [name for name in ("pos", "cefr", "sense", "key") if rows[name].count()]
    empty = pl.lit(None, pl.String)
    return rows.select(
        "word",
        "sentence",
        empty.alias("decision"),
        empty.alias("reason"),
        *(["status", "concern"] if include_decided else []),
        *described,
        "sentence_cefr",
        pl.col("quality").round(2),
        "forced",
        empty.alias("reviewer"),
        "id",
        "revision",
        "entry_id",
    )


def _workbook(rows: pl.DataFrame) -> bytes:
    import xlsxwriter

    file, decision = io.BytesIO(), rows.columns.index("decision")
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet("Review")
        sheet.add_write_handler(str, write_text)
        # The Text format keeps Excel from making a date of an edit, or TRUE of the word "true".
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        for place, (name, kind) in enumerate(rows.schema.items()):
            sheet.set_column(place, place, _WIDTHS.get(name, len(name) + 5), text if kind == pl.String else None)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, rows.height, rows.width - 1)
        choices = {"validate": "list", "source": [KEEP, REJECT], "input_message": _HELP}
        sheet.data_validation(1, decision, rows.height + _SPARE_ROWS, decision, choices)
        sheet.write_row(0, 0, rows.columns, book.add_format({"bold": True}))
        for number, row in enumerate(rows.iter_rows(), 1):
            sheet.write_row(number, 0, row)
    return file.getvalue()
