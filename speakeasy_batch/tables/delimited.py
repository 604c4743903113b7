"""Text with cells between separators, or with one value a line."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice

from speakeasy_batch.errors import InputError
from speakeasy_batch.tables.grid import Grid, cells_of
from speakeasy_batch.tables.header import SEARCHED_ROWS, count_names, filled, find_header

_SEPARATORS = "\t;,|"
_SAMPLE_CHARACTERS = 100_000
_TYPED_SEPARATOR = re.compile(r" [-–—=] |(?<=\w): ")  # "harbour - Hafen"


def read_delimited(text: str, header_names: Collection[str]) -> Grid:
    sample = text[:_SAMPLE_CHARACTERS]
    separator, width = _layout(sample, header_names)
    if width is None and separator == "\t" and "\t" not in sample:
        lines = filled(sample.splitlines()[:SEARCHED_ROWS])
        if sum(map(bool, map(_TYPED_SEPARATOR.search, lines))) > max(len(lines) / 2, 1):
            return Grid(cells_of(_TYPED_SEPARATOR.split(line, maxsplit=1) for line in io.StringIO(text)))
    return Grid(cells_of(_no_wider_than(width, split_rows(text, separator))))


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    # Many programs write tab-separated text with no quoting, and a sentence may open with a quotation mark.
    unquoted = separator in "\t " and not _is_well_quoted(text, separator)
    count = 0
    try:
        for row in _reader(text, separator, strict=True, unquoted=unquoted):
            count += 1
            yield row
    except csv.Error as error:
        raise InputError(
            f"row {count + 1} has a quotation mark that does not enclose a cell, or a cell that is too long ({error}). "
            'Inside a quoted cell, write a quotation mark twice: ""'
        ) from error


def _reader(text: str, separator: str, *, strict: bool, unquoted: bool = False) -> Iterator[list[str]]:
    return csv.reader(
        io.StringIO(text),
        delimiter=separator,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
    )


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        for _ in _reader(text, separator, strict=True) if '"' in text else ():
            pass
    except csv.Error:
        return False
    return True


def _layout(sample: str, names: Collection[str]) -> tuple[str, int | None]:
    """The separator, and the header's width if there is a header of several cells."""
    heads = {mark: list(islice(_reader(sample, mark, strict=False), SEARCHED_ROWS)) for mark in _SEPARATORS + " "}
    headers = {}
    for mark, rows in heads.items():
        place = find_header(rows, names)
        if place is not None and len(rows[place]) > 1 and (mark != " " or _is_spaced_table(rows[place:], names)):
            headers[mark] = rows[place]
    if headers:
        mark = max(headers, key=lambda mark: (mark != " ", count_names(headers[mark], names), len(headers[mark])))
        return mark, len(headers[mark])

    def share_split(mark: str) -> float:
        rows = [row for row in heads[mark] if row]
        return sum(len(row) > 1 for row in rows) / max(len(rows), 1)

    mark = max(_SEPARATORS, key=share_split)
    # Otherwise each line is one value, commas and all.
    return (mark if share_split(mark) > 0.5 else "\t"), None


def _is_spaced_table(rows: list[list[str]], names: Collection[str]) -> bool:
    """Spaces also part the words of a phrase, so they need more evidence than the other separators."""
    widths = [len(filled(row)) for row in rows if filled(row)]
    return count_names(rows[0], names) > 1 and widths.count(widths[0]) > len(widths) / 2


def _no_wider_than(width: int | None, rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """A separator typed inside a cell would shift the later cells into the wrong columns."""
    header_seen = False
    for number, row in enumerate(rows, start=1):
        header_seen = header_seen or len(row) == width
        if width and header_seen and len(row) > width and filled(row[width:]):
            raise InputError(
                f"row {number} has {len(row)} cells but the header has {width}. "
                "Put quotation marks around a cell that holds the separator, or name the extra column."
            )
        yield row
