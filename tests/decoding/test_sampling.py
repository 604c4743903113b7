"""Sampling against transformers' warpers, and K2T against values worked by hand."""

import pytest
import torch
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper, TypicalLogitsWarper

from speakeasy_batch.decoding import k2t
from speakeasy_batch.decoding.keywords import NO_TOKEN, Keyword, Progress, Route
from speakeasy_batch.decoding.sampling import DRAWS, EXCLUDED, Sampling, atypicality, sample, typical_set
from speakeasy_batch.models.linears import LazyWeights
from speakeasy_batch.models.prepared import Prepared

LENGTHENS = 99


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
    vectors = LazyWeights(Prepared(), "tokens", lambda: (tokens, None))
    similarity = k2t.Similarity(vectors, "float32", torch.device("cpu"))(torch.tensor([[2.0, 0.0]]))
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
    progress = follow(written)
    tokens, begun = progress.next_tokens(torch.tensor([not written]))
    assert ([token for token in tokens[0].tolist() if token != NO_TOKEN], bool(begun)) == wanted


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ([50, 1, 2], 0),
        ([50, 1, 2, 3], 1),
        ([7, 8, 50, 60], 3),
        ([7, 8, LENGTHENS], 0),
        ([7, 8, 50, LENGTHENS], 3),
        ([1, 1, 2, 60, 61, 3], 1),
        ([1, 2, *[60] * 6, 3], 0),  # too long for an object
    ],
)
def test_for_how_long_a_word_has_been_out(written, seen):
    assert follow(written).seen.tolist() == [seen]


def follow(written):
    routes = (Route((1, 2, 3), particle=2), Route((7, 8), opens_sentence=True))
    progress = Progress([Keyword(torch.zeros(2), routes * 2), Keyword(torch.zeros(2), routes)], torch.tensor([1]))
    for token in written:
        progress.observe(torch.tensor([token]), torch.tensor([token == LENGTHENS]))
    return progress


@pytest.mark.parametrize("size", [5, 64, 200])
def test_a_draw_is_the_inverse_of_the_running_sum(size):
    torch.manual_seed(size)
    scores, uniforms = torch.randn(500, size) * 3, torch.rand(500, DRAWS)
    scores[:, ::2] = EXCLUDED
    uniforms[:2, 0] = torch.tensor([0, 1 - 2**-24])
    drawn = sample(scores, uniforms, Sampling())
    assert (drawn % 2 == 1).all()
    wanted = (scores.double().softmax(-1).cumsum(-1) < 1 - uniforms[:, :1]).sum(-1)
    assert torch.equal(drawn[2:], wanted[2:])


@pytest.mark.parametrize("fault", [torch.nan, torch.inf])
@pytest.mark.parametrize("options", [Sampling(), Sampling(typical_p=0.5), Sampling(top_k=9, top_p=0.75)], ids=str)
def test_a_row_with_no_proper_score_gets_no_token_and_spoils_no_other(options, fault):
    torch.manual_seed(0)
    scores, uniforms = torch.randn(3, 200), torch.rand(3, DRAWS)
    first, _, last = sample(scores, uniforms, options).tolist()
    scores[1, 77] = fault
    assert sample(scores, uniforms, options).tolist() == [first, NO_TOKEN, last]
