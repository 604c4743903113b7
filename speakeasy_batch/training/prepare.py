"""From a file of sentences to a prepared corpus: splits, keywords and the match index."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from speakeasy_batch.corpus.fingerprints import fingerprint, normalise
from speakeasy_batch.corpus.index import FORMAT_VERSION, MANIFEST, read_corpus_manifest, write_index
from speakeasy_batch.corpus.source import read_sentences
from speakeasy_batch.errors import InputError
from speakeasy_batch.progress import progress, say
from speakeasy_batch.storage import Location, local_output, redact
from speakeasy_batch.storage.places import fetched, folder_contents
from speakeasy_batch.words.tokens import split_words

MIN_WORDS, MAX_WORDS, MAX_CHARACTERS = 2, 40, 400
MIN_SENTENCES = 20
HELD_OUT = 10_000  # fixed, because sbert_similarity rises with the size of its reference sample

Splits = dict[str, list[str]]


def prepare_corpus(source: Location, out: Location, *, limit: int | None = None) -> dict[str, Any]:
    """Prepare `source` in the new folder `out`, and return its manifest.

    `limit` makes the splits a sample of that size. The match index always covers the whole source.
    """
    if limit is not None and limit < MIN_SENTENCES:
        raise InputError(f"--limit must be at least {MIN_SENTENCES}.")
    return prepare_splits(source, out, lambda usable: usual_splits(usable[:limit]))


def prepare_splits(source: Location, out: Location, choose: Callable[[list[str]], Splits]) -> dict[str, Any]:
    """`choose` makes the splits from the usable sentences, which it gets shuffled."""
    with local_output(out) as target:
        if folder_contents(out):
            raise InputError(f"{redact(out)} is not empty. Prepare the corpus in a new or empty folder.")
        dropped: Counter[str] = Counter()
        with fetched(source) as path:
            say(f"Reading {redact(source)}.")
            sentences = read_sentences(path, dropped)
        usable = _usable(sentences, dropped)
        if len(usable) < MIN_SENTENCES:
            reasons = "".join(f"; {reason} {count:,}" for reason, count in dropped.items())
            raise InputError(
                f"A corpus needs {MIN_SENTENCES} usable sentences, and {redact(source)} has {len(usable)}{reasons}."
            )
        splits = choose(usable)
        with _made_whole(target) as folder:
            manifest = {
                "format_version": FORMAT_VERSION,
                "source": path.name,
                "sentences": len(sentences),
                "left_out_of_splits": {**dropped, "beyond_limit": len(usable) - sum(map(len, splits.values()))},
                "splits": {name: len(split) for name, split in splits.items()},
                **_write_files(folder, sentences, splits),
            }
            (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    return manifest


def held_out_sentences(corpus: Location) -> list[str]:
    """Those of a prepared corpus, or those that preparing a file would hold out."""
    with fetched(corpus) as path:
        if not path.is_dir():
            say(f"Reading {redact(corpus)}.")
            return usual_splits(_usable(read_sentences(path, Counter()), Counter()))["heldout"]
        read_corpus_manifest(path)
        try:
            return pl.read_parquet((path / "heldout.parquet").read_bytes())["sentence"].to_list()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise InputError(f"The corpus {path} lacks its sentences. Give the file that it was made from.") from error


@contextmanager
def _made_whole(target: Path) -> Iterator[Path]:
    """A folder that takes the place of `target` only if the block succeeds."""
    target = target.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}-")
    except OSError as error:
        raise InputError(f"Cannot write to {target}: {error.strerror}.") from error
    with staging:
        folder = Path(staging.name) / "corpus"
        folder.mkdir()
        yield folder
        if target.exists():
            for clutter in list(target.iterdir()):  # such as desktop.ini
                clutter.rename(folder / clutter.name)
            target.rmdir()  # Windows replaces no folder, even an empty one
        folder.replace(target)


def _usable(sentences: list[str], dropped: Counter[str]) -> list[str]:
    """Sentences fit to train on, in an order that is random but does not depend on the file's."""
    from speakeasy_batch.training.keywords import keyword_candidates

    kept: dict[str, str] = {}
    with progress("Checking", len(sentences), "sentences") as advance:
        for sentence in sentences:
            length, key = len(split_words(sentence)), normalise(sentence)
            if key in kept:
                dropped["duplicate"] += 1
            elif length < MIN_WORDS:
                dropped["too_short"] += 1
            elif length > MAX_WORDS or len(sentence) > MAX_CHARACTERS:
                dropped["too_long"] += 1
            elif not keyword_candidates(sentence):
                dropped["no_keyword"] += 1
            else:
                kept[key] = sentence
            advance(1)
    return [kept[key] for key in sorted(kept, key=fingerprint)]


def usual_splits(sentences: list[str]) -> Splits:
    held_out = min(HELD_OUT, len(sentences) // 5)
    validation_end = held_out + (len(sentences) - held_out) // 10
    return {
        "train": sentences[validation_end:],
        "validation": sentences[held_out:validation_end],
        "heldout": sentences[:held_out],
    }


def _write_files(folder: Path, sentences: list[str], splits: Splits) -> dict[str, str]:
    import torch

    from speakeasy_batch.models.embedder import SBERT, Embedder
    from speakeasy_batch.models.gpu import default_device
    from speakeasy_batch.models.hardware import has_fast_bfloat16
    from speakeasy_batch.training.keywords import pick_keywords

    device = default_device()
    embed = Embedder(device, torch.bfloat16 if has_fast_bfloat16(device) else torch.float32)
    keywords = iter(pick_keywords([sentence for split in splits.values() for sentence in split], embed))
    for name, split in splits.items():
        pl.DataFrame({"word": [next(keywords) for _ in split], "sentence": split}).write_parquet(
            folder / f"{name}.parquet"
        )
    say(f"Indexing {len(sentences):,} sentences.")
    return {"sbert": SBERT, **write_index(folder, sentences, embed(splits["heldout"]))}
