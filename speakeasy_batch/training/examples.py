"""Training examples: an entry and a sentence for it, from a prepared corpus or a table."""

import random
import zlib
from dataclasses import replace
from pathlib import Path

import polars as pl

from speakeasy_batch.corpus.index import read_corpus_manifest
from speakeasy_batch.errors import InputError
from speakeasy_batch.prompt import PromptFormat
from speakeasy_batch.words.entry import Entry

Example = tuple[Entry, str]

MAX_VALIDATION = 1000  # enough to see the loss turn, and cheap beside the steps between two checks
IGNORED = -100  # the label of a token that is not learnt
_HIDDEN_LABEL_SHARE = 0.12  # many lists give no level or part of speech, so some prompts go without


def read_examples(corpus: Path) -> tuple[list[Example], list[Example]]:
    """Training and validation examples."""
    if corpus.is_file():
        examples = _read_table(corpus)
        # Split by word, so that the validation loss speaks for words that were not trained on.
        held = [zlib.crc32(entry.word.encode()) % 23 == 0 for entry, _ in examples]
        train = [example for example, is_held in zip(examples, held, strict=True) if not is_held]
        validation = [example for example, is_held in zip(examples, held, strict=True) if is_held]
    else:
        read_corpus_manifest(corpus)
        train, validation = (_read_split(corpus / f"{name}.parquet") for name in ("train", "validation"))
    if not train or not validation:
        raise InputError(f"{corpus} has too few different words to hold some back for validation.")
    return train, validation[:MAX_VALIDATION]


def _read_split(path: Path) -> list[Example]:
    try:
        rows = pl.read_parquet(path, columns=["word", "sentence"], glob=False).iter_rows()
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    return [(Entry(word), sentence) for word, sentence in rows]


def _read_table(path: Path) -> list[Example]:
    rows = pl.read_csv(path, separator="\t", quote_char=None, infer_schema=False).iter_rows(named=True)
    return [(Entry(r["word"], r["pos"], r["cefr"], sense=r["sense"]), r["sentence"]) for r in rows]


def encode_examples(examples: list[Example], prompts: PromptFormat, seed: int) -> list[dict[str, list[int]]]:
    """Token ids, with labels for the sentence and its end token but not for the prompt."""
    chance = random.Random(seed)
    encoded = []
    for entry, sentence in examples:
        pos, cefr = (None if chance.random() < _HIDDEN_LABEL_SHARE else label for label in (entry.pos, entry.cefr))
        prompt, completion = prompts.prompt(replace(entry, pos=pos, cefr=cefr)), prompts.completion(sentence)
        encoded.append({"input_ids": prompt + completion, "labels": [IGNORED] * len(prompt) + completion})
    return encoded
