"""Keyword2Text (Pascual et al., 2021), as in equations 2.13 and 2.14 of the SpeakEasy thesis."""

import math

import torch
from torch import Tensor
from torch.nn.functional import normalize

from speakeasy_batch.models.linears import LazyWeights, activation_type

# A sentence whose word came under a larger lambda is marked `forced`. Redraws push up to it, not past it.
LAMBDA_CAP = 12.0


def strength(step: int, initial: float, growth: float, max_tokens: int) -> float:
    """Lambda at a step. The thesis makes it infinite at `max_tokens`, which is left to the guarantee."""
    return initial * math.exp(growth * step / max_tokens)


class Similarity:
    """Clipped cosines of words with every token, in the model's precision, since it is as much work as its logits."""

    def __init__(self, token_vectors: LazyWeights, precision: str, device: torch.device) -> None:
        """Token vectors have length one, or zero where a token has none."""
        self._product = token_vectors.linear(precision, device)
        self._device, self._dtype = device, activation_type(precision)

    def __call__(self, word_vectors: Tensor) -> Tensor:
        """[words, vocabulary], in float32."""
        return self._product(normalize(word_vectors, dim=-1).to(self._device, self._dtype)).float().clamp_min_(0)


def shift(scores: Tensor, similarity: Tensor, lambdas: Tensor) -> Tensor:
    return torch.addcmul(scores, similarity, lambdas[:, None])
