"""Which row of a file names its columns."""

import re
from collections.abc import Collection, Sequence

Row = Sequence[str | None]

SEARCHED_ROWS = 30

# In a single column, only its wording tells a title from a value.
_HEADING = re.compile(
    r"#+ |```|sep=.?$|.*[^:]:$|(?:unit|lesson|chapter|module|week|list|part|section) ?\d", re.IGNORECASE
)
_LONG_TITLE = re.compile(r"[A-Z].*(?:[\d:]| \S+ )")
_SHORT_TITLE = re.compile(r"[A-Z]\S* ")


def name_key(name: str) -> str:
    """What is compared of a column's name: "Part of speech" and "part_of_speech" are the same."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell and cell.strip()]


def is_heading(text: str) -> bool:
    """Whether a line such as "Unit 4" or "Verbs:" introduces the rows below it."""
    return _HEADING.match(text) is not None


def count_names(row: Row, names: Collection[str]) -> int:
    return len({name_key(cell) for cell in filled(row)} & {name_key(name) for name in names})


def find_header(rows: Sequence[Row], names: Collection[str]) -> int | None:
    """The place of the row that holds most of `names`, among those with nothing but titles above them."""
    rows = rows[:SEARCHED_ROWS]
    candidates = [place for place, row in enumerate(rows) if count_names(row, names) and _under_titles(rows, place)]
    return max(candidates, key=lambda place: (count_names(rows[place], names), len(filled(rows[place]))), default=None)


def _under_titles(rows: Sequence[Row], place: int) -> bool:
    width = len(filled(rows[place]))
    above = [filled(row) for row in rows[:place]]
    if width == 1:
        title = _SHORT_TITLE if above and not above[-1] else _LONG_TITLE
        return all(is_heading(text) or title.match(text) for text in map(" ".join, above) if text)
    return all(len(row) < width for row in above) or not above[-1]
