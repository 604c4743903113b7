"""GPT-2 trained in other ways than `speakeasy-gpt2` was, on sentences that it has not seen."""

from functools import partial
from typing import Any

from speakeasy_batch.corpus.fingerprints import fingerprint, normalise
from speakeasy_batch.corpus.index import MANIFEST, read_corpus_manifest
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.sources import RECORD
from speakeasy_batch.storage import Location, redact
from speakeasy_batch.storage.places import fetched, folder_contents
from speakeasy_batch.training.examples import MAX_VALIDATION
from speakeasy_batch.training.finetune import finetune
from speakeasy_batch.training.prepare import Splits, prepare_splits, usual_splits

# A corpus is shuffled by its sentences' fingerprints, so those that `speakeasy-gpt2` was trained on are one range.
SEEN = range(0x06118A07794F, 0x1BCA9937E097 + 1)


def unseen_splits(usable: list[str], count: int) -> Splits:
    """The usual held-out and validation sentences, so that scores compare, and `count` others to train on."""
    usual = usual_splits(usable)
    others = usual["validation"][MAX_VALIDATION:] + usual["train"]
    unseen = [sentence for sentence in others if fingerprint(normalise(sentence)) not in SEEN]
    if len(unseen) < count:
        raise InputError(f"The corpus has {len(unseen):,} unseen sentences to train on, and {count:,} are needed.")
    return usual | {"train": unseen[:count], "validation": usual["validation"][:MAX_VALIDATION]}


def unseen_corpus(source: Location, folder: Location, count: int) -> Location:
    """The prepared corpus in `folder`, which is made if it is not there."""
    if MANIFEST not in folder_contents(folder):
        prepare_splits(source, folder, partial(unseen_splits, count=count))
    with fetched(folder) as path:
        if (has := read_corpus_manifest(path)["splits"]["train"]) < count:
            raise InputError(f"{redact(folder)} has {has:,} sentences to train on. Delete it to have {count:,}.")
    return folder


def trained(corpus: Location, folder: Location, **options: Any) -> Location:
    """The model in `folder`, after whatever training it still lacks."""
    if RECORD not in folder_contents(folder):
        finetune(corpus, folder, **options)
    return folder
