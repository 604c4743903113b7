"""Fetches models ahead, for machines with no network. Imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError, RevisionNotFoundError

from speakeasy_batch.errors import InputError, SpeakeasyError
from speakeasy_batch.models.hub import cache_folder, cached_folder, model_folder
from speakeasy_batch.models.sources import resolve_model
from speakeasy_batch.settings import Settings
from speakeasy_batch.speech import voices
from speakeasy_batch.stages.inputs import LocalCopies
from speakeasy_batch.stages.preflight import checker_models
from speakeasy_batch.stages.translate.model import DEFAULT_MODEL as TRANSLATOR
from speakeasy_batch.translation.checks import MEANING_MODEL

OF_COMMANDS = {"distractors": checker_models(Settings()), "translate": (TRANSLATOR, MEANING_MODEL), "speak": ()}
_WRONG_NAME = (HFValidationError, RepositoryNotFoundError, RevisionNotFoundError)


@dataclass(frozen=True)
class DownloadSummary:
    folder: Path  # the cache to copy
    sizes: dict[str, int]  # bytes, by the model's name on the hub

    def lines(self) -> list[str]:
        """The summary as the command prints it."""
        return [
            *(f"{size / 1e9:6.2f} GB  {name}" for name, size in self.sizes.items()),
            f"They are in {self.folder}",
            "For a machine with no network, copy that whole folder with its links, by `rsync -a` or `tar`.",
            "There, set HF_HUB_CACHE to the copy's path and HF_HUB_OFFLINE=1, before Ray starts.",
        ]


def download(preset: str | Path = "default", *, also: str | Sequence[str] = ()) -> DownloadSummary:
    """Fetch the models with which a preset, or a .toml file of settings, generates and scores.

    `also` names other commands whose default models to fetch: "distractors", "translate" or "speak". A model that is
    here already costs no call to the hub.
    """
    commands = [also] if isinstance(also, str) else list(also)
    if unknown := [command for command in commands if command not in OF_COMMANDS]:
        raise InputError(f"Unknown --also {unknown[0]!r}. Choose from {', '.join(OF_COMMANDS)}.")
    with LocalCopies() as copies:  # only its own files name an adapter's base
        names = _models_of(copies.of(Settings.preset(preset, vectors="", corpus="")))
        names += [name for command in commands for name in OF_COMMANDS[command]]
        # A folder goes from the driver to the nodes with each job.
        wanted = [(each.base, each.revision) for each in map(resolve_model, names) if not Path(each.base).is_dir()]
    try:
        sizes = {name: _fetch(name, revision) for name, revision in wanted}
        if "speak" in commands:
            sizes[voices.REPOSITORY] = sum(voices.weights_of(voice).stat().st_size for voice in voices.VOICES)
    except InputError as error:
        if error.__cause__ is None or isinstance(error.__cause__, _WRONG_NAME):
            raise
        raise SpeakeasyError(str(error)) from error  # the network or the disk, so a script may try again
    return DownloadSummary(cache_folder(), sizes)


def _models_of(settings: Settings) -> list[str]:
    names = [] if settings.is_served else [settings.model]
    return [*names, *checker_models(settings), settings.perplexity_model, settings.sbert_model]


def _fetch(name: str, revision: str | None) -> int:
    folder = Path(model_folder(name, revision))
    if not cached_folder(name, revision):
        raise InputError(f"{name} is not whole in {folder}: it needs a config.json, a tokenizer and safetensors files.")
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
