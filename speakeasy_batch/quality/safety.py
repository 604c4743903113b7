"""Screening for a classroom. It works on whole words, and spares the entry itself."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache

from speakeasy_batch.assets import ASSETS
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.forms import PLAIN_MARKS
from speakeasy_batch.words.matching import Spans, is_within


@dataclass(frozen=True)
class _Topic:
    terms: re.Pattern[str]
    opened_by: frozenset[str]
    always: bool
    beside: re.Pattern[str] | None

    def is_called_for(self, entry: Entry) -> bool:
        word = entry.word.lower()
        return not self.always and (word in self.opened_by or bool(self.terms.search(word)))


def is_unsafe(sentence: str, entry: Entry, spans: Spans) -> bool:
    """Whether the sentence swears, insults, or raises an adult topic that the entry does not call for."""
    text = sentence.translate(PLAIN_MARKS)
    innocent, topics = _screen()
    hits: list[tuple[int, int]] = []
    for topic in topics:
        found = [match.span() for match in topic.terms.finditer(text)]
        if not found or topic.is_called_for(entry):
            continue
        if topic.beside is None:
            hits += found
        elif topic.beside.search(innocent.sub("", text)):
            return True
    if not hits:
        return False
    spared = (*spans, *(match.span() for match in innocent.finditer(text)))
    return not all(is_within(hit, spared) for hit in hits)


def calls_for_adult_topic(entry: Entry) -> bool:
    return any(topic.is_called_for(entry) for topic in _screen()[1])


@cache
def _screen() -> tuple[re.Pattern[str], list[_Topic]]:
    topics = tomllib.loads((ASSETS / "unsafe.toml").read_text(encoding="utf-8"))
    innocent = _any_of(topics.pop("innocent"))
    return innocent, [
        _Topic(
            _any_of(topic["terms"]),
            frozenset(topic.get("opened_by", "").split()),
            topic.get("always", False),
            _any_of(topic["beside"]) if "beside" in topic else None,
        )
        for topic in topics.values()
    ]


def _any_of(terms: list[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(terms)})(?!\w)", re.IGNORECASE)
