"""Everything that decides which sentences a bank gets, and the presets. The defaults live here alone."""

from __future__ import annotations

import difflib
import reprlib
import sys
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.prompt import FORMAT_NAMES
from speakeasy_batch.words.entry import LEVELS, VARIETIES, Entry
from speakeasy_batch.words.topics import checked_topic, joined_topic

MAX_SENTENCES_AN_ENTRY = 100
USUAL_FLOOR = 0.4
PRECISIONS = ("auto", "float32", "bfloat16", "float16", "int8")
SERVED = "server:"  # in front of a model that a server runs. No name on the hub has a colon

# Gates that a preset can switch off. The keyword, cut-off, copy and repeat checks always run.
GATES = (
    "malformed",
    "repetitive",
    "mentioned",
    "unsafe",
    "blocklist",
    "giveaway",
    "near_copy",
    "wrong_pos",
    "wrong_sense",
    "off_topic",
    "near_duplicate",
)

# These may differ between two runs on one bank. Any other change needs --regenerate.
FREE_SETTINGS = frozenset({"n", "precision", "batch_size", "shard_size", "known", "known_before", "min_quality"})
SERVER_SETTINGS = ("server_concurrency", "server_timeout")  # free too, and no bank records them
COURSE_SETTINGS = ("topic", "english", "known", "known_before", "known_steering")
# A bank records these only where they are set, so that release 0.1 can follow the settings of any other.
LATER_SETTINGS = (*COURSE_SETTINGS, "guarantee")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Settings for `generate`. The values here are the `default` preset; docs/settings.md explains each."""

    n: int = 3
    seed: int = 0

    model: str = "speakeasy-smollm2"
    prompt: str = "auto"
    vectors: str = ""  # empty for the built-in ones
    corpus: str = ""  # empty for the built-in Tatoeba index
    perplexity_model: str = "distilbert/distilgpt2"
    sbert_model: str = "sentence-transformers/all-MiniLM-L6-v2"

    k2t_lambda: float = 2.0
    k2t_growth: float = 2.0
    max_tokens: int = 30
    guarantee: bool = False  # no draft may end before its word
    temperature: float = 0.6
    typical_p: float = 0.9
    top_k: int = 0
    top_p: float = 1.0

    candidates: int = 3  # drawn in a round for each sentence still wanted
    rounds: int = 6
    push: bool = True  # whether later rounds raise lambda, and the last one inserts the word

    ranking: bool = True
    quality_target: float = 0.75  # a sentence below it counts as still wanted ...
    quality_rounds: int = 2  # ... for this many rounds in all
    min_quality: float | None = None  # unless it is set, `generate` uses USUAL_FLOOR and `score` has no floor
    gates: tuple[str, ...] = GATES
    blocklist: tuple[str, ...] = ()  # the words themselves, so that a bank's record is complete
    inflect: bool = False
    level: str = ""  # empty for each entry's own
    level_steering: float = 1.0

    topic: str = ""
    english: str = ""  # empty for either
    known: tuple[str, ...] = ()  # the words themselves, as for the blocklist
    known_before: str = ""  # the list's column of units
    known_steering: float = 4.0

    precision: str = "auto"
    batch_size: int = 0  # rows decoded together; 0 to size it by the model and device
    shard_size: int = 50
    server_concurrency: int = 4
    server_timeout: float = 120.0

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _typed(field.name, getattr(self, field.name), field.default))
        object.__setattr__(self, "level", self.level.strip().upper())
        object.__setattr__(self, "english", self.english.strip().lower())
        object.__setattr__(self, "topic", checked_topic(self.topic))
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"{name} must be between {low:,} and {high:,}, not {reprlib.repr(value)}.")
        for name, choices in _CHOICES.items():
            value = getattr(self, name)
            for item in value if isinstance(value, tuple) else [value]:
                if item not in choices:
                    raise InputError(f"Unknown {name} {item!r}. Choose from {', '.join(filter(None, choices))}.")
        if not self.model.strip():
            raise InputError("model cannot be empty.")
        if self.min_quality and not self.ranking:
            raise InputError("min_quality needs ranking, without which sentences have no quality.")

    @property
    def floor(self) -> float:
        """The least quality that `generate` keeps."""
        return 0.0 if not self.ranking else USUAL_FLOOR if self.min_quality is None else self.min_quality

    @classmethod
    def preset(cls, name_or_file: str | Path = "default", **changes: Any) -> Settings:
        """A built-in preset, or a TOML file of settings whose `preset` key names the one that it starts from."""
        name = str(name_or_file)
        values = dict(PRESETS[name]) if name in PRESETS else _read_toml(name)
        return cls().changed({**values, **changes})

    def changed(self, changes: Mapping[str, Any]) -> Settings:
        """A copy with other values."""
        known = [field.name for field in fields(self)]
        for name in changes:
            if name not in known:
                hint = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, known, 1))
                raise InputError(f"Unknown setting {name!r}.{hint}")
        return replace(self, **changes)

    @property
    def is_served(self) -> bool:
        return self.model.startswith(SERVED)

    def briefed(self, entry: Entry) -> Entry:
        """The entry as a writer or the critic is told of it: with the course's topic and variety."""
        return replace(entry, topic=joined_topic(self.topic, entry.topic), english=self.english or None)

    def as_dict(self) -> dict[str, Any]:
        """The settings as JSON or TOML would hold them. TOML has no null, so what is not set is left out."""
        values = {name: value for name, value in asdict(self).items() if value is not None}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values.items()}


