"""`download`, from a hub that is a function which writes small files into the cache."""

import json
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import huggingface_hub
import pytest
import torch
from huggingface_hub.utils import filter_repo_objects, httpx

from speakeasy_batch import InputError, Settings, download
from speakeasy_batch.models.hub import PINNED, cached_folder, model_folder
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.quality.assessor import Assessor
from testbed.command_line import speakeasy

USUAL = ["config.json", "tokenizer.json", "model.safetensors"]
UNWANTED = ["pytorch_model.bin", "onnx/model.onnx", "onnx/config.json"]
FILES = {
    "team/dense": [*USUAL, "2_Dense/config.json", "2_Dense/model.safetensors"],
    "team/pickled": ["config.json", "tokenizer.json"],
}
GPT2, SMOLLM2, SMOLLM3 = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "HuggingFaceTB/SmolLM3-3B"
ROBERTA, DISTILGPT2, MINILM = "FacebookAI/roberta-base", Settings.perplexity_model, Settings.sbert_model


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    return tmp_path / "hub"


@pytest.fixture
def asked(cache, monkeypatch):
    """Each name and revision that the hub was asked for."""
    calls = []

    def put(name, revision, files):
        calls.append((name, revision))
        repository = cache / f"models--{name.replace('/', '--')}"
        snapshot = repository / "snapshots" / (revision or "a" * 40)
        texts = {snapshot / file: "{}" for file in files} | ({} if revision else {repository / "refs/main": "a" * 40})
        for path, text in texts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return snapshot

    def snapshot_download(name, revision, allow_patterns, ignore_patterns, **_):
        patterns = {"allow_patterns": allow_patterns, "ignore_patterns": ignore_patterns}
        return str(put(name, revision, filter_repo_objects(FILES.get(name, USUAL) + UNWANTED, **patterns)))

    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda name, file, revision, **_: str(put(name, revision, [file]) / file)
    )
    return calls


def toml(folder, **values):
    (folder / "own.toml").write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in values.items()))
    return folder / "own.toml"


class LookedUp(BaseException):
    """Stops a model from loading, past any `except Exception`."""


@pytest.mark.parametrize("values", [{}, {"model": "HuggingFaceTB/SmolLM3-3B"}, {"sbert_model": "team/dense"}], ids=str)
def test_it_fetches_just_what_a_worker_looks_for(asked, tmp_path, monkeypatch, values):
    preset = toml(tmp_path, **values)
    download(preset)
    settings, looked_up = Settings.preset(preset), set()

    def look_up(name, _file, revision):
        looked_up.add((name, revision or "a" * 40))
        raise LookedUp

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", look_up)
    with pytest.raises(LookedUp):
        LanguageModel.load(settings.model, "auto", torch.device("cpu"))
    for scorer in (member for member in vars(Assessor).values() if isinstance(member, cached_property)):
        with pytest.raises(LookedUp):
            scorer.func(Assessor(settings))
    assert {(name, revision or "a" * 40) for name, revision in asked} == looked_up


def test_the_command_says_where_the_models_are_and_asks_only_once(asked, cache):
    first = speakeasy("download", "--preset", "thesis")
    assert asked == [(name, PINNED[name]) for name in (GPT2, DISTILGPT2, MINILM)]
    assert (first.status, f"They are in {cache}\n" in first.out, "HF_HUB_OFFLINE=1" in first.out) == (0, True, True)
    assert speakeasy("download", "--preset", "thesis") == (0, first.out, "")
    assert len(asked) == 3


@pytest.mark.parametrize(
    ("command", "more"),
    [
        ("distractors", {SMOLLM2, ROBERTA}),
        ("translate", {SMOLLM3, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}),
        ("speak", {"rhasspy/piper-voices"}),
    ],
    ids=["distractors", "translate", "speak"],
)
def test_other_commands_add_their_models(asked, command, more):
    assert set(download("thesis", also=command).sizes) == {GPT2, DISTILGPT2, MINILM, *more}
    assert all(revision == PINNED[name] for name, revision in asked)


def test_an_adapters_base_is_fetched_as_it_was_trained_and_a_folder_is_not(asked, tmp_path):
    for folder, name, text in (
        ("adapter", "adapter_config.json", '{"base_model_name_or_path": "team/base"}'),
        ("adapter", "speakeasy.json", json.dumps({"prompt": "entry", "base_revision": "b" * 40})),
        ("adapter", "adapter_model.safetensors", ""),
        ("plain", "config.json", "{}"),
        ("plain", "model.safetensors", ""),
    ):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / name).write_text(text)
    folders = {"model": str(tmp_path / "adapter"), "perplexity_model": str(tmp_path / "plain")}
    download(toml(tmp_path, preset="thesis", gates=["wrong_pos"], **folders))
    assert asked == [("team/base", "b" * 40), (ROBERTA, PINNED[ROBERTA]), (MINILM, PINNED[MINILM])]


def test_an_sbert_models_dense_layer_comes_too_even_if_the_rest_was_here(asked):
    folder = Path(model_folder("team/dense"))
    here = {file.relative_to(folder).as_posix() for file in folder.rglob("*.*")}
    assert here == set(FILES["team/dense"])
    (folder / "2_Dense/model.safetensors").unlink()
    assert cached_folder("team/dense") is None
    assert Path(model_folder("team/dense"), "2_Dense/model.safetensors").exists()


def test_a_model_that_could_not_load_is_not_called_fetched(asked, tmp_path):
    with pytest.raises(InputError, match="team/pickled is not whole"):
        download(toml(tmp_path, model="team/pickled"))


@pytest.mark.parametrize("option", ["--preset", "--also"])
def test_a_wrong_name_is_refused_before_anything_is_fetched(asked, option):
    status, out, err = speakeasy("download", option, "quick")
    assert (status, out, "'quick'. Choose from" in err, asked) == (2, "", True, [])


def test_a_name_that_the_hub_cannot_have_is_bad_input_and_a_broken_transfer_is_not(cache, tmp_path, monkeypatch):
    assert speakeasy("download", "--preset", toml(tmp_path, model="not a name")).status == 2

    def break_off(*_, **__):
        raise httpx.ReadError("Connection reset by peer")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", break_off)
    status, _, err = speakeasy("download")
    assert (status, err.endswith("Connection reset by peer\n")) == (1, True)


def test_with_no_network_it_fails_in_one_line_and_imports_no_torch(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    program = """
import sys
sys.modules.update(dict.fromkeys(["torch", "transformers", "ray"]))
from speakeasy_batch.cli.app import main
main(["download"])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (1, "", False)
    assert f"it is not in {tmp_path}, and the model hub did not give it (HF_HUB_OFFLINE is set)" in done.stderr
