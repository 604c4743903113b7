"""What a `--voice` value stands for. Loads no model."""

import hashlib
import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.downloads import downloading
from speakeasy_batch.models.hub import PINNED, unloadable

REPOSITORY = "rhasspy/piper-voices"
VOICES = {"cori": "en_GB-cori-high", "ljspeech": "en_US-ljspeech-medium", "john": "en_US-john-medium"}
_DEFAULTS = {"british": "cori", "american": "ljspeech", "": "ljspeech"}
_VARIETIES = {"en_GB": "british", "en_US": "american"}


@dataclass(frozen=True)
class Voice:
    name: str  # one of VOICES, or the absolute path of a Piper .onnx file
    variety: str  # empty if it is neither
    fingerprint: str  # of its weights, wherever they lie

    @property
    def own_file(self) -> Path | None:
        return None if self.name in VOICES else Path(self.name)


def resolve_voice(asked: str | None, english: str = "") -> Voice:
    """With nothing asked for, the voice of that variety of English."""
    asked = _DEFAULTS[english] if asked is None else asked.strip()
    for name, full in VOICES.items():
        if asked.casefold() in (name, full.casefold()):
            return Voice(name, _VARIETIES[full[:5]], f"{full}@{PINNED[REPOSITORY]}")
    if not asked.lower().endswith(".onnx"):
        known = ", ".join(f"{name} ({_VARIETIES[full[:5]].title()})" for name, full in VOICES.items())
        raise InputError(f"Unknown --voice {asked!r}. Choose from {known}, or give a Piper voice's .onnx file.")
    path = Path(asked).expanduser().absolute()
    if not path.is_file():
        raise InputError(f"The voice {path} is not a file. Give another with --voice.")
    code = str(read_config(path).get("language", {}).get("code"))
    with path.open("rb") as file:
        return Voice(str(path), _VARIETIES.get(code, ""), hashlib.file_digest(file, "sha256").hexdigest())


def config_of(weights: Path) -> Path:
    return weights.with_name(f"{weights.name}.json")


def read_config(weights: Path) -> dict[str, Any]:
    try:
        config = dict(json.loads(config_of(weights).read_text(encoding="utf-8")))
        reads = config["espeak"]["voice"].partition("-")[0], config.get("phoneme_type", "espeak")
        config["language"] = dict(config.get("language", {}))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"A Piper voice needs its settings beside it, in {config_of(weights)}: {error}") from error
    if reads != ("en", "espeak"):
        raise InputError(f"The voice {weights} does not speak English.")
    return config


def weights_of(name: str) -> Path:
    """The file of one of VOICES, which is downloaded if it is not here yet. Its settings lie beside it."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    full, revision = VOICES[name], PINNED[REPOSITORY]
    found = []
    for file in (f"en/{full.replace('-', '/')}/{full}.onnx{ending}" for ending in ("", ".json")):
        cached = try_to_load_from_cache(REPOSITORY, file, revision=revision)
        try:
            if not isinstance(cached, str):
                with downloading(f"the voice {name}") as counter:
                    cached = hf_hub_download(REPOSITORY, file, revision=revision, tqdm_class=counter)
            found.append(cached)
        except Exception as error:  # as in `model_folder`
            raise unloadable(f"{REPOSITORY} ({full})", revision, error) from error
    return Path(found[0])


def require_engine() -> None:
    if not (find_spec("piper") and find_spec("soundfile")):
        raise InputError(
            "`speak` needs Piper, which is under the GPL and so is not installed by default. In the project's folder, "
            'run: pip install ".[speech]"'
        )
