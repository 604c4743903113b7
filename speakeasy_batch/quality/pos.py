"""Which of a tagger's Universal tags agree with the part of speech that a dictionary gives."""

import re

from speakeasy_batch.words.function_words import FUNCTION_WORDS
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
# Tags that are only another name for the same thing.
_SAME = (("NOUN", "PROPN"), ("VERB", "AUX"), ("SCONJ", "CCONJ"))
_PARTICIPLE = re.compile(
    r"\w+(?:ed|ing|en|wn|orn|ost|ent|ilt|urnt|ung|unk|uck|ound)|hurt|shut|cut|set|split|left|made|paid|gone|done"
)
# Dictionaries call these adverbs in "I went there yesterday", and taggers call them nouns.
_NOUN_ADVERBS = re.compile(
    r"today|tomorrow|tonight|yesterday|home|overnight|online|[ap]m|north|south|(?:north|south)?(?:east|west)"
)
_NUMBER = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|half|quarter)"

# What stands just before the word, in lower case.
_DETERMINER = re.compile(r"\b(?:an?|the|my|your|his|its|our|their) $")
_LINKING_VERB = re.compile(
    r"(?:\b(?:am|is|are|was|were|be|been|feel\w*|felt|seem\w*|bec[oa]me\w*|get\w*|got)|['’](?:s|m|re))(?:n['’]t)?"
    r"(?: not| very| so| too| quite| \w+ly| already| almost| still)* $"
)
_SUBJECT_OR_HAVE = re.compile(r"(?:\b(?:i|he|she|we|they|has|have|had)|['’]ve)(?: never| just| already)? $")
_GO = re.compile(r"\b(?:go|goes|going|went|gone) $")
# What stands just after it.
_OBJECT = re.compile(r" (?:an?|the|my|your|his|her|its|our|their|me|you|him|us|them)\b")
_NEXT_WORD = re.compile(r" ([^\W\d_]+)")


def fitting_tags(sentence: str, spans: Spans, pos: str | None) -> tuple[str, ...]:
    """The tags that agree with `pos` for the word at `spans`. Empty when a tagger cannot judge."""
    if pos not in _FITTING or not spans or not all(sentence[start:end].isalpha() for start, end in spans):
        return ()  # the words of a phrase or a compound each have a tag of their own
    return tuple(dict.fromkeys(_FITTING[pos] + _tags_in_context(sentence, spans[0], pos)))


def plain_tags(sentence: str, span: tuple[int, int], pos: str) -> tuple[str, ...]:
    """The tags that agree with `pos` beyond doubt. Some of the fitting ones also let a wrong use through."""
    # The tagger calls "that" a determiner and "her" a pronoun wherever they stand, so the next word decides.
    if pos == "DET":
        return ("DET", "PRON") if modified_word(sentence, span) else ()
    if pos == "PRON":
        return ("PRON",) if modified_word(sentence, span) else ("DET", "PRON")
    return next((tags for tags in _SAME if pos in tags), (pos,))


def modified_word(sentence: str, span: tuple[int, int]) -> Spans:
    """The next word, if it could be a noun that this one describes: "hotel" in "a budget hotel"."""
    following = _NEXT_WORD.match(sentence, span[1])
    return (following.span(1),) if following and following[1].lower() not in FUNCTION_WORDS else ()


def follows_determiner(sentence: str, span: tuple[int, int]) -> bool:
    return bool(_DETERMINER.search(sentence[: span[0]].lower()))


def _tags_in_context(sentence: str, span: tuple[int, int], pos: str) -> tuple[str, ...]:
    """Where dictionaries and taggers name the same use differently."""
    word, before = sentence[slice(*span)], sentence[: span[0]].lower()
    is_participle = _PARTICIPLE.fullmatch(word.lower())
    has_object = _OBJECT.match(sentence, span[1])
    is_linked, is_determined = _LINKING_VERB.search(before), follows_determiner(sentence, span)
    ends_phrase = not has_object and not modified_word(sentence, span)
    between_numbers = re.search(rf"\b{_NUMBER} $", before) and re.match(rf" {_NUMBER}\b", sentence[span[1] :])
    cases: dict[str, dict[str, object]] = {
        "ADJ": {
            "VERB": is_participle and not has_object and not _SUBJECT_OR_HAVE.search(before),  # "it is broken"
            "PROPN": word[0].isupper(),  # "the National Gallery"
            "ADV": is_linked and ends_phrase,  # "the film is over"
            "ADP": is_linked and ends_phrase,
        },
        "ADV": {
            "NOUN": _NOUN_ADVERBS.fullmatch(word.lower()) and not is_determined,
            "ADJ": ends_phrase and not is_linked and not is_determined,  # "hold tight"
        },
        "NOUN": {
            "VERB": is_participle and _GO.search(before),  # "go fishing"
            "ADJ": is_determined and ends_phrase,  # "help the poor"
        },
        "ADP": {
            "VERB": is_participle,  # "including tax"
            "ADJ": has_object or between_numbers,  # "opposite the bank", "ten past six"
            "NOUN": between_numbers,
        },
        "SCONJ": {"VERB": is_participle},  # "provided that"
        "DET": {"NOUN": not ends_phrase},  # "half an hour", "a dozen eggs"
    }
    return tuple(tag for tag, applies in cases.get(pos, {}).items() if applies)
