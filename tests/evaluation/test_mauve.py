"""MAUVE, with real DistilGPT-2 features and the real mauve-text."""

import json
import random
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from speakeasy_batch.errors import SpeakeasyError
from speakeasy_batch.models.hub import model_folder
from speakeasy_batch.research.evaluation import features, mauve_scores
from speakeasy_batch.research.evaluation.features import Featurizer
from speakeasy_batch.research.evaluation.mauve_process import mauve_process
from speakeasy_batch.training.prepare import held_out_sentences
from testbed.banks import build_bank
from testbed.command_line import speakeasy
from testbed.tiny_models import tiny_llama

MODEL = "distilbert/distilgpt2"
EXAMPLES = pl.read_csv(Path(__file__).parents[2] / "training_data/examples.tsv", separator="\t", quote_char=None)
TEXTS = EXAMPLES["sentence"].shuffle(seed=0).to_list()


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_features_are_mauve_texts_own_and_are_computed_once(monkeypatch):
    from mauve.utils import featurize_tokens_from_model

    sentences = ["Hello", *TEXTS[:12]]
    folder = model_folder(MODEL)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokens = [torch.tensor([tokenizer.encode(sentence)]) for sentence in sentences]
    expected = featurize_tokens_from_model(AutoModel.from_pretrained(folder), tokens, 4).numpy()
    np.testing.assert_allclose(Featurizer(MODEL, "float32")(sentences), expected, atol=2e-3)

    monkeypatch.setattr(features, "GPT2", None)  # it cannot load again
    np.testing.assert_allclose(Featurizer(MODEL, "float32")(sentences), expected, atol=2e-3)
    with pytest.raises(TypeError):
        Featurizer(MODEL, "float32")(sentences[1:])


def test_mauve_is_high_for_the_other_half_of_a_text_and_low_for_its_shuffled_words(capfd):
    chance, half = random.Random(0), TEXTS[:150]
    shuffled = [" ".join(chance.sample(words := text[:-1].split(), len(words))) + text[-1] for text in half]
    reference = mauve_scores.Reference("corpus", MODEL, TEXTS[150:450], Featurizer(MODEL))
    alike, unlike, itself = mauve_scores.mauve_draws([half, shuffled], reference)
    assert min(alike[0], itself[0]) > 0.85
    assert unlike.max() < 0.2
    assert len(set(alike[1:])) == mauve_scores.SEEDS
    assert alike[0] == pytest.approx(alike[1:].mean())
    assert "WARNING clustering" not in capfd.readouterr().err


def test_the_process_apart_gives_mauve_texts_own_score_and_its_errors(tmp_path, monkeypatch):
    import mauve

    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    one, other = np.random.default_rng(0).normal(size=(2, 60, 8)).astype(np.float32)
    expected = mauve.compute_mauve(p_features=one, q_features=other + 0.5, seed=3).mauve
    with mauve_process() as score:
        assert score(one, other + 0.5, 3) == pytest.approx(expected)
        with pytest.raises(SpeakeasyError, match=r"status 1\. ValueError"):
            score(one, other[:, :4], 3)


@pytest.fixture
def export(tmp_path):
    path = tmp_path / "eng_sentences.tsv"
    path.write_text("".join(f"{number}\teng\t{text}\n" for number, text in enumerate(TEXTS[:300])), encoding="utf-8")
    return path


def test_the_command_compares_equal_samples_and_warns_when_they_are_small(tmp_path, export):
    words = ["cat", "dog", "owl", "ox", "hen", "pig"]
    banks = [build_bank(tmp_path / f"n{n}", words, n=n) for n in (4, 9)]
    result = speakeasy("evaluate", *banks, "--corpus", export, "--mauve-model", MODEL, "--json")
    rows = [json.loads(line) for line in result.out.splitlines()]
    assert "MAUVE sets 24 sentences of each bank against as many" in result.err
    assert "Warning: the smallest bank is too small" in result.err
    assert all(0 < row["intervals"]["mauve"][0] <= row["mauve"] <= row["intervals"]["mauve"][1] <= 1 for row in rows)
    assert rows[1]["difference"]["mauve"] == pytest.approx(rows[1]["mauve"] - rows[0]["mauve"], abs=1e-5)

    result = speakeasy("evaluate", build_bank(tmp_path / "tiny", ["cat"]), "--corpus", export, "--mauve-model", MODEL)
    assert result.status == 0
    assert "No MAUVE: the smallest bank is too small" in result.err


def test_an_export_gives_a_fifth_of_its_sentences_whatever_their_order(tmp_path, export):
    (tmp_path / "reversed.txt").write_text("\n".join(TEXTS[:300][::-1]), encoding="utf-8")
    held_out = held_out_sentences(export)
    assert len(set(held_out) & set(TEXTS)) == 60
    assert held_out_sentences(tmp_path / "reversed.txt") == held_out


def test_without_the_extra_the_rest_is_printed(tmp_path, export, monkeypatch):
    monkeypatch.setitem(sys.modules, "mauve", None)
    result = speakeasy("evaluate", build_bank(tmp_path / "bank", ["cat", "dog"], n=9), "--corpus", export, "--json")
    row = json.loads(result.out.splitlines()[0])
    assert (result.status, row["mauve"], row["keyword_rate"]) == (0, None, 0.9)
    assert "pip install mauve-text" in result.err


def test_another_kind_of_model_is_refused(tmp_path, export):
    bank, model = build_bank(tmp_path / "bank", ["cat"]), tiny_llama(tmp_path / "llama")
    result = speakeasy("evaluate", bank, "--corpus", export, "--mauve-model", model)
    assert result.status == 2
    assert "come from a GPT-2 model" in result.err
