from dataclasses import replace
from math import inf

import numpy as np
import pytest

from speakeasy_batch.bank.assessment import Assessment
from speakeasy_batch.quality.candidate import Candidate
from speakeasy_batch.quality.selection import select
from speakeasy_batch.words.entry import Entry


def candidate(sentence, quality, degrees):
    vector = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], dtype=np.float32)
    return Candidate(Entry("ladder"), Assessment(sentence, quality=quality), vector=vector)


BEST = candidate("Daniel climbed a ladder to fix the roof.", 0.9, 0)
RENAMED = candidate("Then Peter climbed a ladder to fix the roof.", 0.89, 180)
SAME_OPENING = candidate("Daniel climbed down, and his ladder fell over.", 0.88, 120)
ALIKE = candidate("We need a ladder for this high window.", 0.8, 30)  # cosine 0.87, which costs it 0.27
UNLIKE = candidate("Firefighters raised their ladder toward the smoke.", 0.7, 270)
POOL = [UNLIKE, ALIKE, SAME_OPENING, RENAMED, BEST]


def test_the_best_that_differ_are_chosen_and_the_rest_have_reasons():
    chosen, passed_over = select(POOL, [], 2, distinct=True, opening_cost=inf)
    assert chosen == [BEST, UNLIKE]
    assert passed_over == {RENAMED: "near_duplicate", SAME_OPENING: "same_opening", ALIKE: "outranked"}


def test_new_sentences_differ_from_those_already_kept():
    chosen, _ = select([RENAMED, UNLIKE], [BEST], 2, distinct=True, opening_cost=inf)
    assert chosen == [UNLIKE]


def test_with_no_quality_the_first_drawn_are_kept():
    pool = [Candidate(Entry("cat"), Assessment(sentence)) for sentence in ("A cat.", "A cat sat.", "My cat.")]
    assert select(pool, [], 2, distinct=False, opening_cost=0)[0] == pool[:2]


def test_a_sentence_of_another_kind_beats_a_slightly_better_one_of_the_same():
    past = candidate("The painter leaned his ladder against our wall.", 0.85, 90)
    question = candidate("Could you hold the ladder while I climb up?", 0.8, 180)
    assert select([BEST, past, question], [], 2, distinct=True, opening_cost=inf)[0] == [BEST, question]


@pytest.mark.parametrize(("log_prob", "wins"), [(-0.7, True), (-0.9, False)])
def test_a_draft_that_its_writer_found_likelier_makes_up_for_some_quality(log_prob, wins):
    unlikely, likely = replace(BEST, log_prob=-1.2), replace(UNLIKE, log_prob=log_prob)  # 0.2 apart in quality
    assert select([unlikely, likely], [], 1, distinct=True, opening_cost=inf)[0] == [likely if wins else unlikely]
    assert select([likely, unlikely], [], 2, distinct=True, opening_cost=inf)[0] == [unlikely, likely]


def test_a_new_word_costs_a_sentence_its_place_unless_the_others_are_far_worse():
    hard, plain, poor = (replace(each) for each in (BEST, UNLIKE, candidate("Ladders are a ladder.", 0.1, 90)))
    hard.new_words = 1
    assert select([hard, plain, poor], [], 2, distinct=True, opening_cost=inf)[0] == [plain, hard]


def test_a_repeated_opening_beats_only_a_much_weaker_sentence():
    close, weak = (candidate("Could you hold the ladder for me?", quality, 240) for quality in (0.8, 0.5))
    assert select([BEST, SAME_OPENING, close], [], 2, distinct=True, opening_cost=0.15) == (
        [BEST, close],
        {SAME_OPENING: "same_opening"},
    )
    assert select([BEST, SAME_OPENING, weak], [], 2, distinct=True, opening_cost=0.15)[0] == [BEST, SAME_OPENING]
