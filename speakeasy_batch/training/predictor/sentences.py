"""The sentences that a predictor learns from, with those that it is measured on kept out."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from speakeasy_batch.corpus.index import read_corpus_manifest
from speakeasy_batch.corpus.source import read_sentences
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.predictor.text import MARKS, tokenize
from speakeasy_batch.progress import progress
from speakeasy_batch.storage import Location
from speakeasy_batch.storage.places import fetched

MAX_TOKENS = 200  # of a sentence
MAX_VALIDATION = 10_000


@dataclass(frozen=True)
class Sentences:
    train: list[list[str]]
    validation: list[list[str]]
    replay: list[list[str]]
    left_out: Counter[str]


def read_split(corpus: Path, name: str) -> list[str]:
    read_corpus_manifest(corpus)
    try:
        return pl.read_parquet(corpus / f"{name}.parquet", columns=["sentence"], glob=False)["sentence"].to_list()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot read the {name} sentences of {corpus}. Prepare the corpus again.") from error


def gather(corpus: Location, further: Location | None = None, replay: Location | None = None) -> Sentences:
    """`further` and `replay` are each a file of sentences, or a prepared corpus, whose training split is taken."""
    left_out: Counter[str] = Counter()
    with fetched(corpus) as path:
        train, validation, held_out = (read_split(path, name) for name in ("train", "validation", "heldout"))
    train += _texts(further, left_out)
    old = _texts(replay, left_out)
    seen = {sentence_key(tokenize(text)): "validation_or_held_out" for text in validation + held_out}
    with progress("Reading", len(train) + len(old), "sentences") as advance:
        kept: tuple[list[list[str]], ...] = ([], [])
        for texts, usable in zip((train, old), kept, strict=True):
            for tokens in map(tokenize, texts):
                key = sentence_key(tokens)
                if reason := "no_words" if not key else "too_long" if len(tokens) > MAX_TOKENS else seen.get(key):
                    left_out[reason] += 1
                else:
                    seen[key] = "duplicate"
                    usable.append(tokens)
                advance(1)
    return Sentences(kept[0], [tokenize(text) for text in validation[:MAX_VALIDATION]], kept[1], +left_out)


def _texts(source: Location | None, left_out: Counter[str]) -> list[str]:
    if source is None:
        return []
    with fetched(source) as path:
        return read_split(path, "train") if path.is_dir() else read_sentences(path, left_out)


def sentence_key(tokens: list[str]) -> str:
    """Sentences that differ only in case, punctuation or numbers ask the same of a predictor."""
    return " ".join(token for token in tokens if token not in MARKS)
