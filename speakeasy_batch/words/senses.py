"""Entries that have several unrelated meanings, so that a list should say which it teaches."""

import gzip
from collections.abc import Iterable
from functools import cache

from speakeasy_batch.assets import ASSETS
from speakeasy_batch.plurals import counted
from speakeasy_batch.words.entry import POS_NAMES, Entry

SENSES_FILE = ASSETS / "rival_senses.tsv.gz"

_SLOTS = frozenset("sb sth sb/sth sth/sb smb smth sb. sth. someone somebody something".split())


def rival_senses(word: str, pos: str | None) -> tuple[str, ...]:
    """Two to four definitions from WordNet, commonest first, or none when the word has one main meaning."""
    if " " in word:
        word = " ".join([part for part in word.split() if part.strip("()") not in _SLOTS])
    return _table().get((word, pos or ""), ())


def describe_ambiguous(entries: Iterable[Entry], most: int = 10) -> list[str]:
    """Lines that count the ambiguous entries, and give the first `most` with their definitions."""
    found = [(entry, senses) for entry in entries if (senses := rival_senses(entry.word, entry.pos))]
    if not found:
        return []
    subject = counted(len(found), "entry has", "entries have")
    lines = [f"{subject} several meanings and no sense or topic, so sentences may show the wrong one."]
    for entry, senses in found[:most]:
        lines.append(f"  {entry.word} ({POS_NAMES[entry.pos]})" if entry.pos else f"  {entry.word}")
        lines += [f"    {number}. {sense}" for number, sense in enumerate(senses, start=1)]
    if 0 < most < len(found):
        lines.append(f"  and {len(found) - most:,} more")
    return [*lines, "Add a sense column to the list with the definition that you mean, or give --topic."]


@cache
def _table() -> dict[tuple[str, str], tuple[str, ...]]:
    """See tools/build_senses.py. An empty part of speech stands for all of them."""
    rows = (line.split("\t") for line in gzip.decompress(SENSES_FILE.read_bytes()).decode("utf-8").splitlines())
    return {(word, pos): tuple(senses) for word, pos, *senses in rows}
