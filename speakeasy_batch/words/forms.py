"""The spellings and inflections that count as an entry."""

import re
from collections.abc import Iterator
from functools import lru_cache

from speakeasy_batch.words.english import without_stray_capitals
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.function_words import PREPOSITIONS
from speakeasy_batch.words.notation import Phrase, Slot, ends_in_object, readings, with_forms_of_be
from speakeasy_batch.words.phrasal import is_separable

# One character for one, so that places in the text do not move.
PLAIN_MARKS = str.maketrans("’‘ʼ‐‑\u00a0\u202f", "'''--  ")

_INFLECTED_CLASSES = {
    None: ("VERB", "NOUN", "ADJ"),
    "VERB": ("VERB",),
    "AUX": ("VERB",),
    "NOUN": ("NOUN",),
    "ADJ": ("ADJ",),
    "ADV": ("ADV",),
}


def surface_forms(entry: Entry, *, inflect: bool = False) -> list[str]:
    """Every accepted spelling or form, the headword first. Shorthand is written out: "give someone a hand"."""
    phrases = accepted_phrases((entry.word, *entry.variants), entry.pos, inflect)
    texts = (" ".join(part.value if isinstance(part, Slot) else part for part in phrase) for phrase in phrases)
    return list(dict.fromkeys(texts))


@lru_cache(maxsize=4096)
def accepted_phrases(spellings: tuple[str, ...], pos: str | None, inflect: bool) -> tuple[Phrase, ...]:
    """The same forms, word by word and with their slots open."""
    may_be_verb = pos in (None, "VERB")
    texts = [spelling.translate(PLAIN_MARKS) for spelling in spellings if spelling.strip()]
    if pos != "PROPN":
        texts = list(dict.fromkeys(texts + [without_stray_capitals(text) for text in texts]))
    phrases = [phrase for text in texts for phrase in readings(text, may_be_verb=may_be_verb)]
    if not any(map(ends_in_object, texts)):
        phrases += [(phrase[0], phrase[2]) for phrase in phrases if _has_movable_object(phrase, pos)]
    phrases += [
        form for phrase in phrases for form in with_forms_of_be(phrase) if not inflect or pos not in (None, "VERB")
    ]
    if inflect:
        phrases += [form for phrase in phrases for form in _inflected_phrases(phrase, pos)]
    return tuple(dict.fromkeys(phrases))


def _has_movable_object(phrase: Phrase, pos: str | None) -> bool:
    """ "put sth off" is also in "put off the wedding"."""
    return len(phrase) == 3 and phrase[1] in (Slot.THING, Slot.PERSON) and is_separable((phrase[0], phrase[2]), pos)


def _inflected_phrases(phrase: Phrase, pos: str | None) -> Iterator[Phrase]:
    for word_class in _INFLECTED_CLASSES.get(pos, ()):
        if word_class in ("ADJ", "ADV") and len(phrase) > 1:
            continue
        place = _noun_head(phrase) if word_class == "NOUN" else 0
        if isinstance(head := phrase[place], str):
            for form in _inflected_words(head, word_class, guess=pos in ("NOUN", "VERB")):
                yield (*phrase[:place], form, *phrase[place + 1 :])


def _noun_head(parts: Phrase) -> int:
    """Where the plural goes: "bus stops", but "points of view" and "runners-up"."""
    return next((place - 1 for place in range(1, len(parts)) if parts[place] in PREPOSITIONS), len(parts) - 1)


def _inflected_words(word: str, word_class: str, *, guess: bool) -> list[str]:
    """`guess` applies the regular endings to a word that the lexicon lacks."""
    import lemminflect  # slow to load

    if "-" in word.strip("-"):
        if word_class in ("ADJ", "ADV"):
            return []
        parts = word.split("-")
        place = _noun_head(tuple(parts)) if word_class == "NOUN" else len(parts) - 1
        forms = _inflected_words(parts[place], word_class, guess=guess)
        forms = ["-".join([*parts[:place], form, *parts[place + 1 :]]) for form in forms]
        return [*forms, f"{word}s"] if guess and parts[-1] in PREPOSITIONS else forms  # "grown-ups"
    if not re.fullmatch(r"[^\W\d_]+", word):
        return []
    if word.isupper():
        return [f"{word}s"] if word_class == "NOUN" and len(word) > 1 else []  # "DVDs"
    table = lemminflect.getAllInflections(word, upos=word_class)
    if not table and guess and word in lemminflect.getAllLemmas(word, upos=word_class).get(word_class, (word,)):
        table = lemminflect.getAllInflectionsOOV(word, upos=word_class)
    return [form for forms in table.values() for form in forms if " " not in form and "-" not in form]
