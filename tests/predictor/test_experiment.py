"""The thesis's experiment, on sentences in which the verb gives its object away."""

import runpy
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from speakeasy_batch.errors import InputError
from speakeasy_batch.research.predictor import corpora, experiment, study
from speakeasy_batch.research.predictor.corpora import Sizes, Sources
from speakeasy_batch.research.predictor.setups import Setup

SIZES = Sizes(train=3000, validation=100, test=200)
JOB = Path(__file__).parents[2] / "jobs" / "predictor_experiment.py"


@pytest.fixture(scope="module")
def sources(tmp_path_factory, toy_sentences):
    folder = tmp_path_factory.mktemp("sources")
    (folder / "tatoeba.txt").write_text("\n".join(toy_sentences()))
    files = {
        "reuters/training/1": "UP\n  Flour &lt;F> said\n  U.S. Sales rose 2.5 pct. It gave\n      No more.\n",
        "reuters/test/2": "NO STORY\n",
        "brown/ca01": "\n\t``/`` Half/abn and/or/cc more/ap ''/'' ./.\n",
        "wordnet/data.noun": "",
        "wordnet/index.noun": "",
    }
    for name, text in files.items():
        (folder / "corpora" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "corpora" / name).write_text(text)
    return Sources(folder / "tatoeba.txt", folder)


def test_reuters_and_brown_are_read_as_sentences(sources):
    assert sources.sentences("reuters") == ["Flour <F> said U.S. Sales rose 2.5 pct.", "It gave", "No more."]
    assert sources.sentences("brown") == ['" Half and/or more " .']


def test_no_tested_sentence_is_trained_on(toy_sentences):
    splits = corpora.split(toy_sentences() * 2, SIZES, 0)
    assert splits.left_out["duplicate"]
    assert not any(tokens in splits.train for tokens in splits.test + splits.further)


def test_more_training_text_leaves_the_test_as_it_is(toy_sentences):
    small, large = (corpora.split(toy_sentences(), SIZES, 0, scale=scale) for scale in (1, 2))
    assert (large.test, large.further) == (small.test, small.further)
    parts = (small.train, large.train, small.test, small.test + small.further)
    assert [sum(map(len, part)) for part in parts] == pytest.approx([3000, 6000, 200, 2000], abs=20)
    with pytest.raises(InputError, match="too small"):
        corpora.split(toy_sentences(), SIZES, 0, scale=100)


@pytest.mark.parametrize("part", ["baselines", "interpolation"])
def test_a_part_learns_and_then_resumes_with_nothing_to_do(sources, tmp_path, monkeypatch, part):
    monkeypatch.setattr(experiment, "SMALL", Setup(hidden=32, epochs=8))
    [table] = experiment.tables(sources, str(tmp_path), part, SIZES)
    tops = [float(line.split(" | ")[1].partition("%")[0]) for line in table.splitlines()[2:]]
    assert len(tops) >= 5 and min(tops) > 10  # the commonest word is 4% of the text
    monkeypatch.setattr(study, "train", None)
    monkeypatch.setattr(study, "train_space", None)
    assert list(experiment.tables(sources, str(tmp_path), part, SIZES)) == [table]


def test_the_ratio_is_of_the_continuous_models_types_to_the_softmaxs():
    def result(setup, model):
        types = 40 if model == "categorical" else 90
        return {"tokens": 1000, "top_1": 0.2, "top_10": 0.5, "types_1": types, "types_10": 100, "guessed": 200}

    for part in (experiment.training, experiment.causes):
        header, *rows = part(SimpleNamespace(result=result))
        assert {(len(row), row[-1]) for row in rows} == {(len(header), "2.25")}


@pytest.mark.parametrize("space", ["word2vec", "glove", "fasttext"])
def test_each_space_puts_words_of_one_use_together(sources, tmp_path, space):
    table = study.Study(sources, tmp_path, SIZES).table(Setup(space=space, scale=3, whitened=False))
    cook, mayor, night = (table.vectors[table.index[word]] for word in ("cook", "mayor", "night"))
    assert cook @ mayor > cook @ night


def test_a_short_softmax_reads_a_third_once_and_the_continuous_model_everything(sources, tmp_path, monkeypatch):
    read = {}

    def train(learner, rows, validation, schedule, checkpoint):
        read[learner.model] = (len(rows), schedule.epochs)
        return {"validation_loss": []}

    monkeypatch.setattr(study, "train", train)
    own, setup = study.Study(sources, tmp_path, SIZES), Setup(short_softmax=True)
    for model in ("categorical", "continuous"):
        own.predictor(setup, model)
    sentences = len(own.splits(setup).train)
    assert read == {"categorical": (sentences // 3, 1), "continuous": (sentences, 2)}


def test_set_ups_share_only_what_their_difference_leaves_alone():
    base = Setup()
    assert replace(base, flat=True, large_test=True).of_model("continuous") == base
    assert replace(base, flat=True, large_test=True).of_model("categorical").name("x") == "x,flat=True"
    assert replace(base, epochs=9, width=200, seed=1).of_table().name("x") == "x,seed=1,width=200"


@pytest.mark.parametrize("contents", ["", "[]", '{"format_version": 2, "result": {}}'])
def test_a_damaged_or_newer_result_is_named(tmp_path, contents):
    (tmp_path / "old.json").write_text(contents)
    with pytest.raises(InputError, match=r"old\.json is damaged or of another version"):
        study.kept(tmp_path / "old.json", dict)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.txt", "."], "absent.txt is not a file"),
        (["tatoeba.txt", "corpora"], "lacks corpora/reuters/training"),
        (["tatoeba.txt", ".", "--only", "all"], "--only takes one of training"),
    ],
)
def test_the_job_refuses_bad_input_before_it_writes(sources, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(sources.nltk_data)
    monkeypatch.setattr(sys, "argv", [JOB.name, *arguments, "--out", "result"])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(JOB), run_name="__main__")
    assert stopped.value.code == 2
    assert message in capsys.readouterr().err
    assert not Path("result").exists()
