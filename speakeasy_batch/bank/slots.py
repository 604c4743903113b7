"""An entry's slots. A cloze card belongs to a slot, so whatever sentence takes the slot takes over the card."""

from collections import defaultdict
from collections.abc import Collection
from itertools import count, islice

import polars as pl

from speakeasy_batch.bank.state import IS_LIVE


class Slots:
    """Which slots are taken, for the entries in `rows`."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self._taken: defaultdict[str, set[int]] = defaultdict(set)
        for entry_id, slot in rows.filter(IS_LIVE).select("entry_id", "slot").iter_rows():
            self._taken[entry_id].add(slot)

    def free(self, entry_id: str, slot: int) -> None:
        self._taken[entry_id].discard(slot)

    def take(self, entry_id: str, preferred: int | None = None) -> int:
        taken = self._taken[entry_id]
        slot = preferred if preferred is not None and preferred not in taken else free_slots(taken, 1)[0]
        taken.add(slot)
        return slot


def free_slots(taken: Collection[int], wanted: int) -> list[int]:
    """The lowest first, so that a withdrawn card is filled before a new one is made."""
    return list(islice((slot for slot in count(1) if slot not in taken), wanted))
