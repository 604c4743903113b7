"""Keyword2Text (Pascual et al., 2021), as in equations 2.13 and 2.14 of the SpeakEasy thesis."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import normalize

# A sentence whose word came under a larger lambda is marked `forced`. Redraws push up to it, not past it.
LAMBDA_CAP = 12.0
MAX_OBJECT_TOKENS = 5


def strength(step: int, initial: float, growth: float, max_tokens: int) -> float:
    """Lambda at a step. The thesis makes it infinite at `max_tokens`, where a sentence is cut off anyway."""
    return initial * math.exp(growth * step / max_tokens)


def similarities(word_vectors: Tensor, token_vectors: Tensor) -> Tensor:
    """Clipped cosines, [words, vocabulary]. Token vectors have length one, or zero where a token has none."""
    return (normalize(word_vectors, dim=-1) @ token_vectors.T).clamp_min_(0)


def shift(scores: Tensor, similarity: Tensor, lambdas: Tensor) -> Tensor:
    return torch.addcmul(scores, similarity, lambdas[:, None])


@dataclass(frozen=True)
class Route:
    """The tokens of one way to write the keyword."""

    tokens: tuple[int, ...]
    opens_sentence: bool = False
    particle: int = 0  # where the part starts that may follow an object, as in "pick it up"; 0 for none


@dataclass(frozen=True)
class Keyword:
    """A word may take several tokens, so whichever would start it or go on with it counts as the word: cosine 1."""

    vector: Tensor
    routes: tuple[Route, ...]
    is_in: Callable[[str], bool]

    def next_tokens(self, written: Sequence[int]) -> tuple[list[int], bool]:
        """The tokens that bring the word nearer, and whether they go on with one that is begun."""
        end = tuple(written)
        going_on = [
            route.tokens[count]
            for route in self.routes
            for count in range(1, len(route.tokens))
            if end[-count:] == route.tokens[:count]
        ]
        if going_on:
            return going_on, True
        particles = [
            route.tokens[route.particle]
            for route in self.routes
            if route.particle
            for gap in range(1, MAX_OBJECT_TOKENS + 1)
            if end[-gap - route.particle : -gap] == route.tokens[: route.particle]
        ]
        return particles or [route.tokens[0] for route in self.routes if route.opens_sentence != bool(end)], False
