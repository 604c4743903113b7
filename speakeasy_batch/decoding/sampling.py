"""Choosing a token: temperature, top-k, top-p and locally typical sampling (Meister et al., 2023), in that order."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from speakeasy_batch.decoding.keywords import NO_TOKEN

DRAWS = 12  # uniform numbers that one choice may use
EXCLUDED = -1e4  # a score with no chance; finite, so that entropies need no care
_BLOCK = 64


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1.0
    typical_p: float = 1.0
    top_k: int = 0
    top_p: float = 1.0


def sample(scores: Tensor, uniforms: Tensor, options: Sampling) -> Tensor:
    """A token for each row of scores, [rows, vocabulary]. All chance comes from `uniforms`, [rows, DRAWS].

    A row with a score that is NaN or has overflowed gets NO_TOKEN.
    """
    if options.temperature != 1:
        scores = scores / options.temperature
    tokens = None
    if options.top_k or options.top_p < 1:
        scores, tokens = scores.topk(min(options.top_k or scores.shape[1], scores.shape[1]))
        probabilities = scores.softmax(-1)
        scores = scores.masked_fill(probabilities.cumsum(-1) - probabilities >= options.top_p, EXCLUDED)
    probabilities = scores.softmax(-1)
    if options.typical_p >= 1:
        chosen = _draw(probabilities, uniforms[:, 0])
    elif not scores.is_cpu:
        chosen = _draw_by_sorting(probabilities, atypicality(scores, probabilities), uniforms[:, 0], options.typical_p)
    else:
        chosen = _draw_by_rejection(probabilities, scores, uniforms, options.typical_p)
    if tokens is None:
        return chosen
    return tokens.gather(1, chosen.clamp_min(0)[:, None])[:, 0].where(chosen != NO_TOKEN, NO_TOKEN)


def atypicality(scores: Tensor, probabilities: Tensor) -> Tensor:
    """How far each token's surprisal is from the entropy. The softmax's normaliser is in both, and cancels."""
    return (scores - (probabilities * scores).sum(-1, keepdim=True)).abs_()


def typical_set(probabilities: Tensor, distances: Tensor, mass: float) -> Tensor:
    """Which tokens are among the most typical that together reach `mass`."""
    ordered, order = distances.sort(-1)
    last = (probabilities.gather(1, order).cumsum(-1) < mass).sum(-1, keepdim=True).clamp_max(order.shape[1] - 1)
    return distances <= ordered.gather(1, last)


def _draw_by_sorting(probabilities: Tensor, distances: Tensor, uniforms: Tensor, mass: float) -> Tensor:
    return _draw(probabilities * typical_set(probabilities, distances, mass), uniforms)


def _draw_by_rejection(probabilities: Tensor, scores: Tensor, uniforms: Tensor, mass: float) -> Tensor:
    """The same distribution with no sort, which on a CPU costs more than GPT-2's forward pass.

    Draw from all tokens, and accept one when those more typical than it fall short of `mass`.
    """
    proposals = _draw(probabilities, uniforms[:, :-1]).clamp_min_(0)  # a NaN is never accepted
    chosen = []
    for row, (tokens, their_scores) in enumerate(
        zip(proposals.tolist(), scores.gather(1, proposals).tolist(), strict=True)
    ):
        own, own_scores = probabilities[row], scores[row]
        centre, rejected = float(own @ own_scores), math.inf
        for token, score in zip(tokens, their_scores, strict=True):
            if (distance := abs(score - centre)) < rejected:
                # Hardtanh's gradient is the quickest kernel that keeps one tensor where another lies between bounds.
                nearer = torch.ops.aten.hardtanh_backward.default(own, own_scores, *sorted([score, 2 * centre - score]))
                if float(nearer.sum()) < mass:
                    chosen.append(token)
                    break
                rejected = distance
        else:
            distances = (own_scores - centre).abs_()
            chosen.append(int(_draw_by_sorting(own[None], distances[None], uniforms[row, -1:], mass)))
    return torch.tensor(chosen)


def _draw(weights: Tensor, uniforms: Tensor) -> Tensor:
    """Inverse transform sampling, for one uniform number a row or several.

    A block of tokens is drawn first and then one of them, since a running sum over them all is slow.
    """
    rows, size = weights.shape
    whole = size - size % _BLOCK
    blocks = weights[:, :whole].unflatten(1, (whole // _BLOCK, _BLOCK)).sum(2)
    ends = pad(torch.cat([blocks, weights[:, whole:].sum(1, keepdim=True)], 1).cumsum(1), (1, 0))
    targets = (1 - uniforms.reshape(rows, -1)) * ends[:, -1:]  # above zero, so never a masked token
    block = (torch.searchsorted(ends, targets) - 1).clamp_(0, ends.shape[1] - 2)  # a NaN may sort anywhere
    start, end = ends.gather(1, block), ends.gather(1, block + 1)
    tokens = block[..., None] * _BLOCK + torch.arange(_BLOCK, device=weights.device)
    within = (weights.gather(1, tokens.flatten(1).clamp_max(size - 1)).view_as(tokens) * (tokens < size)).cumsum(2)
    place = torch.searchsorted(within, ((targets - start) / (end - start))[..., None] * within[..., -1:])
    return (block * _BLOCK + place[..., 0]).where(targets > 0, NO_TOKEN).view(uniforms.shape)
