"""Choosing an entry's sentences: the best ones that are not alike."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from speakeasy_batch.corpus.fingerprints import skeleton
from speakeasy_batch.quality.candidate import Candidate
from speakeasy_batch.quality.kinds import kind_of
from speakeasy_batch.words.tokens import WORD, split_words

SAME_MEANING = 0.9  # SBERT cosine
SAME_WORDS = 0.7  # shared words, as a share of all the words in either
# Sentences with one word in common have a cosine near 0.5. Above that, likeness costs quality one for one.
USUAL_LIKENESS = 0.6
OPENING_WORDS = 2
# In points of quality:
SAME_KIND = 0.08  # for each sentence of its kind that is already taken
NEW_WORD = 0.35
LIKELIHOOD = 0.5  # for each nat of a token's mean log probability, which the checker does not see
LAST_RESORT = 10.0  # more than all else together


def are_near_duplicates(first: Candidate, second: Candidate) -> bool:
    words, other_words = (set(skeleton(candidate.sentence).split()) for candidate in (first, second))
    return len(words & other_words) >= SAME_WORDS * len(words | other_words) or _cosine(first, second) >= SAME_MEANING


def select(
    pool: Sequence[Candidate], kept: Sequence[Candidate], wanted: int, *, distinct: bool, opening_cost: float
) -> tuple[list[Candidate], dict[Candidate, str]]:
    """Up to `wanted` of the pool to stand beside `kept`, and why each of the others was passed over.

    Sentences with no quality are taken in the pool's order. `opening_cost` is what one loses by opening like another,
    in points of quality. At infinity it is never taken.
    """
    is_ranked = any(candidate.assessment.quality is not None for candidate in pool)
    chosen: list[Candidate] = []
    passed_over: dict[Candidate, str] = {}
    likeness = dict.fromkeys(pool, USUAL_LIKENESS)  # to the nearest one taken

    kinds: Counter[str] = Counter()
    echoes: set[Candidate] = set()  # of an opening that is taken

    def take(taken: Candidate) -> None:
        if is_ranked and len(kept) + wanted > 1:
            kinds[kind_of(taken.sentence)] += 1
        for candidate in list(likeness):
            likeness[candidate] = max(likeness[candidate], _cosine(candidate, taken))
            if opening_cost and _opening(candidate) == _opening(taken):
                echoes.add(candidate)
            if distinct and are_near_duplicates(candidate, taken):
                passed_over[candidate] = "near_duplicate"
            elif candidate in echoes and opening_cost == math.inf:
                passed_over[candidate] = "same_opening"
            else:
                continue
            del likeness[candidate]

    def repeats(candidate: Candidate) -> int:
        """Of its kind. Making a third with nothing but its kind counts once more."""
        count = kinds[kind_of(candidate.sentence)] if kinds else 0  # which spares a lone sentence a slow lexicon
        return count + (count == kinds.total() == 2)

    def worth(candidate: Candidate) -> float:
        sameness = likeness[candidate] + SAME_KIND * repeats(candidate) if is_ranked else 0.0
        likelihood = LIKELIHOOD * (candidate.log_prob or 0.0)
        return _merit(candidate) + likelihood - sameness - (opening_cost if candidate in echoes else 0.0)

    for candidate in kept:
        take(candidate)
    while likeness and len(chosen) < wanted:
        chosen.append(max(likeness, key=worth))
        del likeness[chosen[-1]]
        take(chosen[-1])
    chosen.sort(key=lambda candidate: -_merit(candidate))
    return chosen, passed_over | {one: "same_opening" if one in echoes else "outranked" for one in likeness}


def _merit(candidate: Candidate) -> float:
    return (
        (candidate.assessment.quality or 0.0) - NEW_WORD * candidate.new_words - LAST_RESORT * candidate.is_last_resort
    )


def opening_of(sentence: str) -> str:
    """Its first words as they are written, which no other sentence of its entry should have."""
    words = list(islice(WORD.finditer(sentence), OPENING_WORDS))
    return sentence[: words[-1].end()] if words else ""


def _opening(candidate: Candidate) -> list[str]:
    return split_words(candidate.sentence.lower())[:OPENING_WORDS]


def _cosine(first: Candidate, second: Candidate) -> float:
    return 0.0 if first.vector is None or second.vector is None else float(first.vector @ second.vector)
