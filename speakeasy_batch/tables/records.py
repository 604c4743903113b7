"""Formats that name their own columns: Parquet and JSON Lines."""

import io
import json
from collections.abc import Iterator

import polars as pl

from speakeasy_batch.errors import InputError
from speakeasy_batch.tables.grid import Grid, cells_of, refuse_oversize, trimmed


def read_parquet(data: bytes) -> Grid:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        refuse_oversize(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
        return Grid(trimmed(pl.DataFrame([_as_text(column) for column in frame])), names=frame.columns)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"cannot be read as Parquet ({str(error).splitlines()[0]})") from error


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype == pl.Duration:
        return pl.Series(column.name, [_text(value) for value in column.to_list()], dtype=pl.String)
    if column.dtype.is_float():
        # pandas stores whole numbers with gaps as floats, and 7.0 must stay the key 7.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def read_json_lines(text: str) -> Grid:
    names: dict[str, None] = {}

    def rows() -> Iterator[list[str | None]]:
        for number, line in enumerate(io.StringIO(text), start=1):
            record = _record(line, number) if line.strip() else {}
            names.update(dict.fromkeys(record))
            yield [_text(record.get(name)) for name in names]

    cells = cells_of(rows())
    return Grid(cells, names=list(names))


def _record(line: str, number: int) -> dict[str, object]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"line {number} is not JSON. JSON Lines has one whole object on each line.") from error
    if not isinstance(record, dict):
        raise InputError(f'line {number} is not an object such as {{"word": "harbour"}}')
    return record


def _text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)
