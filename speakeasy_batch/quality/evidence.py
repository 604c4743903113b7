"""All that the checker knows of a sentence: named signals, and the states that its probes read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from speakeasy_batch.models.embedder import Embedder
from speakeasy_batch.models.masked import Guess
from speakeasy_batch.quality.candidate import Candidate
from speakeasy_batch.quality.level import sentence_level, word_level
from speakeasy_batch.quality.meaning import likenesses
from speakeasy_batch.words.entry import LEVELS
from speakeasy_batch.words.matching import is_within
from speakeasy_batch.words.tokens import WORD, is_name

_LEANS_ON_CONTEXT = re.compile(r"(?:But|And|So|Or|However|Then|Also|Therefore|This|That|These|Those|It|They)\b")


@dataclass(frozen=True)
class Evidence:
    signals: dict[str, float]
    state: Tensor  # the critic's states, pooled in three ways, then the SBERT vector


def gather(
    candidates: Sequence[Candidate],
    states: Sequence[Tensor],
    guesses: Sequence[Guess],
    embedder: Embedder,
    level: str = "",
) -> list[Evidence]:
    """`level` stands in for each entry's own."""
    rows = zip(candidates, states, guesses, *likenesses(embedder, candidates), strict=True)
    return [
        Evidence(_signals(candidate, guess, level) | meaning, torch.cat([*pooled(own), vector]))
        for candidate, own, guess, meaning, vector in rows
    ]


def _signals(candidate: Candidate, guess: Guess, level: str) -> dict[str, float]:
    sentence, spans, length = candidate.sentence, candidate.assessment.spans, candidate.assessment.n_words
    target = LEVELS.index(own) + 1 if (own := level or candidate.entry.cefr) else len(LEVELS)
    others = [
        word[0].lower()
        for place, word in enumerate(WORD.finditer(sentence))
        if not is_within(word.span(), spans) and not is_name(word[0], opens_sentence=place == 0)
    ]
    return {
        "guess": guess.log_prob,
        "guess_rank": guess.log_rank,
        "guess_entropy": guess.entropy,
        "too_short": max(0, 9 - length),
        "too_long": min(max(0, length - 14), 10),
        "leans_on_context": float(bool(_LEANS_ON_CONTEXT.match(sentence))),
        "commas": min(sentence.count(","), 3),
        "word_repeated": float(len({sentence[start:end].lower() for start, end in spans}) < len(spans)),
        "doubtful_pos": float(candidate.doubtful_pos),
        "above_level": max(0.0, sentence_level(sentence, spans) - target),
        "word_above_level": max(0.0, max(map(word_level, others), default=1.0) - target),
    }


def pooled(states: Tensor) -> list[Tensor]:
    """A fault often lies in one word, which a mean would blur: hence the peaks."""
    states = states.float()
    if not len(states):  # the prompt filled the model's window
        return [states.sum(0)] * 3
    return [states.mean(0), states[-1], states.amax(0)]
