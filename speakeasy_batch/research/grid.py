"""A sweep's TOML file: settings as in a preset's file, and a [grid] of values to try."""

import math
import tomllib
from dataclasses import dataclass
from itertools import product
from typing import Any

from speakeasy_batch.errors import InputError
from speakeasy_batch.settings import PRESETS, Settings
from speakeasy_batch.storage import Location, read_bytes, redact

# What a grid may vary, and the short names in a point's folder name.
AXES = {"k2t_lambda": "lambda", "k2t_growth": "c", "typical_p": "tau", "temperature": "t"}
MAX_POINTS = 500


@dataclass(frozen=True)
class Grid:
    axes: list[str]
    points: list[Settings]  # the first has the first value of every axis


def tuning_of(settings: Settings) -> dict[str, float]:
    return {axis: getattr(settings, axis) for axis in AXES}


def point_name(settings: Settings) -> str:
    """From all the axes, so that a point keeps its bank when the grid grows."""
    return "_".join(f"{AXES[axis]}{value!r}" for axis, value in tuning_of(settings).items())


def read_grid_file(file: Location) -> Grid:
    try:
        values = tomllib.loads(read_bytes(file).decode("utf-8-sig"))
    except FileNotFoundError as error:
        raise InputError(f"The grid {redact(file)} does not exist.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the grid {redact(file)} as TOML in UTF-8: {error}") from error
    try:
        return _grid(values)
    except InputError as error:
        raise InputError(f"In {redact(file)}: {error}") from error


def _grid(values: dict[str, Any]) -> Grid:
    table, preset = values.pop("grid", None), values.pop("preset", "default")
    if not isinstance(table, dict) or not table:
        raise InputError("A [grid] table is needed, with lines such as temperature = [0.6, 0.8].")
    if not isinstance(preset, str) or preset not in PRESETS:
        raise InputError(f"Unknown preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    axes = {axis: listed if isinstance(listed, list) else [listed] for axis, listed in table.items()}
    for axis, listed in axes.items():
        if axis not in AXES:
            raise InputError(f"[grid] can vary {', '.join(AXES)}, but not {axis!r}. Put fixed settings above it.")
        if axis in values:
            raise InputError(f"{axis} is given twice: above [grid] and in it.")
        if not listed:
            raise InputError(f"{axis} has no values.")
    if (size := math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise InputError(f"The grid has {size:,} points, and the limit is {MAX_POINTS}.")

    # With the guarantee, every point's drafts would have their word, whatever K2T did.
    base = Settings.preset(preset, guarantee=False).changed(values)
    points = [base.changed(dict(zip(axes, point, strict=True))) for point in product(*axes.values())]
    if repeating := [axis for axis, listed in axes.items() if len(set(listed)) < len(listed)]:
        raise InputError(f"{repeating[0]} has the same value twice.")
    return Grid(list(axes), points)
