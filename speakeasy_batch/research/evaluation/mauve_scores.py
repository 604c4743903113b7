"""MAUVE between each bank and a corpus, through mauve-text."""

import importlib.util
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speakeasy_batch.corpus.fingerprints import fingerprint
from speakeasy_batch.progress import progress
from speakeasy_batch.research.evaluation.bootstrap import Floats
from speakeasy_batch.research.evaluation.mauve_process import mauve_process
from speakeasy_batch.storage import Location, redact
from speakeasy_batch.training.prepare import held_out_sentences

DEFAULT_MODEL = "openai-community/gpt2-large"
SEEDS = 5
# Sentences a side. mauve-text makes a cluster for every ten.
FEWEST, ENOUGH, MOST = 10, 1000, 5000
_BLOCK = 500  # sentences cached together, so that a larger sample or an interrupted run reuses them

Features = NDArray[np.float32]
Featurize = Callable[[Sequence[str]], Features]


@dataclass(frozen=True)
class Reference:
    corpus: str
    model: str
    sentences: Sequence[str]
    featurize: Featurize


def choose_reference(corpus: Location | None, model: str | None) -> Reference | None:
    """Check the corpus and fetch the model, which is not loaded yet. None if MAUVE is not to be had."""
    if corpus is None:
        return None
    sentences, model = held_out_sentences(corpus), model or DEFAULT_MODEL
    if not _is_installed():
        return None
    from speakeasy_batch.research.evaluation.features import Featurizer

    return Reference(redact(corpus), model, sentences, Featurizer(model))


def mauve_notes(banks: Sequence[Sequence[str]], reference: Reference | None) -> list[str]:
    """What is compared, or why nothing is."""
    if reference is None:
        needs = "--corpus, since only statistics of Tatoeba's sentences ship with the package"
        if not _is_installed():
            needs = "the `mauve` extra (`pip install mauve-text`) and a --corpus"
        return [f"No MAUVE: it needs {needs}."]
    size = _sample_size(banks, reference)
    limit = "the smallest bank" if size == min(map(len, banks)) else "the corpus's held-out part"
    if size < FEWEST:
        return [f"No MAUVE: {limit} is too small. It gives a sample of {size}, and {FEWEST} sentences are the least."]
    compared = (
        f"MAUVE sets {size:,} sentences of each bank against as many of {reference.corpus}, with the features of "
        f"{reference.model}."
    )
    warning = f"Warning: {limit} is too small. Under {ENOUGH:,} sentences, MAUVE runs high and is unsteady."
    return [compared, warning] if size < ENOUGH else [compared]


def mauve_draws(banks: Sequence[Sequence[str]], reference: Reference | None) -> list[Floats]:
    """The mean and then each seed's score: for each bank, and last for the corpus against itself.

    A seed splits the corpus's sample into two halves, and starts the clustering.
    """
    if reference is None or (size := _sample_size(banks, reference)) < FEWEST:
        return [np.array([np.nan])] * (len(banks) + 1)
    with progress("Reading for MAUVE", size * (len(banks) + 2), "sentences") as advance:
        pool = _features(reference.sentences, 2 * size, reference.featurize, advance)
        features = [_features(sentences, size, reference.featurize, advance) for sentences in banks]
    scores = np.empty((len(banks) + 1, SEEDS))
    with progress("MAUVE", scores.size, "scores") as advance, mauve_process() as mauve:
        for seed in range(SEEDS):
            half, other_half = np.split(np.random.default_rng(seed).permutation(pool), 2)
            for row, compared in enumerate([*features, other_half]):
                scores[row, seed] = mauve(half, compared, seed)
                advance(1)
    return list(np.column_stack([scores.mean(axis=1), scores]))


def _is_installed() -> bool:
    return importlib.util.find_spec("mauve") is not None


def _sample_size(banks: Sequence[Sequence[str]], reference: Reference) -> int:
    """One size for all, since MAUVE moves with it. The corpus must give two such samples."""
    return min(MOST, len(reference.sentences) // 2, *map(len, banks))


def _features(sentences: Sequence[str], size: int, featurize: Featurize, advance: Callable[[int], None]) -> Features:
    """Of a sample that is random but does not depend on the sentences' order."""
    chosen = sorted(sentences, key=lambda sentence: fingerprint(f"mauve/{sentence}"))[:size]
    blocks = []
    for start in range(0, size, _BLOCK):
        blocks.append(featurize(chosen[start : start + _BLOCK]))
        advance(len(blocks[-1]))
    return np.concatenate(blocks)
