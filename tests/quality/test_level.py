import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from speakeasy_batch.quality.level import level_name, sentence_level, word_level


def test_words_have_their_lemmas_level():
    assert [word_level(word) for word in ("dog", "Dogs", "ran", "children", "won’t", "she's", "o'clock")] == [1] * 7
    assert word_level("house") < word_level("achieve") < word_level("ubiquitous")
    assert word_level("qwzzk") == word_level("dog-qwzzk") == 6


def test_sentences_come_out_in_a_teachers_order():
    levels = [
        sentence_level(sentence, ())
        for sentence in (
            "My dog is big.",
            "We were late because the train stopped outside the station.",
            "The committee rejected the proposal, although several members considered it reasonable.",
            "Epistemological scepticism permeates his idiosyncratic, notoriously abstruse treatises on jurisprudence.",
        )
    ]
    assert levels == sorted(levels)
    assert level_name(levels[0]) == "A1"
    assert level_name(levels[-1]) in ("C1", "C2")


def test_names_and_the_entry_are_not_hard():
    assert sentence_level("Xiomara met Przemek in Ouagadougou.", ()) == sentence_level("Tom met Mary in Paris.", ())
    hard = "My dog is obstreperous."
    assert sentence_level(hard, ((10, 22),)) == sentence_level("My dog is big.", ((10, 13),)) < sentence_level(hard, ())


@pytest.mark.parametrize(("level", "name"), [(0, "A1"), (1.49, "A1"), (1.5, "A2"), (2.5, "B1"), (5.6, "C2"), (9, "C2")])
def test_level_names(level, name):
    assert level_name(level) == name


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("aIÉ9 '’-.ßn't中")))
def test_any_text_has_a_level(text):
    assert 1 <= sentence_level(text, ()) <= 6
