"""From the rows of one list to entries, with a tally of what was changed or left out."""

from collections.abc import Iterator, Mapping

from speakeasy_batch.errors import InputError
from speakeasy_batch.tables import Table
from speakeasy_batch.tables.header import is_heading
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.headwords import Headword, plain_text, read_headword
from speakeasy_batch.words.labels import normalise_level, normalise_rank, parts_of_speech

MAX_CHARACTERS = 100
_EXAMPLES_SHOWN = 3
_TOTALS = ("Total", "TOTAL", "Totals", "Grand Total")


class Tally:
    """Counts by reason, each with its first few examples."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._examples: dict[str, list[str]] = {}

    def add(self, reason: str, example: str) -> None:
        self._counts[reason] = self._counts.get(reason, 0) + 1
        examples = self._examples.setdefault(reason, [])
        if len(examples) < _EXAMPLES_SHOWN:
            examples.append(example)

    def lines(self) -> list[str]:
        return [
            f"{reason}: {count:,} ({'; '.join(self._examples[reason])}{'; ...' if count > _EXAMPLES_SHOWN else ''})"
            for reason, count in self._counts.items()
        ]


def read_rows(table: Table, roles: Mapping[str, str], tally: Tally) -> Iterator[tuple[int, Entry]]:
    """Each entry with its row's number. A row with two parts of speech gives two."""
    others = [column for column in table.frame.columns if column not in roles.values()]
    for number, row in zip(table.row_numbers, table.frame.iter_rows(named=True), strict=True):
        cells = {role: row[column] for role, column in roles.items() if row[column]}
        word = cells.get("word", "")
        is_total = word in _TOTALS and number == table.row_numbers[-1] and cells.keys() <= {"word", "rank"}
        if is_total and any(cell and cell[-1].isdigit() for cell in row.values()):
            tally.add("skipped, a row of totals", f"row {number}")
            continue
        if len(cells) == 1 and is_heading(word) and not any(row[column] for column in others):
            tally.add("skipped, a heading", f"row {number} {word[:MAX_CHARACTERS]!r}")
            continue
        if "id" in roles and "word" in cells and "id" not in cells:
            raise InputError(f"row {number} has no key in the column {roles['id']!r}. Every word needs its own.")
        for entry in _entries(cells, {column: row[column] for column in others}, f"row {number}", tally):
            yield number, entry


def _entries(cells: dict[str, str], extra: dict[str, str | None], place: str, tally: Tally) -> list[Entry]:
    headword = _headword(cells, place, tally)
    if headword is None:
        return []
    label = cells.get("pos") or headword.pos
    tags = parts_of_speech(label, headword.word) if label else [None]
    if not tags:
        tally.add("unknown part of speech, left empty", f"{place} {label!r}")
    elif len(tags) > 1 and "id" in cells:
        tally.add("one key with several parts of speech, left empty", f"{place} {label!r}")
        tags = []
    level, rank = normalise_level(cells.get("cefr")), normalise_rank(cells.get("rank"))
    if "cefr" in cells and level is None:
        tally.add("unknown level, left empty", f"{place} {cells['cefr']!r}")
    if "rank" in cells and rank is None:
        tally.add("rank that is not a whole number, left empty", f"{place} {cells['rank']!r}")
    sense = plain_text(cells["sense"]) if "sense" in cells else headword.sense
    return [
        Entry(headword.word, tag, level, rank, sense or None, cells.get("id"), headword.variants, extra)
        for tag in tags or [None]
    ]


def _headword(cells: dict[str, str], place: str, tally: Tally) -> Headword | None:
    cell = cells.get("word")
    if cell is None:
        tally.add("skipped, no word", place)
        return None
    if len(cell) > MAX_CHARACTERS:
        raise InputError(
            f"{place} has {len(cell):,} characters as its word ({cell[:30]!r}...), and the limit is {MAX_CHARACTERS}."
        )
    may_be_verb = "pos" not in cells or (" " in cell and "VERB" in parts_of_speech(cells["pos"]))
    headword = read_headword(cell, may_be_verb=may_be_verb)
    if not headword.word.isprintable() or not any(character.isalnum() for character in headword.word):
        tally.add("skipped, not a word", f"{place} {cell!r}")
        return None
    if headword.word.isdecimal():
        tally.add("a number as the word, kept", f"{place} {cell!r}")
    if headword.word != cell and headword.word != plain_text(cell):
        tally.add("read by the headword rules", f"{cell!r} as {headword.word!r}")
    return headword
