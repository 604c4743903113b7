"""A predictor on disk: a record, the word table, and a file of weights for each model."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from speakeasy_batch.assets import ASSETS
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.predictor.networks import Body, Categorical, Continuous
from speakeasy_batch.models.predictor.table import WordTable
from speakeasy_batch.models.predictor.text import MARKS
from speakeasy_batch.storage import write_atomic

FORMAT_VERSION = 1
BUILT_IN = ASSETS / "predictor"
RECORD, WORDS, VECTORS = "predictor.json", "words.txt", "vectors.safetensors"


def read_record(folder: Path) -> dict[str, Any]:
    try:
        record: dict[str, Any] = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        version, _ = int(record["format_version"]), record["models"].keys()
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} is not a predictor. Train one with `speakeasy predictor`.") from error
    if version > FORMAT_VERSION:
        raise InputError(f"The predictor {folder} has format {version}. Upgrade speakeasy-batch to use it.")
    return record


def write_record(folder: Path, record: dict[str, Any]) -> None:
    write_atomic(folder / RECORD, f"{json.dumps(record, indent=2)}\n".encode())


def read_word_table(folder: Path) -> WordTable:
    with _intact(folder):
        words, tensors = (folder / WORDS).read_text(encoding="utf-8").split(), load_file(folder / VECTORS)
        if len(words) + len(MARKS) != len(tensors["inputs"]):
            raise ValueError("the words and the vectors differ in number")
        return WordTable(words, tensors["counts"].long(), tensors["inputs"])


def write_word_table(folder: Path, table: WordTable) -> None:
    write_atomic(folder / WORDS, "".join(f"{word}\n" for word in table.words).encode())
    _write_tensors(folder / VECTORS, {"inputs": table.stored, "counts": table.counts.int()})


def new_network(model: str, table: WordTable, softmax_words: int | None = None) -> Continuous | Categorical:
    width = table.vectors.shape[1]
    return Categorical(width, softmax_words or len(table.words)) if model == "categorical" else Continuous(width)


def read_network(folder: Path, model: str, table: WordTable) -> Continuous | Categorical:
    record = read_record(folder)
    if model not in record["models"] and folder == BUILT_IN:
        raise InputError(f"The built-in predictor has no {model} model, only {', '.join(record['models'])}.")
    if model not in record["models"]:
        raise InputError(f"The predictor {folder} has no {model} model. Train it, or finish it, with --models {model}.")
    with _intact(folder):
        network = new_network(model, table, record["models"][model].get("softmax_words"))
        network.load_state_dict(load_file(folder / f"{model}.safetensors"))
        return network.eval()


def write_network(folder: Path, model: str, network: Body) -> None:
    _write_tensors(folder / f"{model}.safetensors", {name: part.half() for name, part in network.state_dict().items()})


def _write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    write_atomic(path, save(tensors, metadata={"format_version": str(FORMAT_VERSION)}))


@contextmanager
def _intact(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise InputError(f"The predictor {folder} is damaged or unfinished. Train it again.") from error
