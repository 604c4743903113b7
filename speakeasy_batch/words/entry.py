"""One line of a word list."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

LEVELS = ("A1", "A2", "B1", "B2", "C1", "C2")

# Universal tags, with the names that a dictionary prints.
POS_NAMES = {
    "NOUN": "noun",
    "VERB": "verb",
    "ADJ": "adjective",
    "ADV": "adverb",
    "ADP": "preposition",
    "PRON": "pronoun",
    "DET": "determiner",
    "NUM": "number",
    "CCONJ": "conjunction",
    "SCONJ": "conjunction",
    "AUX": "auxiliary verb",
    "INTJ": "exclamation",
    "PART": "particle",
    "PROPN": "proper noun",
}


@dataclass(frozen=True, slots=True)
class Entry:
    """A word in one part of speech and sense."""

    word: str
    pos: str | None = None
    cefr: str | None = None
    rank: int | None = None
    sense: str | None = None
    key: str | None = None  # the team's own identifier
    variants: tuple[str, ...] = ()  # other spellings that count as the word
    extra: Mapping[str, str | None] = field(default_factory=dict, compare=False)

    @property
    def id(self) -> str:
        """The entry's identity in a bank. Reviews and cards hang on it, so this recipe never changes."""
        parts = ("key", self.key) if self.key else ("word", self.word, self.pos or "", self.sense or "")
        return hashlib.blake2b("\x1f".join(parts).encode(), digest_size=8).hexdigest()
