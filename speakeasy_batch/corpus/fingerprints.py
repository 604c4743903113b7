"""One-way fingerprints by which copies and near-copies of a sentence are recognised."""

import hashlib
import unicodedata

from speakeasy_batch.words.tokens import is_name, split_words, without_clitic

# With two million sentences indexed, 48 bits mistake about one new sentence in 10^8 for a copy.
_BYTES = 6
_QUOTES = str.maketrans(dict.fromkeys('‘’‚‛“”„‟«»‹›`´"', "'"))
_PRONOUNS = frozenset(
    "i me my mine myself you your yours yourself he him his himself she her hers herself "
    "we us our ours ourselves they them their theirs themselves".split()
)


def normalise(sentence: str) -> str:
    """The sentence without its letter case, spacing and quote style."""
    return "".join(unicodedata.normalize("NFKC", sentence.translate(_QUOTES)).casefold().split())


def skeleton(sentence: str) -> str:
    """The sentence's words, with every name and personal pronoun made the same blank."""
    slots: list[str] = []
    for place, word in enumerate(split_words(sentence)):
        is_person = without_clitic(word).lower() in _PRONOUNS or is_name(word, opens_sentence=place == 0)
        if not is_person:
            slots.append(normalise(word))
        elif slots[-1:] != ["_"]:  # "Mary Jackson" and "she" leave the same gap
            slots.append("_")
    return " ".join(slots)


def fingerprint(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=_BYTES).digest())
