"""The words of a sentence, and which of them are names.

Corpus indexes store fingerprints made with these rules: changing one needs a new index format.
"""

import re
from functools import cache

from speakeasy_batch.assets import ASSETS

WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_CLITIC = re.compile(r"['’](?:s|d|ll|m|re|ve)$", re.IGNORECASE)


def split_words(sentence: str) -> list[str]:
    """Words in order. A contraction or a hyphenated compound is one word."""
    return WORD.findall(sentence)


def without_clitic(word: str) -> str:
    """ "Tom" for "Tom's", "we" for "we'll"."""
    return _CLITIC.sub("", word)


@cache
def common_words() -> frozenset[str]:
    """Words that Tatoeba mostly writes in lower case (see tools/build_common_words.py)."""
    return frozenset((ASSETS / "common_words.txt").read_text(encoding="utf-8").split())


def is_name(word: str, *, opens_sentence: bool) -> bool:
    """Whether a word's capital marks a name. The first word always has one, so there it is looked up."""
    stem = without_clitic(word)
    if not stem[0].isupper() or stem == "I":
        return False
    return not opens_sentence or stem.lower().replace("’", "'").split("-")[0] not in common_words()
