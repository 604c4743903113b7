"""The whole command with the real models, through to Anki's importer."""

import functools
import json

import polars as pl
import pytest
import torch
from transformers import pipeline

from speakeasy_batch import activity, add_distractors, export_bank, read_bank
from speakeasy_batch.distractors.candidates import Candidate, Pool, general_words
from speakeasy_batch.distractors.chooser import Chooser
from speakeasy_batch.distractors.closeness import WEIGHTS
from speakeasy_batch.distractors.gaps import read_gap
from speakeasy_batch.distractors.government import Government
from speakeasy_batch.distractors.lexicon import Word, shipped_lexicon
from speakeasy_batch.distractors.rereading import reread
from speakeasy_batch.models.hub import model_folder
from speakeasy_batch.models.likelihood import read
from speakeasy_batch.models.predictor.model import Predictor
from speakeasy_batch.models.sources import CRITIC, resolve_model
from speakeasy_batch.stages.distractors.recipe import SOURCES
from speakeasy_batch.words.entry import Entry
from testbed.anki_collection import AnkiCollection
from testbed.banks import build_bank, write_rows
from testbed.command_line import speakeasy
from testbed.scripted_options import marked_blank

ROWS = [
    ("umbrella", "noun", "A2", "Take an umbrella, because it is raining."),
    ("knife", "noun", "A2", "He cut the bread with a knife."),
    ("boil", "verb", "A2", "She boiled the water to make tea."),
    ("thirsty", "adjective", "A2", "Thirsty runners drank all the water."),
    ("London", "noun", "A1", "We flew to London on Friday."),
]


@functools.cache
def _shared_chooser():
    return Chooser(None, predictor=Predictor.load(), with_critic=True)


@pytest.fixture
def chooser(real_scorers):
    return _shared_chooser()


def bank_of(folder, rows):
    listing = write_rows(
        folder / "list.csv", [{"word": word, "pos": pos, "level": level} for word, pos, level, _ in rows]
    )
    return build_bank(folder / "bank", listing, sentences={row[0]: [row[3]] for row in rows}, n=1)


def options_by_word(bank):
    return dict(read_bank(bank).drop_nulls("options").select("word", "options").collect().iter_rows())


def test_a_bank_gets_options_that_anki_shows(tmp_path, real_scorers):
    bank = bank_of(tmp_path, ROWS)
    printed = speakeasy("distractors", bank)
    assert "4 of 5 sentences have options" in printed.out and "name: 1" in printed.out
    options = options_by_word(bank)
    assert all(len({word, *own}) == 4 for word, own in options.items())
    assert all(option[0] in "aeiouh" for option in options["umbrella"])
    assert all(option.istitle() for option in options["thirsty"])

    export_bank(bank, tmp_path / "quiz.apkg", cards="choice", where="word = 'knife'")
    with AnkiCollection(tmp_path / "anki") as anki:
        anki.import_file(tmp_path / "quiz.apkg")
        (card,) = anki.cards()
        assert all(choice in card.question() for choice in ["knife", *options["knife"]])


def test_a_list_gives_only_its_own_words_and_a_quick_source_loads_no_critic(tmp_path, monkeypatch):
    monkeypatch.delattr("speakeasy_batch.distractors.closest.Closest")
    others = [(word, "noun", "A2", f"Look at the {word}.") for word in ("cloud", "song", "holiday", "lesson", "cousin")]
    bank = bank_of(tmp_path, [ROWS[1], *others])
    add_distractors(bank, from_list=True, source="mix")
    assert set(options_by_word(bank)["knife"]) < {row[0] for row in others}
    assert read_bank(bank).filter(pl.col("word") == "knife").collect()["options"].list.len().item() == 3


def test_words_that_would_be_right_too_are_rejected():
    blank = marked_blank("I had a bowl of [soup] for lunch.", "soup", "NOUN", "A1")
    right, wrong = ["rice", "fruit"], ["music", "weather"]
    chooser = Chooser([Entry(word, "NOUN", "A1") for word in right + wrong])
    assert sorted(chooser.choose([blank], 2, "masked")[0]) == sorted(wrong)
    assert chooser.choose([blank], 3, "masked") == ["open_context"]


def test_a_shard_advances_with_each_sentence(monkeypatch):
    blank, shares = marked_blank("I had a bowl of [soup] for lunch.", "soup", "NOUN", "A1"), []
    monkeypatch.setattr(Chooser, "_pick", lambda *_: shares.append(activity.report().share) or [])
    activity.begin_shard()
    Chooser([Entry("music", "NOUN", "A1")]).choose([blank] * 4, 1, "masked")
    activity.end_shard()
    assert sorted(set(shares)) == [0, 0.25, 0.5, 0.75]


