"""Dictionary shorthand in an entry: "bear/keep sb/sth in mind", "make up one's mind", "so (that)"."""

import re
from enum import Enum
from itertools import islice, product

from speakeasy_batch.words.function_words import FUNCTION_WORDS

MAX_READINGS = 64  # each slash or bracket multiplies them; real entries stay under 20


class Slot(Enum):
    """A place that the sentence fills. The value is a filler that always fits."""

    THING = "something"
    PERSON = "someone"
    OWNER = "your"
    SELF = "yourself"


Phrase = tuple[str | Slot, ...]

_SHORT_SLOTS = {
    **dict.fromkeys(("sth", "sth.", "smth", "smth.", "...", "…"), Slot.THING),
    **dict.fromkeys(("sb", "sb.", "smb", "smb."), Slot.PERSON),
    **dict.fromkeys(("sb's", "sth's", "one's", "someone's", "somebody's"), Slot.OWNER),
    "oneself": Slot.SELF,
}
# These are slots after a verb ("let someone down"), and themselves elsewhere ("or something").
_SPELLED_SLOTS = {
    "something": Slot.THING,
    "someone": Slot.PERSON,
    "somebody": Slot.PERSON,
    "your": Slot.OWNER,
    "yourself": Slot.SELF,
}
_OBJECTS = (Slot.THING, Slot.PERSON)
_BRACKETS = re.compile(r"\(([^()]*)\)")
_TRAILER = re.compile(r"(?<=\S),? etc\b\.?|(?<=\w)(?:[?!]|\.\.\.|…)$")


def readings(text: str, *, may_be_verb: bool) -> list[Phrase]:
    """The phrases that an entry stands for, the plainest first. An entry with no shorthand has one."""
    plain = _TRAILER.sub("", " ".join(text.split()))
    texts = (option for order in _word_orders(plain) for option in _with_and_without_brackets(order))
    word_lists = (words for option in texts for words in _slash_choices(option))
    phrases = (phrase for words in word_lists for phrase in _with_slots(words, may_be_verb) if phrase)
    return list(dict.fromkeys(islice(phrases, MAX_READINGS))) or [tuple(text.split())]


def _word_orders(text: str) -> list[str]:
    """Both halves of "turn up sth or turn sth up", but "sooner or later" whole."""
    halves = text.split(" or ")
    same_words = len({tuple(sorted(half.split())) for half in halves}) == 1
    return halves if same_words and " " in halves[0] else [text]


def _with_and_without_brackets(text: str) -> list[str]:
    pieces = _BRACKETS.split(text)
    choices = [("", piece) if place % 2 else (piece,) for place, piece in enumerate(pieces)]
    return ["".join(chosen) for chosen in islice(product(*choices), MAX_READINGS)]


def _slash_choices(text: str) -> list[tuple[str, ...]]:
    if " " not in text.strip():
        return [tuple(text.split())]  # "and/or", "km/h"
    sides = [tuple(side.split()) for side in text.split("/")]
    if all(len(side) > 1 for side in sides) and set.intersection(*map(set, sides)):
        return sides  # "make no difference/not make any difference"
    choices = [word.split("/") if re.fullmatch(r"[^/\d]+(?:/[^/\d]+)+", word) else [word] for word in text.split()]
    return list(islice(product(*choices), MAX_READINGS))


def _with_slots(words: tuple[str, ...], may_be_verb: bool) -> list[Phrase]:
    if len(words) < 2:
        return [words]
    short = tuple(_SHORT_SLOTS.get(word, word) for word in words)
    phrases = [short]
    if may_be_verb and words[0].lower() not in FUNCTION_WORDS:
        phrases.append(tuple(_SPELLED_SLOTS.get(part, part) if isinstance(part, str) else part for part in short))
    return [_without_outer_objects(phrase) for phrase in phrases]


def _without_outer_objects(phrase: Phrase) -> Phrase:
    """ "look after sb" is in any sentence with "look after", and "be about to do sth" needs no "do"."""
    if len(phrase) > 2 and phrase[-1] is Slot.THING and (phrase[-2] == "doing" or phrase[-3:-1] == ("to", "do")):
        phrase = phrase[:-2]
    while phrase and phrase[-1] in _OBJECTS:
        phrase = phrase[:-1]
    while phrase and phrase[0] in _OBJECTS:
        phrase = phrase[1:]
    return phrase if any(isinstance(part, str) for part in phrase) else ()
