"""Which settings a run uses: those that the bank recorded, unless the caller says otherwise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speakeasy_batch.bank.manifest import Manifest
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.sources import BUILT_IN_MODELS
from speakeasy_batch.progress import say
from speakeasy_batch.settings import COURSE_SETTINGS, FREE_SETTINGS, LATER_SETTINGS, PRESETS, SERVER_SETTINGS, Settings
from speakeasy_batch.stages.course import known_with_files_read
from speakeasy_batch.stages.inputs import INPUT_SETTINGS
from speakeasy_batch.storage import is_uri, redact
from speakeasy_batch.words.blocklist import with_files_read

# These are about the team and not the generator, so they stay when a bank moves to another built-in preset.
_TEAM_SETTINGS = ("n", "seed", "corpus", "blocklist", "inflect", "level", *COURSE_SETTINGS)
# Where they differed from today's.
_RELEASE_PRESETS: dict[str, dict[str, Any]] = {
    "thesis": {"guarantee": False},
    "best": {"model": "HuggingFaceTB/SmolLM3-3B", "candidates": 4, "quality_rounds": 2},
}


@dataclass(frozen=True)
class Choice:
    settings: Settings
    preset: str | None  # None for a Settings object
    sets_n: bool  # if not, each entry that the bank has goes on wanting what it did


def choose_settings(
    manifest: Manifest | None, preset: str | Path | Settings | None, changes: Mapping[str, Any], *, regenerate: bool
) -> Choice:
    last = manifest["runs"][-1] if manifest else None
    name = None if preset is None or isinstance(preset, Settings) else str(preset)
    is_complete = preset is not None and name not in PRESETS  # an object or a file says all that is meant

    if isinstance(preset, Settings):
        base = preset
    elif last is None or is_complete:
        name = name or "default"
        base = Settings.preset(name)
    elif name is None or (name == last["preset"] and not regenerate):
        # The same command must go on working after an upgrade has changed what the preset's name means.
        name, base = last["preset"], recorded_settings(last)
    else:
        base = Settings.preset(name, **{key: value for key, value in last["settings"].items() if key in _TEAM_SETTINGS})
    if last and not regenerate:
        base = _as_first_meant(base, recorded=last["settings"], changes=changes)
    settings = base.changed(changes)
    if is_complete or "blocklist" in changes:
        of_preset = base.blocklist if is_complete and settings.blocklist else ()
        recorded = last["settings"]["blocklist"] if last and not regenerate else None
        settings = settings.changed({"blocklist": _blocklist(of_preset, settings.blocklist, recorded)})
    if is_complete or "known" in changes:
        settings = settings.changed({"known": known_with_files_read(settings.known)})
    return Choice(with_absolute_paths(settings), name, is_complete or "n" in changes)


def _as_first_meant(base: Settings, recorded: Mapping[str, Any], changes: Mapping[str, Any]) -> Settings:
    """A file or an object that starts from a preset has today's values, and the bank may have release 0.1's."""
    for preset, earlier in _RELEASE_PRESETS.items():
        today = Settings.preset(preset)
        has_todays = all(name not in changes and getattr(base, name) == getattr(today, name) for name in earlier)
        if has_todays and all(recorded.get(name, getattr(Settings, name)) == was for name, was in earlier.items()):
            shown = ", ".join(f"{name} {was}" for name, was in earlier.items())
            say(f"This bank goes on with {shown}, as it was made. For today's `{preset}`, add --regenerate.")
            return base.changed(earlier)
    return base


def _blocklist(of_preset: Sequence[str], given: Sequence[str], recorded: Sequence[str] | None) -> tuple[str, ...]:
    """The given one adds to a preset's. In release 0.1 it replaced it, and a bank made so goes on as it was."""
    own = with_files_read(given)
    if recorded is not None and set(recorded) == set(own):
        return own
    return tuple(dict.fromkeys((*with_files_read(of_preset), *own)))


def recorded_settings(run: Mapping[str, Any]) -> Settings:
    try:
        return Settings().changed(run["settings"])
    except InputError as error:
        raise InputError(
            f"This speakeasy-batch cannot follow the bank's recorded settings: {error} "
            "Upgrade it, or choose new ones with `generate --regenerate --preset NAME`."
        ) from error


def recorded_revisions(manifest: Manifest) -> dict[str, str]:
    """The commits of the hub's models that the bank's last run used. Format 1 recorded none."""
    return dict(manifest["runs"][-1].get("revisions", {})) if manifest["runs"] else {}


def with_absolute_paths(settings: Settings) -> Settings:
    """The next run may start in another folder."""
    paths = {
        name: str(Path(value).expanduser().absolute())
        for name in INPUT_SETTINGS
        if (value := getattr(settings, name))
        and value not in BUILT_IN_MODELS
        and not is_uri(value)
        and Path(value).expanduser().exists()
    }
    return settings.changed(paths)


def settings_record(settings: Settings) -> dict[str, Any]:
    unset = {name for name in LATER_SETTINGS if getattr(settings, name) == getattr(Settings, name)}
    record = {name: value for name, value in settings.as_dict().items() if name not in (*unset, *SERVER_SETTINGS)}
    return record | {name: redact(getattr(settings, name)) for name in INPUT_SETTINGS}


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """How two runs differ in what decides their sentences. Files are compared by content, wherever they now lie."""
    found, unset = [], {name: getattr(Settings, name) for name in LATER_SETTINGS}
    for name, value in (unset | new["settings"]).items():
        was = old["settings"].get(name, unset.get(name, value))
        if name == "model" and has_newer_model(old, new):
            continue
        if name in new["fingerprints"]:
            if old["fingerprints"].get(name) != new["fingerprints"][name]:
                change = f"{_shown(was)} has changed" if was == value else f"{_shown(was)}, now {_shown(value)}"
                found.append(f"{name} {change}")
        elif name not in FREE_SETTINGS and _comparable(was) != _comparable(value):
            found.append(f"{name} {_shown(was)}, now {_shown(value)}")
    return found or _unseen_differences(old, new)


def has_newer_model(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """An upgrade replaced the built-in model. Its old weights are gone, so the bank goes on with the new."""
    name = new["settings"]["model"]
    is_built_in = name in BUILT_IN_MODELS and name == old["settings"]["model"]
    return is_built_in and old["fingerprints"].get("model") != new["fingerprints"]["model"]


def _unseen_differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Those that no setting shows. A run that recorded less is taken to agree."""
    found = [
        f"{name} at revision {was[:12]}, now {now[:12]}"
        for name, was in old.get("revisions", {}).items()
        if (now := new["revisions"].get(name, was)) != was
    ]
    setup = new["fingerprints"]["model_setup"]
    if old["fingerprints"].get("model_setup", setup) != setup and not has_newer_model(old, new):
        found.append(f"the base or the configuration of the model {new['settings']['model']} has changed")
    return found


def _comparable(value: Any) -> Any:
    return set(value) if isinstance(value, list) else value


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"of {len(value):,} words" if len(value) > 10 else f"[{', '.join(value)}]"
    return "(the default)" if value == "" else str(value)
