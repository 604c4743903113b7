"""`speakeasy words`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Annotated

import typer

from speakeasy_batch.cli.list_options import Columns, Levels, Ranks, Sheet, WordLists, Words, parse_columns
from speakeasy_batch.plurals import counted
from speakeasy_batch.progress import say
from speakeasy_batch.words.entry import Entry

_SHOWN = ("word", "pos", "cefr", "rank", "sense", "key", "variants", "gloss", "homograph", "topic")
_MAX_PADDING = 30


def words(
    lists: WordLists = None,
    typed_words: Words = None,
    ranks: Ranks = None,
    levels: Levels = None,
    columns: Columns = None,
    sheet: Sheet = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """Show how word lists are read, and what is skipped and why."""
    from speakeasy_batch.words.lists import read_word_lists, select
    from speakeasy_batch.words.senses import describe_ambiguous
    from speakeasy_batch.words.topics import unsettled

    read = read_word_lists(lists or (), words=typed_words or (), columns=parse_columns(columns), sheet=sheet)
    entries = select(read.entries, ranks=ranks, levels=levels)
    sys.stdout.writelines(f"{line}\n" for line in (map(_json_line, entries) if as_json else _aligned_lines(entries)))
    sys.stdout.flush()
    for note in [*read.notes, *describe_ambiguous(unsettled(entries))]:
        say(note)
    say(_summary(entries, len(read.entries)))


def _json_line(entry: Entry) -> str:
    fields = {name: getattr(entry, name) for name in _SHOWN}
    return json.dumps({**fields, "entry_id": entry.id, "extra": entry.extra}, ensure_ascii=False)


def _aligned_lines(entries: Sequence[Entry]) -> Iterator[str]:
    filled = [name for name in _SHOWN if any(value not in (None, ()) for value in map(attrgetter(name), entries))]
    columns = [[name, *map(_cell, map(attrgetter(name), entries))] for name in filled]
    widths = [min(max(map(len, column)), _MAX_PADDING) for column in columns]
    for row in zip(*columns, strict=True):
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _cell(value: str | int | tuple[str, ...] | None) -> str:
    text = ", ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)
    return text if text.isprintable() else repr(text)  # a terminal would obey control characters


def _summary(entries: Sequence[Entry], total: int) -> str:
    levels = Counter(entry.cefr for entry in entries if entry.cefr)
    by_level = ", ".join(f"{level} {count:,}" for level, count in sorted(levels.items()))
    selected = f"{len(entries):,} of " if len(entries) < total else ""
    return f"{selected}{counted(total, 'entry', 'entries')}" + (f" ({by_level})." if levels else ".")
