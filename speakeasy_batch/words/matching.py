"""Whether a sentence has an entry, and where."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.forms import PLAIN_MARKS, accepted_phrases
from speakeasy_batch.words.function_words import CONJUNCTIONS, POSSESSIVES, REFLEXIVES
from speakeasy_batch.words.notation import Phrase, Slot, ends_in_person
from speakeasy_batch.words.phrasal import MAX_OBJECT_WORDS, is_separable, is_split_verb, opens_with_thing

Spans = tuple[tuple[int, int], ...]

_LETTER = r"[\w\u0300-\u036f]"  # with combining accents
# A hyphen, apostrophe or full stop between letters joins them: "well-known", "won't", "a.m".
_START = rf"(?<!{_LETTER})(?<!{_LETTER}[-'.])"
_END = rf"(?![-'.]?{_LETTER})"
_END_OR_POSSESSIVE = rf"(?=(?:'[sS])?{_END})"
CLITICS = frozenset("n't 's 'm 're 've 'll 'd".split())
# After these, 's is "is", "has" or "us".
_NO_POSSESSIVE = frozenset("let it he she that there here what who where when why how".split())

_WORD = r"\w+(?:[-']\w+)*"
_OBJECT_WORD = rf"(?!(?i:{'|'.join(sorted(CONJUNCTIONS))})\s){_WORD}"
_OBJECT = rf"{_OBJECT_WORD}(?:\s+{_OBJECT_WORD}){{0,{MAX_OBJECT_WORDS - 1}}}?"
_FILLERS = {
    Slot.THING: _OBJECT,
    Slot.PERSON: _OBJECT,
    Slot.OWNER: rf"(?:(?i:{'|'.join(sorted(POSSESSIVES))})|(?:{_OBJECT_WORD}\s+){{0,2}}?{_WORD}(?:'s|s'))",
    Slot.SELF: rf"(?i:{'|'.join(sorted(REFLEXIVES))})",
}


@dataclass(frozen=True, slots=True)
class _Pattern:
    regex: re.Pattern[str]  # a group for each run of the entry's own words
    split_verb: bool = False

    def occurrences(self, text: str) -> Iterator[Spans]:
        start = 0
        while match := self.regex.search(text, start):
            start = match.start() + 1
            if not self.split_verb or is_split_verb(
                text[: match.start()], text[match.end(1) : match.start(2)], match[2], text[match.end() :]
            ):
                yield tuple(match.span(group + 1) for group in range(self.regex.groups))


def find_spans(sentence: str, entry: Entry, *, inflect: bool = False) -> Spans:
    """Every place where the entry stands as whole words, in order; empty when it is absent.

    An object or a slot's filler inside the entry is left out, so "pick it up" has two spans.
    """
    text = sentence.translate(PLAIN_MARKS)
    patterns = _patterns((entry.word, *entry.variants), entry.pos, inflect)
    found = [spans for pattern in patterns for spans in pattern.occurrences(text)]
    if found and not entry.variants and ends_in_person(entry.word):
        found = [spans for spans in found if not opens_with_thing(text[spans[-1][1] :])]
    kept: list[tuple[int, int]] = []
    # Of two readings that start together, the one that covers more wins: "Mr." over "Mr".
    for spans in sorted(found, key=lambda spans: (spans[0][0], sum(start - end for start, end in spans))):
        if not kept or spans[0][0] >= kept[-1][1]:
            kept += spans
    return tuple(kept)


def is_within(span: tuple[int, int], spans: Spans) -> bool:
    """Whether one of `spans` covers all of `span`."""
    return any(start <= span[0] and span[1] <= end for start, end in spans)


@lru_cache(maxsize=4096)
def _patterns(spellings: tuple[str, ...], pos: str | None, inflect: bool) -> tuple[_Pattern, ...]:
    patterns = []
    for phrase in accepted_phrases(spellings, pos, inflect):
        patterns.append(_Pattern(_compile(phrase, pos)))
        if is_separable(phrase, pos):
            patterns.append(_Pattern(_compile((phrase[0], Slot.THING, phrase[1]), "VERB"), split_verb=True))
    return tuple(patterns)


def _compile(phrase: Phrase, pos: str | None) -> re.Pattern[str]:
    pieces = []
    for is_slot, run in groupby(phrase, key=lambda part: isinstance(part, Slot)):
        piece = r"\s+".join(_FILLERS[part] if isinstance(part, Slot) else _spelling(part) for part in run)
        pieces.append(piece if is_slot else f"({piece})")
    start = r"(?<=\w)" if phrase[0] in CLITICS else _START
    end = _END if pos in ("VERB", "AUX") or phrase[-1] in _NO_POSSESSIVE else _END_OR_POSSESSIVE
    return re.compile(start + r"\s+".join(pieces) + end)


def _spelling(word: str) -> str:
    """A capital in the entry must be one in the sentence ("March"); other letters may have either case."""
    encodings = dict.fromkeys([unicodedata.normalize("NFC", word), unicodedata.normalize("NFD", word)])
    options = (
        "".join(
            re.escape("".join(run)) if capital else f"(?i:{re.escape(''.join(run))})"
            for capital, run in groupby(encoding, key=str.isupper)
        )
        for encoding in encodings
    )
    return f"(?:{'|'.join(options)})"
