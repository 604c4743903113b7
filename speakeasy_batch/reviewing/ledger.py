"""What a review needs to look up in a bank."""

from collections import defaultdict
from functools import cached_property

import polars as pl

from speakeasy_batch.bank.entries import BankEntry, entries_in
from speakeasy_batch.bank.schema import Row, example_id
from speakeasy_batch.bank.state import latest_rows
from speakeasy_batch.bank.store import Store
from speakeasy_batch.reviewing.marks import Sheet, one_line
from speakeasy_batch.words.entry import Entry


class Ledger:
    """Only the entries that the sheet names are loaded, so a short sheet is quick on a large bank."""

    def __init__(self, store: Store, sheet: Sheet) -> None:
        ids = pl.Series([mark.id.lower() for mark in sheet.marks if mark.id], dtype=pl.String)
        words = pl.Series([mark.word.lower() for mark in sheet.marks if mark.word and not mark.id], dtype=pl.String)
        rows = latest_rows(store)
        named = rows.filter(pl.col("id").is_in(ids.implode()))["entry_id"]
        entries = store.entries.filter(
            pl.col("entry_id").is_in(named.implode()) | pl.col("word").str.to_lowercase().is_in(words.implode())
        )
        self.frame = rows.join(entries, on="entry_id", how="semi")
        self.rows: dict[str, Row] = {row["id"]: row for row in self.frame.iter_rows(named=True)}
        self.entries: dict[str, BankEntry] = entries_in(entries)
        self._log = store.decisions

    def entry(self, row: Row) -> Entry:
        return self.entries[row["entry_id"]].entry

    def namesakes(self, word: str) -> list[str]:
        """The ids of the entries with this spelling, or else of those that differ from it only in letter case."""
        loose = self._by_word.get(word.lower(), [])
        return [entry_id for entry_id in loose if self.entries[entry_id].entry.word == word] or loose

    def row_saying(self, entry_id: str, sentence: str) -> Row | None:
        """The entry's row that has this wording, or began with it."""
        return self._by_wording.get((entry_id, sentence)) or self.rows.get(example_id(entry_id, sentence))

    def last_decision(self, row: Row) -> Row | None:
        """Who last decided on the row, and when. A check after a list's correction is not a decision."""
        return self._last_decisions.get(row["id"])

    def was_worded(self, row: Row, sentence: str) -> bool:
        return (row["id"], sentence) in self._old_wordings

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        by_word = defaultdict(list)
        for entry_id, known in self.entries.items():
            by_word[known.entry.word.lower()].append(entry_id)
        return by_word

    @cached_property
    def _by_wording(self) -> dict[tuple[str, str], Row]:
        return {(row["entry_id"], one_line(row["sentence"])): row for row in self.rows.values()}

    @cached_property
    def _last_decisions(self) -> dict[str, Row]:
        decided = self._log.filter(pl.col("action") != "check").select("id", "action", "reviewer", "time")
        return {row["id"]: row for row in decided.iter_rows(named=True)}

    @cached_property
    def _old_wordings(self) -> set[tuple[str, str]]:
        edits = self._log.select("id", "previous_sentence").drop_nulls()
        return {(key, one_line(sentence)) for key, sentence in edits.iter_rows()}
