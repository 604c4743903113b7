"""A bank goes on only with the models that it was made with."""

import json
from unittest.mock import patch

import pytest

from speakeasy_batch import InputError, Settings, generate
from speakeasy_batch.bank.manifest import read_manifest
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.models import hub
from speakeasy_batch.models.sources import resolve_model
from speakeasy_batch.settings import PRESETS
from speakeasy_batch.stages import preflight
from testbed.banks import StandIn

GPT2 = "openai-community/gpt2"


def build(out, **options):
    """With real fingerprints and revisions, and no weights loaded. Returns the revisions that workers were given."""
    given = []

    def results(_, stage, shards):
        given.append(stage.loader.revisions)
        return StandIn().results(stage, shards)

    with patch.object(Runner, "results", results), patch.object(preflight, "check_models"):
        generate(words=["cat"], out=out, **options)
    return given


@pytest.fixture
def adapter(tmp_path):
    for folder, config, weights in (
        ("base", "config.json", "model.safetensors"),
        ("adapter", "adapter_config.json", "adapter_model.safetensors"),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / weights).write_text(f"weights of the {folder}")
        (tmp_path / folder / config).write_text(
            json.dumps({"base_model_name_or_path": str(tmp_path / "base"), "lora_alpha": 16})
        )
    return tmp_path / "adapter"


@pytest.mark.parametrize("preset", PRESETS)
def test_every_model_of_a_preset_is_pinned(preset):
    settings = Settings.preset(preset)
    names = {resolve_model(settings.model).base, settings.perplexity_model, settings.sbert_model}
    revisions = preflight.revisions_of(settings, {})
    assert names <= revisions.keys()
    assert revisions.items() <= hub.PINNED.items()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("base/model.safetensors", "weights", "other weights"),
        ("base/config.json", "16", "17"),
        ("adapter/adapter_config.json", ": 16", ": 32"),
    ],
)
def test_a_changed_base_or_configuration_is_noticed(out, adapter, file, old, new):
    build(out, model=str(adapter), n=1)
    path = adapter.parent / file
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=r"the base or the configuration of the model .* has changed"):
        build(out, n=2)
    assert build(out, n=2, regenerate=True)


def test_a_moved_adapter_is_the_same_adapter(out, adapter):
    build(out, model=str(adapter), n=1)
    assert build(out, model=str(adapter.rename(adapter.with_name("moved"))), n=2)
    assert [run["edition"] for run in read_manifest(out)["runs"]] == [1, 1]


def test_a_bank_keeps_its_revision_when_the_pin_moves(out):
    [first] = build(out, preset="thesis", n=1)
    with patch.dict(hub.PINNED, {GPT2: "f" * 40}):
        assert build(out, n=2) == [first]
        [later] = build(out, regenerate=True)
    assert (first[GPT2], later[GPT2]) == (hub.PINNED[GPT2], "f" * 40)
    assert [run["edition"] for run in read_manifest(out)["runs"]] == [1, 1, 2]


def test_the_revision_of_any_other_model_is_recorded(out, tmp_path, monkeypatch):
    repository = tmp_path / "models--team--writer"
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))

    def publish(commit):
        for folder in (repository / "refs", repository / "snapshots" / commit):
            folder.mkdir(parents=True, exist_ok=True)
        (repository / "refs" / "main").write_text(commit)
        for name in ("config.json", "model.safetensors", "tokenizer.json"):
            (repository / "snapshots" / commit / name).write_text("{}")

    publish("a" * 40)
    build(out, preset="thesis", model="team/writer", n=1)
    publish("b" * 40)
    assert build(out, n=2)[0]["team/writer"] == "a" * 40
    assert [run["revisions"]["team/writer"] for run in read_manifest(out)["runs"]] == ["a" * 40] * 2


@pytest.mark.parametrize("preset", ["thesis", Settings.preset("thesis")], ids=["name", "object"])
def test_a_bank_made_without_the_guarantee_goes_on_without_it_until_it_is_regenerated(tmp_path, preset):
    def guarantees():
        return [run["settings"].get("guarantee") for run in read_manifest(tmp_path / "bank")["runs"]]

    build(tmp_path / "bank", preset=Settings.preset("thesis", guarantee=False, n=1))  # as release 0.1 recorded it
    build(tmp_path / "bank", preset=preset, n=2)
    assert guarantees() == [None, None]
    with pytest.raises(InputError, match="guarantee False, now True"):
        build(tmp_path / "bank", guarantee=True, n=3)
    build(tmp_path / "bank", preset=preset, regenerate=True)
    assert guarantees() == [None, None, True]


def test_a_bank_of_the_earlier_best_goes_on_with_its_own_writer(tmp_path):
    earlier = {"model": "HuggingFaceTB/SmolLM3-3B", "candidates": 4, "quality_rounds": 2}
    build(tmp_path / "bank", preset=Settings.preset("best", n=1, **earlier))
    build(tmp_path / "bank", preset=Settings.preset("best", n=2))
    assert earlier.items() <= read_manifest(tmp_path / "bank")["runs"][1]["settings"].items()
    with pytest.raises(InputError, match="SmolLM3-3B, now speakeasy-smollm2"):
        build(tmp_path / "bank", preset=Settings(n=3))
