"""Tables of sentences with their briefs, and a store of what the large models made of each."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl
import torch

from speakeasy_batch.models.masked import Guess
from speakeasy_batch.words.entry import Entry

BRIEF = ["word", "pos", "cefr", "sense", "topic", "english"]
KEY = [*BRIEF, "sentence"]


def read_tsv(path: Path | str) -> pl.DataFrame:
    table = pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False)
    return table.with_columns(pl.lit(None, pl.String).alias(name) for name in BRIEF if name not in table.columns)


def write_tsv(table: pl.DataFrame, path: Path | str) -> None:
    table.write_csv(path, separator="\t", quote_style="never")


def entry_of(row: dict) -> Entry:
    pos = None if row["pos"] == "PHRASE" else row["pos"]
    return Entry(row["word"], pos, row["cefr"], sense=row["sense"], topic=row["topic"], english=row["english"])


def key_of(row: dict) -> tuple:
    return tuple(row[name] for name in KEY)


class Readings:
    """The critic's states and the masked guess. They take long, and hold while its lower layers are the same."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def add(self, name: str, read: Iterable[tuple[tuple, torch.Tensor, Guess]]) -> None:
        stored = [(key, states, (g.log_prob, g.log_rank, g.entropy)) for key, states, g in read]
        torch.save(stored, partial := self._folder / f"{name}.partial")
        partial.rename(self._folder / f"{name}.pt")

    def has(self, name: str) -> bool:
        return (self._folder / f"{name}.pt").exists()

    def load(self) -> dict[tuple, tuple[torch.Tensor, Guess]]:
        stored = (row for path in sorted(self._folder.glob("*.pt")) for row in torch.load(path))
        return {key: (states, Guess(*guess)) for key, states, guess in stored}
