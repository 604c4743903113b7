"""What generation needs of a corpus: fingerprints of all of it, and vectors of a held-out sample."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from speakeasy_batch.assets import ASSETS
from speakeasy_batch.corpus.fingerprints import fingerprint, normalise, skeleton
from speakeasy_batch.errors import InputError

FORMAT_VERSION = 1
BUILT_IN = ASSETS / "tatoeba"
MANIFEST = "corpus.json"
INDEX_FILES = ("copies.parquet", "near_copies.parquet", "reference.npy")


def read_corpus_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of a prepared corpus, or an error that says why `folder` is not one."""
    try:
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        version = int(manifest["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder} is not a prepared corpus. Make one with `speakeasy corpus`.") from error
    if version > FORMAT_VERSION:
        raise InputError(f"The corpus {folder} has format {version}. Upgrade speakeasy-batch to use it.")
    if missing := [name for name in INDEX_FILES if not (folder / name).is_file()]:
        raise InputError(f"The corpus {folder} has lost {', '.join(missing)}. Prepare it again.")
    return manifest


def write_index(folder: Path, sentences: Sequence[str], reference: NDArray[np.float32]) -> dict[str, str]:
    """Write the index files, and return fingerprints of the whole index and of its reference sample."""
    _write_fingerprints(folder / "copies.parquet", map(normalise, sentences))
    _write_fingerprints(folder / "near_copies.parquet", map(skeleton, sentences))
    # Only directions matter to a cosine, so each vector is stretched to fill int8 and no scale is kept.
    stretched = reference * (127 / np.abs(reference).max(axis=1, keepdims=True))
    np.save(folder / "reference.npy", stretched.round().astype(np.int8))
    digests = [hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in INDEX_FILES]
    return {
        "fingerprint": hashlib.sha256("".join(digests).encode()).hexdigest()[:16],
        "reference_fingerprint": digests[-1][:16],
    }


def _write_fingerprints(path: Path, texts: Iterable[str]) -> None:
    values = np.unique(np.fromiter(map(fingerprint, texts), dtype=np.int64))
    table = pa.table({"fingerprint": values})
    pq.write_table(table, path, use_dictionary=False, column_encoding="DELTA_BINARY_PACKED", compression="none")


class CorpusIndex:
    """Answers whether a sentence is in the corpus, and how like the corpus it is."""

    def __init__(self, folder: Path = BUILT_IN) -> None:
        self.manifest = read_corpus_manifest(folder)
        try:
            self._copies, self._near_copies = (
                pq.ParquetFile(folder / name).read()["fingerprint"].to_numpy() for name in INDEX_FILES[:2]
            )
            reference = np.load(folder / "reference.npy").astype(np.float32)
        except (OSError, ValueError, KeyError, EOFError) as error:
            raise InputError(f"The corpus {folder} is damaged. Prepare it again.") from error
        self.reference: NDArray[np.float32] = reference / np.linalg.norm(reference, axis=1, keepdims=True)

    def has_copy(self, sentence: str) -> bool:
        """Whether the corpus has this sentence, ignoring case, spacing and quote style."""
        return _contains(self._copies, normalise(sentence))

    def has_near_copy(self, sentence: str) -> bool:
        """Whether the corpus has this sentence with other names, pronouns or punctuation."""
        return _contains(self._near_copies, skeleton(sentence))


def _contains(fingerprints: NDArray[np.int64], text: str) -> bool:
    wanted = fingerprint(text)
    place = np.searchsorted(fingerprints, wanted)
    return bool(place < len(fingerprints) and fingerprints[place] == wanted)
