"""Trains and measures the models of any set-up. Vectors, weights and scores are kept, so nothing is made twice."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.predictor import folder as stored
from speakeasy_batch.models.predictor.model import Predictor
from speakeasy_batch.models.predictor.networks import Categorical, Continuous
from speakeasy_batch.models.predictor.table import WordTable
from speakeasy_batch.models.predictor.text import words_of
from speakeasy_batch.progress import progress, say
from speakeasy_batch.research.predictor import corpora, decoding, metrics
from speakeasy_batch.research.predictor.corpora import Sizes, Sources, Splits, Text
from speakeasy_batch.research.predictor.flat import FlatLearner, FlatSoftmax
from speakeasy_batch.research.predictor.setups import VECTOR_MODELS, Setup
from speakeasy_batch.research.predictor.spaces import train_space
from speakeasy_batch.storage import write_atomic
from speakeasy_batch.training.predictor.trainer import Learner, Schedule, train

FORMAT_VERSION = 1
_SENTENCES = 2000  # whose states are held at once

Result = dict[str, Any]


class Study:
    def __init__(self, sources: Sources, out: Path, sizes: Sizes) -> None:
        self.sources, self.out, self.sizes = sources, out, sizes
        self._sentences = cache(sources.sentences)
        self._prepared = cache(self._prepare)

    def splits(self, setup: Setup) -> Splits:
        return self._prepared(setup.of_text())[0]

    def path(self, setup: Setup, kind: str, suffix: str = "") -> Path:
        """In a folder named for the text, so that other text never finds these results."""
        folder = self._prepared(setup.of_text())[1]
        return folder / f"{setup.name(kind)}{suffix}"

    def result(self, setup: Setup, model: str) -> Result:
        """The model's scores on the test."""

        def measure() -> Result:
            splits, predictor = self.splits(setup), self.predictor(setup, model)
            test = splits.test + splits.further if setup.large_test else splits.test
            return summary(predictor_trials(predictor, test), predictor.table)

        return kept(self.path(setup.of_model(model), model, ".large.json" if setup.large_test else ".json"), measure)

    def table(self, setup: Setup, kind: str = "vectors", sentences: Text | None = None) -> WordTable:
        folder = self.path(setup.of_table(), kind)
        if not (folder / stored.VECTORS).exists():
            say(f"Training {folder.name}")
            stored.write_word_table(folder, train_space(sentences or self.splits(setup).train, setup))
        return stored.read_word_table(folder)

    def predictor(self, setup: Setup, model: str) -> Predictor:
        splits = self.splits(setup)
        return self.trained(setup, new_learner(setup, model, self.table(setup)), splits.train, splits.validation)

    def trained(self, setup: Setup, learner: Learner, sentences: Text, validation: Text) -> Predictor:
        setup = setup.of_model(learner.model)
        weights, checkpoint = (self.path(setup, learner.model, suffix) for suffix in (".safetensors", ".checkpoint"))
        if not weights.exists():
            say(f"Training {weights.stem}")
            sentences = sentences[: len(sentences) // 3] if setup.short_softmax else sentences
            rows, checks = ([learner.table.encode(tokens) for tokens in part] for part in (sentences, validation))
            record = train(learner, rows, checks, Schedule(setup.epochs, setup.seed), checkpoint)
            say(f"Validation loss by epoch: {record['validation_loss']}")
            stored.write_network(weights.parent, weights.stem, learner.network)
            checkpoint.unlink(missing_ok=True)
        try:
            learner.network.load_state_dict(load_file(weights))
        except (SafetensorError, RuntimeError) as error:
            raise InputError(f"{weights} is damaged. Delete it, and that model is trained again.") from error
        return Predictor(learner.table, learner.network.eval())

    def _prepare(self, setup: Setup) -> tuple[Splits, Path]:
        splits = corpora.split(self._sentences(setup.corpus), self.sizes, setup.seed, setup.scale)
        parts = (splits.train, splits.validation, splits.test, splits.further)
        digest = hashlib.sha256("\n\n".join("\n".join(map(" ".join, part)) for part in parts).encode()).hexdigest()
        say(f"{setup.corpus}: {len(splits.train):,} training sentences. Left out: {dict(splits.left_out) or 'none'}.")
        folder = self.out / f"{setup.corpus}-{digest[:12]}"
        folder.mkdir(parents=True, exist_ok=True)
        return splits, folder


def new_learner(setup: Setup, model: str, table: WordTable) -> Learner:
    torch.manual_seed(setup.seed)
    if model in VECTOR_MODELS:
        return Learner(model, Continuous(setup.width, setup.hidden), table)
    shape = (setup.width, len(table.words), setup.hidden)
    if model == "categorical" and not setup.flat:
        return Learner(model, Categorical(*shape), table)
    return FlatLearner(model, FlatSoftmax(*shape), table)


def predictor_trials(predictor: Predictor, sentences: Text) -> list[metrics.Trial]:
    tried: list[metrics.Trial] = []
    with progress("Testing", len(sentences), "sentences") as advance:
        for start in range(0, len(sentences), _SENTENCES):
            group = sentences[start : start + _SENTENCES]
            targets, scores = words_of(group), decoding.scorer(predictor, predictor.states_before_words(group))
            tried += metrics.trials(targets, decoding.best_words(scores, len(targets), predictor.words))
            advance(len(group))
    return tried


def summary(tried: Sequence[metrics.Trial], table: WordTable) -> Result:
    bands = {band: asdict(score) for band, score in metrics.score_by_band(tried, table).items()}
    guessed = len({trial.first for trial in tried})
    return {**asdict(metrics.score(tried)), "guessed": guessed, "vocabulary": len(table.words), "bands": bands}


def kept(path: Path, make: Callable[[], Result]) -> Result:
    """What is stored at `path`, which is made first if it is not there."""
    if not path.exists():
        write_atomic(path, json.dumps({"format_version": FORMAT_VERSION, "result": make()}, indent=2).encode())
    try:
        found = json.loads(path.read_bytes())
        if found["format_version"] == FORMAT_VERSION:
            return dict(found["result"])
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(f"{path} is damaged or of another version. Delete it, and it is measured again.")
