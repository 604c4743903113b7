"""Weights that are ready for this machine's kernels, kept on disk so that only the first start has to make them."""

import hashlib
import json
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from speakeasy_batch.models.hardware import has_only_avx2, int8_kernels

FORMAT_VERSION = 4  # raise it with any change to how weights are prepared
MOST_BYTES = 8 * 2**30  # of other models' files; those that were used longest ago go first
LEAST_MODEL_BYTES = 2**26  # a smaller model is prepared as fast as it is read

Tensors = Mapping[str, Tensor]


class Prepared:
    """One model's folder, with a file for each layer. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder, self._has_written = folder, False
        self.can_keep = folder is not None

    @classmethod
    def of(cls, files: Sequence[Path], hub_files: Sequence[Path] = ()) -> "Prepared":
        """`files` count by their content, wherever they lie. The hub's count by their folder, which is a commit."""
        if sum(path.stat().st_size for path in (*files, *hub_files)) < LEAST_MODEL_BYTES:
            return cls()
        named = [path.parts[-4:] for path in hub_files]
        kernels = torch.__version__, int8_kernels(), has_only_avx2()
        key = hashlib.sha256(json.dumps([FORMAT_VERSION, kernels, named]).encode())
        for path in files:
            with path.open("rb") as file:
                key.update(hashlib.file_digest(file, "sha256").digest())
        folder = cache_folder() / key.hexdigest()[:24]
        with suppress(OSError):
            os.utime(folder)
        return cls(folder)

    def read(self, name: str) -> Tensors | None:
        """Views of the file, whose pages all processes share. None if it is missing or damaged."""
        if self._folder:
            with suppress(OSError, SafetensorError), safe_open(self._folder / f"{name}.safetensors", "pt") as file:
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
                return tensors if (file.metadata() or {}).get("checksum") == _checksum(tensors) else None
        return None

    def write(self, name: str, tensors: Tensors) -> None:
        """Whole or not at all, so several workers may write at once. A full or read-only disk costs only time."""
        if not (self._folder and self.can_keep):
            return
        partial = self._folder / f"{uuid.uuid4().hex}.partial"
        try:
            if not self._has_written:
                self._has_written = True
                _make_room(self._folder)
            self._folder.mkdir(parents=True, exist_ok=True)
            if shutil.disk_usage(self._folder).free < 2**30 + sum(tensor.nbytes for tensor in tensors.values()):
                raise OSError("the disk is nearly full")  # the last gigabyte is for the bank
            save_file(dict(tensors), partial, {"checksum": _checksum(tensors)})
            partial.replace(self._folder / f"{name}.safetensors")
        except (OSError, SafetensorError) as error:
            self.can_keep = False
            reason = getattr(error, "strerror", None) or error
            print(f"Cannot keep weights in {self._folder.parent}: {reason}. Each start is slower.", file=sys.stderr)
        finally:
            with suppress(OSError):
                partial.unlink()

    def tensor(self, name: str, make: Callable[[], Tensor]) -> Tensor:
        if found := self.read(name):
            return found[name]
        self.write(name, {name: (made := make()).cpu()})
        return made


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "speakeasy", "weights")


def _checksum(tensors: Tensors) -> str:
    """Sums of eight bytes at a time, which take a tenth of a CRC's time."""
    sums = []
    for name, tensor in sorted(tensors.items()):
        data = tensor.flatten().view(torch.uint8).numpy()
        whole = len(data) - len(data) % 8
        total = int(data[:whole].view("uint64").sum()) + int(data[whole:].sum())
        sums.append(f"{name} {tensor.dtype} {list(tensor.shape)} {total:x}")
    return "; ".join(sums)


def _make_room(own: Path) -> None:
    with suppress(OSError):  # another worker may be at it too
        others, total = [path for path in own.parent.iterdir() if path.is_dir() and path != own], 0
        for folder in sorted(others, key=lambda path: -path.stat().st_mtime):
            total += sum(file.stat().st_size for file in folder.iterdir())
            if total > MOST_BYTES:
                shutil.rmtree(folder)
