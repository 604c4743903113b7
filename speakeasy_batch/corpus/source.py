"""Reads a Tatoeba export, or plain text with one sentence a line."""

import io
import re
from collections import Counter
from pathlib import Path

import pyarrow as pa

from speakeasy_batch.errors import InputError

MAX_LINES = 20_000_000  # Tatoeba has about 13 million sentences in all its languages

# id, language, text, and in the detailed export more fields. Tatoeba quotes nothing, so no CSV reader fits.
_TATOEBA_ROW = re.compile(r"\d+\t([a-z]{3,4}|\\N)\t([^\t]*)")
_ESCAPE = re.compile(r"\\(.)")


def read_sentences(source: Path, dropped: Counter[str]) -> list[str]:
    """The file's English sentences, in order. Other rows are counted in `dropped`."""
    if ".tar" in source.suffixes or source.suffix == ".zip":
        raise InputError(f"{source} is an archive. Unpack it, or use Tatoeba's eng_sentences.tsv.bz2.")
    sentences = []
    try:
        with io.TextIOWrapper(pa.input_stream(source, compression="detect"), encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, start=1):
                if number > MAX_LINES:
                    raise InputError(f"{source} has more than {MAX_LINES:,} lines, which is the limit.")
                if sentence := _sentence_of(line, dropped):
                    sentences.append(sentence)
    except UnicodeDecodeError as error:
        raise InputError(f"{source} is not UTF-8 text. Save it as UTF-8 and try again.") from error
    except OSError as error:
        raise InputError(f"Cannot read the corpus {source}: {error}") from error
    if not sentences:
        raise InputError(f"{source} has no English sentences.")
    return sentences


def _sentence_of(line: str, dropped: Counter[str]) -> str | None:
    if row := _TATOEBA_ROW.match(line):
        if row[1] != "eng":
            dropped["other_language"] += 1
            return None
        line = "" if row[2].strip() == r"\N" else _ESCAPE.sub(lambda m: " " if m[1] in "ntr" else m[1], row[2])
    if not line.strip():
        dropped["empty"] += 1
    return " ".join(line.split())
