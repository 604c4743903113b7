"""Let the critic read all that the checker is fitted and tested on. The same command resumes.

    python -m benchmarks.checker.read PUBLIC_DATA FOLDER [--part 0/2]

Drafts that `benchmarks.checker.drafts` drew into FOLDER with this critic are not read again.
"""

import argparse
import zlib
from pathlib import Path

import polars as pl

from benchmarks.checker.material import LABELS, material
from benchmarks.checker.rows import BRIEF, KEY, Readings, entry_of, key_of, read_tsv
from speakeasy_batch.progress import progress
from speakeasy_batch.quality.assessor import Assessor
from speakeasy_batch.settings import Settings

ROWS_AT_ONCE = 400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("public", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", default="0/1", help="K/N: every Nth brief from the Kth, for one of N processes")
    options = parser.parse_args()

    part, parts = map(int, options.part.split("/"))
    readings, assessor = Readings(options.folder / "readings"), Assessor(Settings(inflect=True, gates=()))
    tables = [read_tsv(LABELS / "drafts.tsv"), *material(options.public).values()]
    table = pl.concat(table.select(KEY) for table in tables).unique(maintain_order=True)
    rows = [row for own in table.partition_by(BRIEF)[part::parts] for row in own.to_dicts()]
    done = set(readings.load())
    rows = [row for row in rows if key_of(row) not in done]
    with progress("Reading", len(rows), "sentences") as advance:
        for start in range(0, len(rows), ROWS_AT_ONCE):
            keys = [key_of(row) for row in rows[start : start + ROWS_AT_ONCE]]
            candidates = [assessor.screen(entry_of(row), row["sentence"]) for row in rows[start : start + ROWS_AT_ONCE]]
            read = zip(keys, assessor.states(candidates), assessor.guesses(candidates), strict=True)
            readings.add(f"read-{zlib.crc32(repr(keys).encode()):08x}", read)
            advance(len(keys))


if __name__ == "__main__":
    main()
