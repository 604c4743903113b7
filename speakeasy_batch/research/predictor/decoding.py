"""From a model's scores to words: the best ten, of one part of speech, or of two models mixed."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from speakeasy_batch.models.predictor.model import Predictor

GUESSES = 10
TEMPERATURE = 0.02
_ROWS = 256  # a row of scores is as long as the word table

Scorer = Callable[[slice], Tensor]  # for some of the places asked about, [places, words]; more is likelier


def scorer(predictor: Predictor, states: Tensor) -> Scorer:
    return lambda places: predictor.scores(states[places])


def interpolated(
    categorical: Scorer, continuous: Scorer, weight: float | Tensor, temperature: float = TEMPERATURE
) -> Scorer:
    """`weight` of the categorical model's probabilities, and the rest from a softmax over the other's cosines.

    The weight is one for all places, or [places].
    """

    def mixed(places: slice) -> Tensor:
        own = weight[places, None] if isinstance(weight, Tensor) else torch.tensor(weight)
        return torch.lerp((continuous(places) / temperature).softmax(-1), categorical(places).exp(), own)

    return mixed


def filtered(scores: Scorer, allowed: Tensor, tags: Tensor) -> Scorer:
    """Only words that can have each place's tag. `allowed` is [tags, words], and `tags` holds rows of it."""
    return lambda places: scores(places).masked_fill(~allowed[tags[places]], -torch.inf)


def best_words(scores: Scorer, places: int, words: Sequence[str]) -> list[list[str]]:
    """For each place its ten likeliest words, best first, or as many as are possible there. The search is exact."""
    guesses: list[list[str]] = []
    for start in range(0, places, _ROWS):
        best = scores(slice(start, start + _ROWS)).topk(min(GUESSES, len(words)))
        rows = best.indices.masked_fill(best.values == -torch.inf, -1).tolist()
        guesses += ([words[row] for row in own if row >= 0] for own in rows)
    return guesses


def frequency_baseline(words: Sequence[str], counts: Tensor, places: int) -> list[list[str]]:
    """Always the ten commonest words."""
    return [[words[row] for row in counts.argsort(descending=True, stable=True)[:GUESSES].tolist()]] * places


def unigram_baseline(words: Sequence[str], counts: Tensor, places: int, seed: int = 0) -> list[list[str]]:
    """Ten words, each drawn by its frequency."""
    draws = torch.Generator().manual_seed(seed)
    rows = counts.double().multinomial(places * GUESSES, replacement=True, generator=draws).view(places, GUESSES)
    return [[words[row] for row in own] for own in rows.tolist()]