def test_the_critic_lets_close_words_through_and_stops_right_ones(real_scorers):
    blank = marked_blank("We sat on the [sofa] and watched a film.", "sofa", "NOUN", "A2")
    right, close, far = ["floor", "bed", "carpet"], ["curtain", "lamp"], ["opinion", "century"]
    chooser = Chooser([Entry(word, "NOUN", "A2") for word in right + close + far], with_critic=True)
    assert sorted(chooser.choose([blank], 2, "closest")[0]) == close
    assert chooser.choose([blank], 5, "closest") == ["open_context"]


@pytest.mark.parametrize(
    ("marked", "entry", "taking", "others"),
    [
        ("She is [interested] in old coins.", ("interested", "ADJ"), ["rich"], ["allergic", "nice", "angry"]),
        ("They [accused] my brother of stealing it.", ("accuse", "VERB"), ["suspected"], ["punished", "thanked"]),
        ("[Fond] of cats, she kept six.", ("fond", "ADJ"), ["afraid", "proud"], ["allergic", "keen"]),
    ],
)
def test_words_that_take_a_governed_preposition_go_first(chooser, marked, entry, taking, others):
    gap = read_gap(marked_blank(marked, *entry), entry[1], shipped_lexicon())
    candidates = [Candidate(form, Word(form, gap.pos)) for form in others + taking]
    government = Government(chooser._masked, gap)
    assert [each.form for each in government.leading(iter(candidates), len(taking))] == taking
    assert len(government.leading(iter(candidates), len(candidates))) == len(candidates)  # a lack is made up


def test_a_quick_source_heeds_a_governed_preposition(monkeypatch):
    monkeypatch.setattr("speakeasy_batch.distractors.chooser.MAX_RISK", 1)  # "keen" is nearly right
    blank = marked_blank("Small children are [dependent] on their parents.", "dependent", "ADJ", "B1")
    words = ["keen", "curly", "eager", "informal", "similar", "able", "aware"]
    chooser = Chooser([Entry(word, "ADJ", "B1") for word in words])
    assert chooser.choose([blank], 1, "random") == [["keen"]]


def test_the_critic_compares_whole_sentences(chooser):
    """A gap may open the sentence, be in two parts, or have nothing after it."""
    critic = chooser._closest._critic
    for marked, word, options in [
        ("[Dogs] bark at night.", "dog", ["wolves", "spoons"]),
        ("Please [pick] it [up]", "pick up", ["put down", "snow in"]),
    ]:
        blank = marked_blank(marked, word)
        found = reread(critic, blank, options)
        assert found.log_odds[0] > found.log_odds[1] and found.shift.isfinite().all()
    start, end = [critic.prompts.start_token], [critic.prompts.tokenizer.eos_token_id]
    texts = [(start, critic.prompts.encode(f" Example: Please {rest}") + end) for rest in ("pick it up", "put it down")]
    answer, option = (sum(read(critic.transformer, [text])[0].log_probs) for text in texts)
    assert found.log_odds[0].item() == pytest.approx(option - answer, abs=1)  # int8 rounds by the batch


def test_the_probe_was_fitted_to_this_critic():
    """If not, run `python -m benchmarks.fit_closeness --write`."""
    assert json.loads(WEIGHTS.read_text("utf-8"))["critic"] == resolve_model(CRITIC).fingerprint


def test_a_words_chance_is_the_one_that_transformers_gives(chooser):
    words = ["fork", "spoon", "song"]
    fill = pipeline("fill-mask", model_folder("FacebookAI/roberta-base"), device="cpu")
    theirs = fill("He cut the bread with a <mask>.", targets=[f" {word}" for word in words])
    wanted = {guess["token_str"].strip(): guess["score"] for guess in theirs}
    (ours,) = chooser.reader.chances([(marked_blank("He cut the bread with a [knife].", "knife"), words)])
    torch.testing.assert_close(ours.log_prob, torch.tensor([wanted[word] for word in words]).log(), atol=0.01, rtol=0)


def test_every_source_keeps_the_rules_and_ignores_its_batch(chooser):
    blanks = [
        marked_blank("She [boiled] the water to make tea.", "boil", "VERB", "A2"),
        marked_blank("The [bees] made honey in their hive all summer.", "bee", "NOUN", "A2"),
    ]
    together = chooser.choose_by_each(blanks, 3, SOURCES)
    pool = Pool(general_words(shipped_lexicon()), (), lambda form: True)
    for row, gap in enumerate(chooser.gaps(blanks)):
        allowed = {each.form for each in pool.fitting(gap) if pool.allows(gap, each)}
        assert all(len(set(found[row]) & allowed) == 3 for found in together.values())
    assert len({tuple(found[0]) for found in together.values()}) > 2
    assert chooser.choose(blanks[:1], 3, "predictor") == together["predictor"][:1]
