"""Reads a Tatoeba export, plain text with one sentence a line, or a table's column of sentences."""

import io
import re
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa

from speakeasy_batch.errors import InputError
from speakeasy_batch.tables import name_key, read_grid
from speakeasy_batch.tables.formats import NAMED_FORMATS

MAX_LINES = 20_000_000  # Tatoeba has about 13 million sentences in all its languages
MAX_LINE_CHARACTERS = 100_000
SENTENCE_NAMES = ("sentence", "sentences", "example sentence", "example", "examples", "text", "english")

# id, language, text, and in some exports more fields. Tatoeba quotes nothing, so no CSV reader fits.
_TATOEBA_ROW = re.compile(r"\d+\t([a-z]{3,4}|\\N)\t([^\t\\]*(?:\\.[^\t\\]*)*)", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def read_sentences(source: Path, dropped: Counter[str]) -> list[str]:
    """The file's English sentences, in order. Other rows are counted in `dropped`."""
    if not source.is_file():
        raise InputError(f"{source} is a folder, not a file." if source.is_dir() else f"{source} does not exist.")
    try:
        texts = _table_cells(source) if _is_table(source) else _texts(source, dropped)
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8 and try again.") from error
    except (OSError, EOFError, tarfile.TarError) as error:
        raise InputError(f"Cannot read the corpus {source}: {error}") from error
    sentences = [sentence for text in texts if (sentence := " ".join(text.split()))]
    if not sentences:
        raise InputError(f"{source} has no English sentences.")
    if len(sentences) < len(texts):
        dropped["empty"] += len(texts) - len(sentences)
    return sentences


def _is_table(source: Path) -> bool:
    if source.suffix.lower() not in (".csv", ".tsv"):
        return source.suffix.lower() in NAMED_FORMATS
    with source.open(encoding="utf-8-sig", errors="replace") as file:  # Tatoeba uses both these suffixes
        return not any(map(_TATOEBA_ROW.match, file.read(MAX_LINE_CHARACTERS).splitlines()))


def _table_cells(source: Path) -> list[str]:
    grid = read_grid(source, header_names=SENTENCE_NAMES)
    frame = grid.table(grid.find_header(SENTENCE_NAMES)).frame
    named = [column for name in SENTENCE_NAMES for column in frame.columns if name_key(column) == name_key(name)]
    if not named and frame.width > 1:
        raise InputError(
            f"{source} has {frame.width} columns and none is named 'sentence'. Name one so, or if every line is "
            "one sentence, give the file the suffix .txt."
        )
    return frame[(named or frame.columns)[0]].fill_null("").to_list() if frame.width else []


def _texts(source: Path, dropped: Counter[str]) -> list[str]:
    exported, plain, foreign = [], [], 0
    for line in _lines(source):
        if not (row := _TATOEBA_ROW.match(line)):
            plain.append(line)
        elif row[1] == "eng":
            exported.append("" if row[2].strip() == r"\N" else _ESCAPE.sub(_unescaped, row[2]))
        else:
            foreign += 1
    filled = [line for line in plain if line.strip()]
    if len(exported) + foreign > len(filled):
        dropped += Counter(other_language=foreign, not_a_tatoeba_row=len(filled))
        return exported
    if exported or foreign or sum("\t" in line.strip() for line in filled) > len(filled) / 2:
        raise InputError(
            f"{source} has columns, but not Tatoeba's id, language and text. Keep only the sentences, or save it "
            "as .tsv with the header 'sentence' over them."
        )
    return plain


def _unescaped(escape: re.Match[str]) -> str:
    return " " if escape[1] in "ntr" else escape[1]


def _lines(source: Path) -> Iterator[str]:
    if source.suffix.lower() in (".zip", ".xz", ".7z", ".rar"):
        raise InputError(f"{source} is an archive. Unpack it first.")
    with ExitStack() as stack:
        if ".tar" in source.suffixes:
            stream = _exported_file(stack.enter_context(tarfile.open(source)), source)
        else:
            stream = pa.input_stream(source, compression="detect")
        text = stack.enter_context(io.TextIOWrapper(stream, encoding="utf-8-sig"))
        yield from _within_limits(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), source)


def _exported_file(archive: tarfile.TarFile, source: Path) -> io.BufferedReader:
    """Tatoeba's export of all languages is an archive of one file."""
    for member in archive:
        if member.isfile() and Path(member.name).name.startswith("sentences"):
            return tarfile.ExFileObject(archive, member)
    raise InputError(f"{source} is an archive, but not one of Tatoeba's sentences. Unpack it first.")


def _within_limits(lines: Iterable[str], source: Path) -> Iterator[str]:
    for number, line in enumerate(lines, start=1):
        if number > MAX_LINES:
            raise InputError(f"{source} has more than {MAX_LINES:,} lines, which is the limit.")
        if len(line) >= MAX_LINE_CHARACTERS:
            raise InputError(f"Line {number} of {source} is far too long. Put one sentence on each line.")
        yield line
