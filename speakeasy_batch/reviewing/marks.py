"""A returned sheet's rows. Nothing depends on their order, or on any column but `id` and `decision`."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from speakeasy_batch.errors import InputError
from speakeasy_batch.storage import Location, open_location, redact
from speakeasy_batch.tables import name_key, read_table

_REQUIRED = ("id", "decision")
_OPTIONAL = ("sentence", "reason", "reviewer", "revision", "word", "pos", "sense", "key")
# What our CSV files put before a cell that a spreadsheet would run as a formula.
_GUARD = re.compile(r"^'(?=\s*[=+\-@])")


@dataclass(frozen=True, slots=True)
class Mark:
    """One row, as text. The last four name the entry of a sentence that the reviewer added."""

    row: int
    id: str | None
    decision: str | None
    sentence: str | None
    reason: str | None
    reviewer: str | None
    revision: str | None  # how many decisions the sentence had had when the sheet was made
    word: str | None
    pos: str | None
    sense: str | None
    key: str | None


@dataclass(frozen=True)
class Sheet:
    marks: list[Mark]
    has_revisions: bool
    saved: datetime
    notes: list[str]


def one_line(text: str) -> str:
    """Without the differences that nobody can see, so that saving a sheet does not edit its sentences."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def read_sheet(location: Location) -> Sheet:
    table = read_table(location, header_names=_REQUIRED + _OPTIONAL)
    names = {name_key(name): name for name in reversed(table.frame.columns)}
    if lacking := [name for name in _REQUIRED if name not in names]:
        has = f"Its columns are: {', '.join(map(repr, table.frame.columns))}." if names else "It is empty."
        raise InputError(f"{redact(location)} has no column {' and no column '.join(map(repr, lacking))}. {has}")
    for name in (*_REQUIRED, "sentence"):
        if f"{name}2" in names or [name_key(column) for column in table.frame.columns].count(name) > 1:
            raise InputError(f"{redact(location)} has two {name!r} columns. Keep one.")

    nothing = pl.Series([None] * table.frame.height, dtype=pl.String)
    columns = [table.frame[names[name]] if name in names else nothing for name in _REQUIRED + _OPTIONAL]
    cells = [[cell and one_line(_GUARD.sub("", cell)) for cell in column.to_list()] for column in columns]
    marks = [Mark(*values) for values in zip(table.row_numbers, *cells, strict=True)]
    filesystem, path = open_location(location)
    return Sheet(marks, "revision" in names, filesystem.get_file_info(path).mtime or datetime.now(UTC), table.notes)
