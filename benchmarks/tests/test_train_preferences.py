import math
import random

import polars as pl
import pytest
import torch

from benchmarks.checker.rows import BRIEF
from tools.train_preferences import Lesson, lessons_of, loss_of


def test_a_lesson_has_drafts_on_which_both_judges_agree_and_keeps_the_rare_kind():
    statements = [f"The {animal} is on the ladder." for animal in ("cat", "dog", "hen", "fox")]
    rows = [
        *(("ladder", sentence, "usable", "usable") for sentence in (*statements, "Is the ladder safe?")),
        ("ladder", "The ladder is a ladder.", "empty", "misused"),
        ("ladder", "A ladder is long.", "usable", "empty"),
        ("roof", "The roof leaks when it rains.", "usable", "usable"),
    ]
    drafts = pl.DataFrame(rows, schema=["word", "sentence", "label", "second_label"], orient="row")
    drafts = drafts.with_columns(pl.lit(None, pl.String).alias(name) for name in BRIEF[1:])
    for seed in range(5):
        [lesson] = lessons_of(drafts, random.Random(seed))
        assert lesson.rejected == ["The ladder is a ladder."]
        assert len(lesson.passed) == 3
        assert set(lesson.passed) - set(statements) == {"Is the ladder safe?"}


def test_the_loss_is_that_of_each_pair_and_of_the_passed_drafts_by_kind():
    lesson = Lesson({}, ["The ladder is safe.", "Is the ladder safe?"], ["The ladder is a ladder."])
    loss, right = loss_of(torch.tensor([-0.5, -1.25, -1.0]), [lesson])
    pairs = (math.log(1 + math.exp(-2)) + math.log(1 + math.exp(1))) / 2
    assert loss.item() == pytest.approx(pairs + (0.5 + 2.5 * 1.25) / 2)
    assert right == 0.5