_RANGES: dict[str, tuple[float, float]] = {
    "n": (1, MAX_SENTENCES_AN_ENTRY),
    "seed": (0, 2**63 - 1),
    "k2t_lambda": (0, 1000),
    "k2t_growth": (0, 20),
    "max_tokens": (4, 128),
    "temperature": (0.01, 10),
    "typical_p": (0.01, 1),
    "top_k": (0, 1_000_000),
    "top_p": (0.01, 1),
    "candidates": (1, 256),
    "rounds": (1, 50),
    "quality_target": (0, 1),
    "quality_rounds": (1, 50),
    "min_quality": (0, 1),
    "level_steering": (0, 20),
    "known_steering": (0, 1000),
    "batch_size": (0, 65_536),
    "shard_size": (1, 10_000),
    "server_concurrency": (1, 512),
    "server_timeout": (0.01, 3600),
}
_CHOICES: dict[str, tuple[str, ...]] = {
    "prompt": ("auto", *FORMAT_NAMES),
    "gates": GATES,
    "level": ("", *LEVELS),
    "precision": PRECISIONS,
    "english": ("", *VARIETIES),
}

# Table 3.4 of the thesis, and its baselines from section 3.3.2.
_THESIS: dict[str, Any] = {
    "model": "speakeasy-gpt2",
    "k2t_lambda": 0.8,
    "k2t_growth": 0.25,
    "max_tokens": 30,
    "guarantee": True,
    "temperature": 1.0,
    "typical_p": 0.5,
    "candidates": 1,
    "rounds": 8,
    "ranking": False,
    "gates": ("blocklist",),  # it does nothing unless a team gives one
    "level_steering": 0.0,
    "shard_size": 256,
}
_THESIS_K2T = _THESIS | {"typical_p": 1.0, "top_k": 75, "top_p": 0.75}
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "best": {"temperature": 0.7, "candidates": 8, "quality_target": 0.85, "quality_rounds": 3, "shard_size": 16},
    "thesis": _THESIS,
    "thesis-k2t": _THESIS_K2T,
    "thesis-finetune": _THESIS_K2T | {"temperature": 0.5, "k2t_lambda": 0.0, "guarantee": False, "push": False},
}


def _typed(name: str, value: Any, default: Any) -> Any:
    """`value` as the type of `default`, where nothing is lost by that."""
    if default is None:
        return None if value is None else _typed(name, value, 0.0)
    if isinstance(default, tuple):
        if name == "known" and isinstance(value, str | Path):
            return (str(value),)
        if isinstance(value, list | tuple) and all(isinstance(item, str | Path) for item in value):
            return tuple(map(str, value))
    elif isinstance(default, float):
        if type(value) in (int, float) and abs(value) <= sys.float_info.max:
            return float(value)
    elif isinstance(default, str) and isinstance(value, Path):
        return str(value)
    elif type(value) is type(default):
        return value
    kinds = {tuple: "a list of text", float: "a number", int: "a whole number", bool: "true or false", str: "text"}
    raise InputError(f"{name} must be {kinds[type(default)]}, not {reprlib.repr(value)}.")


def _read_toml(name: str) -> dict[str, Any]:
    if not name.lower().endswith(".toml"):
        raise InputError(f"Unknown preset {name!r}. Choose from {', '.join(PRESETS)}, or give a .toml file.")
    try:
        values = tomllib.loads(Path(name).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the settings in {name}: {error}") from error
    base = values.pop("preset", "default")
    if not isinstance(base, str) or base not in PRESETS:
        raise InputError(f"{name} starts from the unknown preset {base!r}. Choose from {', '.join(PRESETS)}.")
    return PRESETS[base] | values
