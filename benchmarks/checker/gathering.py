"""The evidence for every labelled row that the critic has read."""

from pathlib import Path

import polars as pl
import torch

from benchmarks.checker.material import LABELS, material
from benchmarks.checker.rows import KEY, Readings, entry_of, key_of, read_tsv
from speakeasy_batch.progress import progress
from speakeasy_batch.quality.assessor import CHUNK, Assessor
from speakeasy_batch.quality.evidence import gather
from speakeasy_batch.settings import Settings


def gathered(public: Path, folder: Path) -> tuple[pl.DataFrame, torch.Tensor]:
    """The rows, with their source, labels and signals, and their states. FOLDER/evidence.pt keeps the work."""
    tables = {name: table.with_columns(second_label="label") for name, table in material(public).items()}
    tables["drafts"] = read_tsv(LABELS / "drafts.tsv").drop("writer").unique(KEY, keep="first", maintain_order=True)
    rows = pl.concat(table.with_columns(source=pl.lit(name)) for name, table in tables.items())
    kept, read = folder / "evidence.pt", Readings(folder / "readings").load()
    known = torch.load(kept) if kept.exists() else {}
    is_read = pl.Series([key in read for key in rows.select(KEY).rows()])
    print(f"{is_read.sum():,} of {len(rows):,} labelled rows have been read.")
    rows = rows.filter(is_read)
    new = [row for row in rows.select(KEY).unique(maintain_order=True).to_dicts() if key_of(row) not in known]
    assessor = Assessor(Settings(inflect=True, gates=("wrong_pos",)))
    with progress("Gathering", len(new), "sentences") as advance:
        for chunk in (new[start : start + CHUNK] for start in range(0, len(new), CHUNK)):
            candidates = [assessor.screen(entry_of(row), row["sentence"]) for row in chunk]
            assessor.check_part_of_speech(candidates)
            states, guesses = zip(*(read[key_of(row)] for row in chunk), strict=True)
            evidence = gather(candidates, states, guesses, assessor.checkers_embedder)
            for row, found in zip(chunk, evidence, strict=True):
                known[key_of(row)] = found.signals, found.state.half()
            advance(len(chunk))
    if new:
        torch.save(known, kept)
    signals, states = zip(*(known[key] for key in rows.select(KEY).rows()), strict=True)
    return rows.hstack(pl.DataFrame(signals, dict.fromkeys(signals[0], pl.Float64))), torch.stack(states).float()
