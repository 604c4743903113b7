"""Which of a tagger's Universal tags agree with the part of speech that a dictionary gives."""

import re

from speakeasy_batch.words.matching import Spans

TAGS = ("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM", "PART", "PRON", "PROPN", "SCONJ", "VERB")

_LINKS = ("ADP", "SCONJ", "CCONJ", "PART", "ADV")
_POINTERS = ("DET", "PRON", "NUM", "ADJ")
# Exclamations and particles are absent: taggers and dictionaries agree too little on them.
_FITTING = {
    "NOUN": ("NOUN", "PROPN", "NUM", "PRON"),
    "PROPN": ("NOUN", "PROPN", "ADJ"),
    "VERB": ("VERB", "AUX"),
    "AUX": ("VERB", "AUX", "PART"),
    "ADJ": _POINTERS,
    "ADV": (*_LINKS, "INTJ", "DET", "PRON"),
    "ADP": _LINKS,
    "SCONJ": (*_LINKS, "PRON"),
    "CCONJ": (*_LINKS, "DET"),
    "DET": _POINTERS,
    "PRON": (*_POINTERS, "NOUN", "ADV", "SCONJ"),
    "NUM": (*_POINTERS, "NOUN", "ADV"),
}
_PARTICIPLE = re.compile(r"\w+(?:ed|ing|en|wn|orn|ost|ent|ilt|urnt|ung|unk|uck|ound)|hurt|shut|cut|set|left|made|paid|gone|done")
# Dictionaries call these adverbs in "I went there yesterday", and taggers call them nouns.
_NOUN_ADVERBS = frozenset("today tomorrow tonight yesterday home overnight online am pm".split())


def fitting_tags(sentence: str, spans: Spans, pos: str | None) -> tuple[str, ...]:
    """The tags that agree with `pos` for the word at `spans`. Empty when a tagger cannot judge."""
    words = [sentence[start:end].lower() for start, end in spans]
    if pos not in _FITTING or not words or not all(word.isalpha() for word in words):
        return ()  # the words of a phrase or a compound each have a tag of their own
    tags = _FITTING[pos]
    if pos in ("ADJ", "ADP", "SCONJ") and _PARTICIPLE.fullmatch(words[0]):
        tags += ("VERB",)  # "a broken cup", "including tax"
    if pos == "ADJ" and sentence[spans[0][0]].isupper():
        tags += ("PROPN",)  # "the National Gallery"
    if pos == "ADV" and words[0] in _NOUN_ADVERBS:
        tags += ("NOUN",)
    return tags
