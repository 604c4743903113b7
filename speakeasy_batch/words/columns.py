"""Which column of a list holds the word, its part of speech, level, rank, sense and key."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import polars as pl

from speakeasy_batch.errors import InputError
from speakeasy_batch.tables import Grid, Table, name_key
from speakeasy_batch.tables.anki import NOTE_COLUMNS
from speakeasy_batch.tables.header import count_names, filled
from speakeasy_batch.words.labels import normalise_level, normalise_rank, parts_of_speech

# For each role, names that surely mean it, then names that do when the list has none of those.
_USUAL_NAMES = {
    "word": (
        "word, words, headword, headwords, lemma, base word, target word",
        "term, english, english word, vocabulary, vocab, keyword, word form, entry, expression, phrase, front",
    ),
    "pos": ("pos, part of speech, parts of speech, word class, pos tag, upos", "class, word type, type, tag"),
    "cefr": ("cefr, cefr level, cefr-j", "level"),
    "rank": ("rank, frequency rank, freq rank", "ranking"),
    "sense": ("sense, guideword", "definition", "meaning", "gloss"),
    "id": (),  # only on request: an `id` column is often just the row's number
}
_TIERS = {
    role: [{name_key(name) for name in tier.split(", ")} for tier in tiers] for role, tiers in _USUAL_NAMES.items()
}
_READERS: dict[str, Callable[[str], object]] = {"pos": parts_of_speech, "cefr": normalise_level, "rank": normalise_rank}
_LIST_TITLE = re.compile(r"^(?=[A-Z]).*?\b(?i:(?:word)?list|words|vocab|vocabulary|glossary|[abc][12]|\d+)\b")
_ALIASES = {"level": "cefr", "key": "id"}


def checked_choices(columns: Mapping[str, str]) -> dict[str, str]:
    """`--column` choices under their roles' own names. An empty choice switches a role off."""
    choices = {_ALIASES.get(role.lower(), role.lower()): name.strip() for role, name in columns.items()}
    for role in choices.keys() - _TIERS.keys():
        raise InputError(f"--column cannot set {role!r}. Choose from {', '.join(_TIERS)}.")
    if choices.get("word") == "":
        raise InputError("--column word= needs the name or number of a column.")
    return choices


def header_names(choices: Mapping[str, str]) -> set[str]:
    chosen = {name for name in choices.values() if name and not name.isdecimal()}
    return chosen.union(*(tier for tiers in _TIERS.values() for tier in tiers))


def list_table(grid: Grid, choices: Mapping[str, str]) -> tuple[Table, bool]:
    """The grid as a table, and whether the file names its columns."""
    header = grid.find_header(header_names(choices))
    rows = [filled(row) for row in grid.head()]
    if header is not None and len(rows[header]) == 1:
        # Alone in its row, "level" or "term" may be the list's first word.
        name = name_key(rows[header][0])
        is_capitalised = rows[header][0][0].isupper() and name in _TIERS["word"][1]
        if not (name in _TIERS["word"][0] or is_capitalised or name == name_key(choices.get("word", ""))):
            header = None
    elif header is not None and choices.get("word", "").isdecimal():
        # A column chosen by number suggests no header, so the row "class, Klasse" is not enough for one.
        is_sure = count_names(rows[header], header_names(choices)) > 1 or count_names(rows[header], _TIERS["word"][0])
        header = header if is_sure else None
    if header is None and grid.names is None and len(rows) > 2 and _is_title(rows[0]) and not rows[1]:
        notes = [*grid.notes, f"skipped the title {rows[0][0]!r}"]
        grid = replace(grid, cells=grid.cells.slice(1), first_row_number=grid.first_row_number + 1, notes=notes)
    return grid.table(header), header is not None or grid.names is not None


def _is_title(row: list[str]) -> bool:
    """Over a list with no header, a line must say that it is a title: "New York" may be its first entry."""
    return len(row) == 1 and " " in row[0] and _LIST_TITLE.search(row[0]) is not None


def choose_columns(frame: pl.DataFrame, choices: Mapping[str, str], notes: list[str]) -> dict[str, str]:
    """The column of each role that the list has. A chosen column that it lacks is left to the usual names."""
    roles = {role: column for role, name in choices.items() if (column := named_column(frame, name))}
    for role, tiers in _TIERS.items():
        if role in roles or choices.get(role) == "":
            continue
        for tier in tiers:
            named = [column for column in frame.columns if _usual_key(column) in tier and column not in roles.values()]
            fitting = [column for column in named if _fits(frame[column], role)]
            notes += [
                f"the column {name!r} was not read as {role}: its values do not fit"
                for name in named
                if name not in fitting
            ]
            if len(fitting) > 1:
                raise InputError(
                    f"{' and '.join(map(repr, fitting))} could each be the {role}. Choose with --column {role}=NAME."
                )
            if fitting:
                roles[role] = fitting[0]
                break
    return roles


def named_column(frame: pl.DataFrame, name: str) -> str | None:
    """The column with this name, in any letter case, or with this number."""
    if name in frame.columns:
        return name
    if name.isdecimal() and 1 <= int(name) <= frame.width:
        return frame.columns[int(name) - 1]
    return next((column for column in frame.columns if name and name_key(column) == name_key(name)), None)


def implied_word_column(table: Table, grid: Grid, *, has_names: bool) -> str:
    """The word's column where no name tells it: the only one, or a note's first field."""
    fields = [name for name in table.frame.columns if not (grid.is_anki_export and name in NOTE_COLUMNS)]
    if fields and (grid.is_anki_export or table.frame.width == 1):
        return fields[0]
    shown = table.frame.columns if has_names else [cell or "" for cell in table.frame.row(0)]
    raise InputError(
        f"cannot tell which column holds the words. {'Its columns are' if has_names else 'Its first row is'}: "
        f"{', '.join(map(repr, shown))}. Choose with --column word=NAME, or with a number, such as --column word=1, "
        "if there is no header."
    )


def _usual_key(column: str) -> str:
    """ "Level (CEFR)" is a level, and a second "word" column, renamed "word_2", is still a word."""
    return name_key(column.partition(" (")[0].removesuffix("_2"))


def _fits(column: pl.Series, role: str) -> bool:
    """Whether any value makes sense in the role: a team's "level" may be 1 to 5, and its "type" anything."""
    values = column.drop_nulls().unique(maintain_order=True).head(200)
    return role not in _READERS or values.is_empty() or any(map(_READERS[role], values))
