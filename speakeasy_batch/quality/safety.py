"""Screening for a classroom, and a team's own blocklist. Both work on whole words and spare the entry itself."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

from speakeasy_batch.assets import ASSETS
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.forms import PLAIN_MARKS
from speakeasy_batch.words.matching import Spans, is_within

# Hyphens separate words here, and 's stands apart, so that "beer" is found in "beer-drinking" and "beer's".
_TOKEN = re.compile(r"[\w\u0300-\u036f]+(?:'(?![sS]\b)\w+)*|[^\w\s-]")


@dataclass(frozen=True)
class _Topic:
    terms: re.Pattern[str]
    opened_by: frozenset[str]
    always: bool

    def is_called_for(self, entry: Entry) -> bool:
        word = entry.word.lower()
        return not self.always and (word in self.opened_by or bool(self.terms.search(word)))


def is_unsafe(sentence: str, entry: Entry, spans: Spans) -> bool:
    """Whether the sentence swears, insults, or raises an adult topic that the entry does not call for."""
    text = sentence.translate(PLAIN_MARKS)
    innocent, topics = _screen()
    hits = [match.span() for topic in topics for match in topic.terms.finditer(text) if not topic.is_called_for(entry)]
    if not hits:
        return False
    spared = (*spans, *(match.span() for match in innocent.finditer(text)))
    return not all(is_within(hit, spared) for hit in hits)


def is_blocked(sentence: str, spans: Spans, blocklist: tuple[str, ...]) -> bool:
    """Whether the sentence has one of the words or phrases, in any letter case, outside the entry."""
    phrases, lengths = _indexed(blocklist)
    tokens = list(_TOKEN.finditer(sentence.translate(PLAIN_MARKS)))
    words = tuple(_folded(token[0]) for token in tokens)
    return any(
        words[first : first + length] in phrases
        and not is_within((tokens[first].start(), tokens[first + length - 1].end()), spans)
        for length in lengths
        for first in range(len(words) - length + 1)
    )


@cache
def _screen() -> tuple[re.Pattern[str], list[_Topic]]:
    topics = tomllib.loads((ASSETS / "unsafe.toml").read_text(encoding="utf-8"))
    innocent = _any_of(topics.pop("innocent"))
    return innocent, [
        _Topic(_any_of(topic["terms"]), frozenset(topic.get("opened_by", "").split()), topic.get("always", False))
        for topic in topics.values()
    ]


def _any_of(terms: list[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(terms)})(?!\w)", re.IGNORECASE)


@lru_cache(maxsize=4)
def _indexed(blocklist: tuple[str, ...]) -> tuple[set[tuple[str, ...]], set[int]]:
    phrases = {tuple(map(_folded, _TOKEN.findall(item.translate(PLAIN_MARKS)))) for item in blocklist} - {()}
    return phrases, set(map(len, phrases))


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word).casefold()
