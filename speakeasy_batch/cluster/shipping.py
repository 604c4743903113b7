"""Carries the driver's files to nodes that share no disk with it."""

import hashlib
import os
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import ray

from speakeasy_batch.activity import did, doing
from speakeasy_batch.cluster.stage import Input
from speakeasy_batch.errors import InputError
from speakeasy_batch.progress import say

CHUNK_BYTES = 32 * 2**20  # so that neither end holds a whole model in memory


@dataclass(frozen=True)
class Parcel:
    """A file or folder in Ray's object store."""

    name: str
    digest: str
    chunks: dict[str, list[Any]]  # object references by relative path, which starts with `name`
    settle: Callable[[Path, Path], None] | None

    def unpack(self) -> Path:
        """Its place in this node's cache. The node's first actor fetches it."""
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "speakeasy", "shipped")
        cache.mkdir(parents=True, exist_ok=True)
        folder, unfinished = cache / self.digest, cache / f"{self.digest}.unfinished"
        with filelock.FileLock(cache / f"{self.digest}.lock"):
            if not folder.is_dir():
                shutil.rmtree(unfinished, ignore_errors=True)
                with doing(f"fetching {self.name}", "MB"):
                    self._fetch(unfinished)
                if self.settle:
                    self.settle(unfinished / self.name, folder / self.name)
                unfinished.rename(folder)
        return folder / self.name

    def _fetch(self, folder: Path) -> None:
        folder.mkdir()
        for name, chunks in self.chunks.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("wb") as file:
                for chunk in chunks:
                    did(file.write(ray.get(chunk)) / 1e6, "MB")


Shipment = Mapping[str, Path | Parcel]  # by the input's name


def ship(inputs: Mapping[str, Input], *, same_machine: bool) -> Shipment:
    return {name: given.path if same_machine else _pack(given) for name, given in inputs.items()}


def unpack(shipment: Shipment) -> dict[str, Path]:
    """Paths that are right on this node."""
    return {name: sent.unpack() if isinstance(sent, Parcel) else sent for name, sent in shipment.items()}


@doing("sending files to the workers", "MB")
def _pack(given: Input) -> Parcel:
    path, files = given.path, given.files
    digest = hashlib.sha256()
    chunks: dict[str, list[Any]] = {}
    try:
        say(
            f"Sending {path.name} to the workers ({sum(file.stat().st_size for file in files.values()) / 1e6:,.1f} MB)."
        )
        for place, source in files.items():
            digest.update(f"{place.as_posix()}\0{source.stat().st_size}\0".encode())
            references = chunks[place.as_posix()] = []
            with source.open("rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    digest.update(chunk)
                    references.append(ray.put(chunk))
                    did(len(chunk) / 1e6, "MB")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    return Parcel(path.name, digest.hexdigest()[:32], chunks, given.settle)
