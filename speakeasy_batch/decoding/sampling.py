"""Choosing a token: temperature, top-k, top-p and locally typical sampling (Meister et al., 2023), in that order."""

from dataclasses import dataclass

import torch
from torch import Tensor

DRAWS = 8  # uniform numbers that one choice may use
EXCLUDED = -1e4  # a score with no chance; finite, so that entropies need no care


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1.0
    typical_p: float = 1.0
    top_k: int = 0
    top_p: float = 1.0


def sample(scores: Tensor, uniforms: Tensor, options: Sampling) -> Tensor:
    """A token for each row of scores, [rows, vocabulary]. All chance comes from `uniforms`, [rows, DRAWS]."""
    if options.temperature != 1:
        scores = scores / options.temperature
    tokens = None
    if options.top_k or options.top_p < 1:
        scores, tokens = scores.topk(min(options.top_k or scores.shape[1], scores.shape[1]))
        probabilities = scores.softmax(-1)
        scores = scores.masked_fill(probabilities.cumsum(-1) - probabilities >= options.top_p, -torch.inf)
    probabilities = scores.softmax(-1)
    if options.typical_p >= 1:
        chosen = _draw(probabilities.cumsum(-1), uniforms[:, 0])
    elif scores.is_cuda:
        chosen = _draw_by_sorting(probabilities, atypicality(scores, probabilities), uniforms[:, 0], options.typical_p)
    else:
        chosen = _draw_by_rejection(probabilities, atypicality(scores, probabilities), uniforms, options.typical_p)
    return chosen if tokens is None else tokens.gather(1, chosen[:, None])[:, 0]


def atypicality(scores: Tensor, probabilities: Tensor) -> Tensor:
    """How far each token's surprisal is from the entropy. The softmax's normaliser is in both, and cancels."""
    return (scores - (probabilities * scores).nansum(-1, keepdim=True)).abs_()


def typical_set(probabilities: Tensor, distances: Tensor, mass: float) -> Tensor:
    """Which tokens are among the most typical that together reach `mass`."""
    ordered, order = distances.sort(-1)
    last = (probabilities.gather(1, order).cumsum(-1) < mass).sum(-1, keepdim=True).clamp_max(order.shape[1] - 1)
    return distances <= ordered.gather(1, last)


def _draw_by_sorting(probabilities: Tensor, distances: Tensor, uniforms: Tensor, mass: float) -> Tensor:
    return _draw((probabilities * typical_set(probabilities, distances, mass)).cumsum(-1), uniforms)


def _draw_by_rejection(probabilities: Tensor, distances: Tensor, uniforms: Tensor, mass: float) -> Tensor:
    """The same distribution with no sort, which on a CPU costs as much as GPT-2's forward pass.

    Draw from all tokens, and accept one when those more typical than it fall short of `mass`.
    """
    proposals = _draw(probabilities.cumsum(-1), uniforms[:, :-1])
    limits = distances.gather(1, proposals)
    chosen = []
    for row, (tokens, own, own_distances) in enumerate(zip(proposals.tolist(), probabilities, distances, strict=True)):
        for token, limit in zip(tokens, limits[row], strict=True):
            if own @ (limit - own_distances).sign_().clamp_min_(0) < mass:
                chosen.append(token)
                break
        else:
            chosen.append(int(_draw_by_sorting(own[None], own_distances[None], uniforms[row, -1:], mass)))
    return torch.tensor(chosen)


def _draw(cumulative: Tensor, uniforms: Tensor) -> Tensor:
    """Inverse transform sampling, for one uniform number a row or several."""
    targets = (1 - uniforms.reshape(len(cumulative), -1)) * cumulative[:, -1:]  # above zero, so never a masked token
    return torch.searchsorted(cumulative, targets).view(uniforms.shape)
