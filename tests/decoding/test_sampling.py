"""Sampling against transformers' warpers, and K2T against values worked by hand."""

import pytest
import torch
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper, TypicalLogitsWarper

from speakeasy_batch.decoding import k2t
from speakeasy_batch.decoding.sampling import DRAWS, Sampling, atypicality, sample, typical_set


@pytest.mark.parametrize("mass", [0.05, 0.5, 0.9])
def test_the_typical_set_is_the_warpers(mass):
    torch.manual_seed(0)
    scores = torch.randn(200, 300) * torch.rand(200, 1) * 6
    probabilities = scores.softmax(-1)
    ours = typical_set(probabilities, atypicality(scores, probabilities), mass)
    assert torch.equal(ours, TypicalLogitsWarper(mass)(None, scores).isfinite())


@pytest.mark.parametrize(
    ("options", "warpers"),
    [
        (Sampling(), []),
        (Sampling(typical_p=0.5), [TypicalLogitsWarper(0.5)]),
        (Sampling(typical_p=0.1), [TypicalLogitsWarper(0.1)]),  # most rows run out of tries, and sort
        (Sampling(0.7, 0.9), [TemperatureLogitsWarper(0.7), TypicalLogitsWarper(0.9)]),
        (
            Sampling(0.8, top_k=9, top_p=0.75),
            [TemperatureLogitsWarper(0.8), TopKLogitsWarper(9), TopPLogitsWarper(0.75)],
        ),
        (Sampling(typical_p=0.6, top_p=0.8), [TopPLogitsWarper(0.8), TypicalLogitsWarper(0.6)]),
    ],
)
def test_draws_follow_the_warped_distribution(options, warpers):
    torch.manual_seed(2)
    scores = warped = torch.randn(1, 30) * 1.3
    for warper in warpers:
        warped = warper(None, warped)
    wanted = warped.softmax(-1)[0]
    shares = sample(scores.expand(6000, -1), torch.rand(6000, DRAWS), options).bincount(minlength=30) / 6000
    assert shares[wanted == 0].sum() == 0
    assert (shares - wanted).abs().max() < 0.02


def test_k2t_by_hand():
    tokens = torch.tensor([[1.0, 0.0], [0.6, 0.8], [-1.0, 0.0], [0.0, 0.0]])
    strength = k2t.strength(12, initial=0.8, growth=0.25, max_tokens=30)
    assert strength == pytest.approx(0.884137)  # 0.8 * e ** 0.1
    similarity = k2t.similarities(torch.tensor([[2.0, 0.0]]), tokens)
    shifted = k2t.shift(torch.tensor([[-3.0, -2.0, -1.0, -4.0]]), similarity, torch.tensor([strength]))
    assert shifted[0].tolist() == pytest.approx([-2.115863, -1.469518, -1.0, -4.0])


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ([], ([7], False)),  # the capital, only at the start
        ([7], ([8], True)),
        ([50], ([1], False)),
        ([50, 1], ([2], True)),
        ([50, 1, 2], ([3], True)),
        ([50, 1, 2, 60], ([3], False)),  # an object, then the particle
        ([50, 1, 60], ([1], False)),
    ],
)
def test_the_next_token_of_a_word_in_pieces(written, wanted):
    routes = (k2t.Route((1, 2, 3), particle=2), k2t.Route((7, 8), opens_sentence=True))
    assert k2t.Keyword(torch.zeros(2), routes, bool).next_tokens(written) == wanted
