"""From a list's cell to the word that sentences must hold.

An entry's identity depends on its headword, so a change to these rules orphans entries in existing banks.
"""

import re
import unicodedata
from typing import NamedTuple

from speakeasy_batch.words.function_words import FUNCTION_WORDS
from speakeasy_batch.words.labels import parts_of_speech

_TYPOGRAPHY = str.maketrans("’‘‐‑", "''--", "\u200b\u200c\u200d\u2060\ufeff\u00ad")
_AROUND = re.compile(r"^(?:\d+[.)]|[-*•]) |\s?\[sound:[^\[\]]*\]")  # a bullet or a number, and Anki's audio
_QUOTED = re.compile(r'["“](.+)["”]')
_WORD_AND_NOTE = re.compile(r"([^\s()]+) \(([^()]+)\)")
_OPTIONAL_WORDS = re.compile(r"\b(?:sb|sth|that|to|of|on|for|with|up|out|oneself|yourself)\b")
_INFINITIVE = re.compile(r"(?:to|\(to\)) (.+)", re.IGNORECASE)
# After these, "to" belongs to a fixed phrase.
_NOT_A_VERB = re.compile(
    r"(?:a|an|the|this|that|my|your|his|her|our|their|one's|sb|sb's|sth|some|all|no|and|me|you|whom|death)(?!\S)"
    r"|(?:date|be honest|be precise|be fair|begin with|start with|say the least|sum up)$"
)
_FIXED_SLASHES = re.compile(r"and/or|[\d<]/|/[\d>]|(?:^|/)\w(?:/|$)")  # "24/7", "km/h"


class Headword(NamedTuple):
    word: str
    variants: tuple[str, ...] = ()
    pos: str | None = None  # a label that the cell itself carries
    sense: str | None = None


def plain_text(cell: str) -> str:
    """One way to write what looks the same: accents, apostrophes, spaces."""
    return " ".join((cell if cell.isascii() else unicodedata.normalize("NFC", cell).translate(_TYPOGRAPHY)).split())


def read_headword(cell: str, *, may_be_verb: bool = True) -> Headword:
    """Read "colour/color", "to run", "run (v)" and "bank (river)". Other dictionary shorthand stays as it is."""
    if cell in ("TRUE", "FALSE"):  # a spreadsheet's doing: it takes these two words for truth values
        return Headword(cell.lower())
    text = plain_text(cell)
    if text.isalpha():
        return Headword(text)
    text = _AROUND.sub("", text)
    if quoted := _QUOTED.fullmatch(text):
        text = quoted[1].strip()

    pos = sense = None
    if may_be_verb and (verb := _INFINITIVE.fullmatch(text)) and not _NOT_A_VERB.match(verb[1]):
        text, pos = verb[1], "verb"
    before, _, note = text.removesuffix(")").rpartition(" (")
    if before and text.endswith(")") and _is_label(note):
        text, pos = before, note
    elif (noted := _WORD_AND_NOTE.fullmatch(text)) and not _OPTIONAL_WORDS.match(noted[2]):
        text, sense = noted[1], noted[2]
    word, *variants = dict.fromkeys(_spellings(text))
    if word.lower() not in FUNCTION_WORDS:  # or any sentence with "I am" would have "a.m./am"
        variants = [variant for variant in variants if variant not in FUNCTION_WORDS]
    if pos == "verb":
        variants = [variant.removeprefix("to ") for variant in variants]
    return Headword(word, tuple(variants), pos, sense)


def _is_label(note: str) -> bool:
    """ "(n.)" and "(phrasal verb)" are labels, but "(art)" and "(name)" are more likely senses."""
    return note not in ("a", "art", "name", "number", "other") and bool(parts_of_speech(note))


def _spellings(text: str) -> list[str]:
    sides = [side.strip() for side in text.split("/")]
    if not all(sides) or _FIXED_SLASHES.search(text) or "(" in text:
        return [text]
    return sides if " / " in text or all(_is_whole(side, sides[0]) for side in sides[1:]) else [text]


def _is_whole(side: str, first: str) -> bool:
    """Whether a slash parts whole spellings, "sports center/sports centre", or one word, "a fine/thin line"."""
    words, first_words = side.lower().split(), first.lower().split()
    if words[0] == first_words[0] or re.sub(r"\W", "", side.lower()) == re.sub(r"\W", "", first.lower()):
        return True
    alike = len(words) == 1 or words[0][:3] == first_words[0][:3] or words[-1] == first_words[-1]
    return len(words) == len(first_words) and alike
