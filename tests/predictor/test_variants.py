"""The arithmetic of the thesis's other models and probes, against values worked by hand."""

import math

import pytest
import torch

from speakeasy_batch.models.predictor.model import Predictor
from speakeasy_batch.models.predictor.table import WordTable
from speakeasy_batch.models.predictor.text import MARKS
from speakeasy_batch.research.predictor import decoding, flat, gate, glove, paraphrase, subwords


def test_recent_words_are_the_last_five_once_each_without_marks_or_the_target():
    recent = flat.recent_words(torch.tensor([[-9, 7, 1, 2, 1, -3, 4, 2]]))[0]
    assert [sorted(own[own >= 0].tolist()) for own in recent] == [[], [7], [1, 7], [2, 7], [1, 2, 7], [1, 2, 7], [1, 4]]


def test_unlikelihood_adds_the_cost_of_each_recent_word():
    log_probs = torch.tensor([[0.5, 0.3, 0.2], [0.6, 0.1, 0.3]]).log()
    loss = flat.unlikelihood_loss(log_probs, torch.tensor([0, 1]), torch.tensor([[1, 2], [-1, -1]]))
    assert loss.item() == pytest.approx(-(math.log(0.5 * 0.7 * 0.8) + math.log(0.1)) / 2)


def test_cooccurrences_fall_with_distance_and_end_with_the_sentence():
    counts = glove.cooccurrences([[0, 1, 2, 3], [1, 0]], words=4, window=2).to_dense()
    assert counts.tolist() == [[0, 2, 0.5, 0], [2, 0, 1, 0.5], [0.5, 1, 0, 1], [0, 0.5, 1, 0]]


def test_glove_weighs_a_pair_by_its_count_up_to_ten():
    words, contexts = torch.tensor([[1.0, 2, 0.5], [0, 1, 0]]), torch.tensor([[3.0, -1, 0.25], [1, 2, 1]])
    by_hand = (0.125 * (1.75 - math.log(0.625)) ** 2 + (3 - math.log(40)) ** 2) / 2  # (0.625 / 10) ** 0.75 is 1/8
    assert glove.glove_loss(words, contexts, torch.tensor([0.625, 40])).item() == pytest.approx(by_hand)


def test_the_gate_is_taught_the_model_that_alone_is_right_and_otherwise_a_coin():
    categorical, continuous = (torch.tensor(firsts).repeat(500) for firsts in ([1, 0, 1, 0], [0, 1, 1, 2]))
    wanted = gate.labels(categorical, continuous, torch.ones(2000), torch.Generator().manual_seed(0)).view(500, 4)
    assert wanted.mean(0).tolist() == [1, 0, pytest.approx(0.5, abs=0.07), pytest.approx(0.5, abs=0.07)]


def test_each_place_may_have_its_own_weight():
    softmax, cosines = torch.tensor([[0.8, 0.2]] * 3).log(), torch.tensor([[0.0, math.log(3)]] * 3)  # 1/4 and 3/4
    mixed = decoding.interpolated(softmax.__getitem__, cosines.__getitem__, torch.tensor([0, 1, 0.2]), temperature=1)
    assert torch.allclose(mixed(slice(1, 3)), torch.tensor([[0.8, 0.2], [0.36, 0.64]]))


class Bigrams:
    """A state is the last piece. Each line ranks what follows one piece, best first."""

    def __init__(self):
        self.pieces = ["the", "walk", "cat", "##ed", "##s"]
        ranked = [
            "##s walk cat the ##ed",
            "##ed ##s the cat walk",
            "the walk ##s cat ##ed",
            *["the cat walk ##s ##ed"] * 2,
        ]
        self.table = -torch.tensor([[float(line.split().index(piece)) for piece in self.pieces] for line in ranked])

    def scores(self, states):
        return self.table[states]

    def advance(self, states, pieces):
        return pieces


def test_a_first_guess_opens_a_word_and_goes_on_while_the_model_does():
    assert subwords.first_words(Bigrams(), torch.tensor([0, 2])) == ["walked", "thes"]


@pytest.mark.parametrize(
    ("guesses", "found"), [(1, "walked walk"), (2, "walked walk walks cat"), (3, "walked walk walks cat cats the")]
)
def test_a_target_is_reached_if_each_of_its_pieces_is_among_the_guesses(guesses, found):
    targets = ["walked", "walk", "walks", "cat", "cats", "the", "s", "walking"]
    places = subwords.reached(Bigrams(), torch.zeros(len(targets), dtype=torch.long), targets, guesses)
    assert [targets[place] for place in sorted(places)] == found.split()


def test_a_step_at_a_time_gives_the_scores_of_a_whole_pass():
    torch.manual_seed(0)
    pieces = Bigrams().pieces
    table = WordTable(pieces, torch.ones(5), torch.randn(5 + len(MARKS), 6))
    predictor = Predictor(table, flat.FlatSoftmax(6, 5, hidden=8))
    numbered = {piece: number for number, piece in enumerate(pieces)}
    texts, starts = subwords.in_pieces([["the", "cats", ",", "walked"], ["cat"]], numbered)
    assert (texts, starts) == ([["the", "cat", "##s", ",", "walk", "##ed"], ["cat"]], [[0, 1, 4], [0]])
    model, whole = subwords.Stepper(predictor), predictor.scores(predictor.states_before_words(texts))
    assert torch.allclose(model.scores(model.states_before(texts, starts)), whole[[0, 1, 3, 5]], atol=1e-5)


def test_bert_score_matches_each_token_with_its_nearest():
    ends = [0.0, 0, 1]
    first, second = torch.tensor([ends, [2, 0, 0], [0, 1, 0], ends]), torch.tensor([ends, [3, 4, 0], ends])
    assert paraphrase.bert_score(first, second) == pytest.approx(2 * 0.7 * 0.8 / 1.5)  # (0.6 + 0.8) / 2, and 0.8


def test_a_probe_has_a_word_its_hypernym_and_a_sibling_of_that(tmp_path):
    senses = {"animal": "1", "dog": "2 9", "cat": "3", "poodle": "4", "puppy": "5", "okapi": "6"}
    index = [f"{word} n {len(own.split())} 1 @ 1 0 {own}" for word, own in senses.items()]
    (tmp_path / "index.noun").write_text("\n".join(["  A licence.", *index]))
    parents = {2: 1, 3: 1, 4: 2, 5: 2, 6: 1, 9: 3}
    (tmp_path / "data.noun").write_text(
        "\n".join(f"{own} 05 n 01 x 0 001 @ {up} n 0000 | ." for own, up in parents.items())
    )
    sentences = [
        "We saw the poodle there .",
        "We saw our puppy there .",
        "We saw a puppy here .",
        "We saw the dog too .",
    ]
    tagged = [list(zip(text.split(), "pp vb at nn rb .".split(), strict=True)) for text in sentences]
    assert paraphrase.draw_probes(tagged, paraphrase.Nouns(tmp_path), {"animal", "dog", "cat", "puppy"}) == {
        "rare": [("We saw the poodle there .", "We saw the dog there .", "We saw the cat there .")],
        "common": [("We saw our puppy there .", "We saw our dog there .", "We saw our cat there .")],
    }
