"""Which path a model takes, and what is refused before a worker starts or any weights are fetched."""

import json
import shutil
from pathlib import Path

import huggingface_hub
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM

from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.errors import InputError
from speakeasy_batch.models import size
from speakeasy_batch.models.families import beyond_fast_path
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.likelihood import read
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages import preflight
from testbed.command_line import speakeasy
from testbed.tiny_models import tiny_model
from testbed.tiny_tokenizers import mistral_tokenizer

CPU, GIB = torch.device("cpu"), 2**30
FP8 = {"quant_method": "fp8", "activation_scheme": "dynamic", "weight_block_size": [16, 16]}
LLAMA_70B = {
    "hidden_size": 8192,
    "intermediate_size": 28672,
    "num_hidden_layers": 80,
    "num_attention_heads": 64,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "vocab_size": 128256,
    "tie_word_embeddings": False,
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("llama"), "llama", mistral_tokenizer(), initializer_range=0.3)


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def configure(folder, file="config.json", **changes):
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | changes))


def refusal(model, out, *options):
    status, _, err = speakeasy(
        "generate", "--words", "cat", "--preset", "thesis", "--model", model, "--out", out, *options
    )
    assert status == 2
    assert not out.exists()
    return err


def to_fp8(folder, scale_name):
    """Stores each layer in FP8, with a scale for each block. Returns the weights that this stands for."""
    stored = load_file(folder / "model.safetensors")
    meant = dict(stored)
    for name in [name for name in stored if name.endswith("proj.weight")]:
        scales = 0.01 + 0.02 * torch.rand([length // 16 for length in stored[name].shape])
        spread = torch.kron(scales, torch.ones(16, 16))
        stored[name] = (stored[name] / spread).to(torch.float8_e4m3fn)
        stored[name + scale_name], meant[name] = scales, stored[name].float() * spread
    save_file(stored, folder / "model.safetensors", {"format": "pt"})
    return meant


@pytest.mark.parametrize(
    ("family", "fields", "reason"),
    [
        ("qwen2", {"sliding_window": 64}, None),  # as in the real ones, it is switched off
        ("qwen3", {"use_sliding_window": True, "sliding_window": 64, "max_window_layers": 1}, "has a sliding window"),
        ("smollm3", {"use_sliding_window": True, "sliding_window": 64}, "has a sliding window"),
        ("llama", {"partial_rotary_factor": 0.5}, "has another kind of rotary positions"),
        ("llama", {"quantization_config": FP8}, "is quantised"),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, "scales its attention in another way"),
        ("mistral", {}, "is a mistral model"),
    ],
)
def test_what_the_fast_path_would_ignore_takes_the_general_one(family, fields, reason):
    assert beyond_fast_path(AutoConfig.for_model(family, **fields)) == reason


@pytest.mark.parametrize(
    "rope",
    [
        {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0},
        {"rope_type": "yarn"},
        {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [8.0] * 4},
    ],
    ids=lambda rope: rope["rope_type"],
)
def test_scaled_positions_give_transformers_probabilities_on_whichever_path(folder, rope):
    scaling = {"factor": 32.0, "original_max_position_embeddings": 64, "rope_theta": 1e4}
    configure(folder, rope_parameters=rope | scaling)
    ids = torch.arange(300, 340)[None]
    [reading] = read(LanguageModel.load(str(folder), "float32", CPU).transformer, [([300], range(301, 340))])
    expected = AutoModelForCausalLM.from_pretrained(folder)(ids).logits[0].log_softmax(-1)[range(39), ids[0, 1:]]
    assert reading.log_probs == pytest.approx(expected.tolist(), abs=5e-4)


def test_fp8_loads_with_its_scales_and_is_said_to_be_slower(folder, original, capsys):
    reference = AutoModelForCausalLM.from_pretrained(original).requires_grad_(False)
    reference.load_state_dict(to_fp8(folder, "_scale_inv"), strict=False)
    configure(folder, quantization_config=FP8)
    preflight.check_models(Settings.preset("thesis", model=folder), {})
    assert (
        "is quantised, so it writes through transformers' own forward pass, which is slower" in capsys.readouterr().err
    )
    ids = torch.tensor([[1, 300, 310, 320]])
    logits, _ = LanguageModel.load(str(folder), "float32", CPU).transformer.advance(ids, None)
    torch.testing.assert_close(logits, reference(ids).logits[:, -1], atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("scale_name", "declared", "message"),
    [
        ("_scale_inv", None, "does not say how to scale them"),
        ("_scale", FP8, "weight_scale_inv to scale them by"),
        ("_scale_inv", {"quant_method": "homemade"}, "with homemade, which transformers cannot read"),
        ("_scale_inv", {"bits": 8, "group_size": 64}, "a method that it does not name"),
        ("_scale_inv", {"quant_method": "aqlm"}, "needs another package"),
    ],
)
def test_a_checkpoint_never_loads_without_its_scales(folder, tmp_path, scale_name, declared, message):
    to_fp8(folder, scale_name)
    configure(folder, quantization_config=declared)
    assert message in refusal(folder, tmp_path / "bank")
    with pytest.raises(InputError, match=message):
        LanguageModel.load(str(folder), "float32", CPU)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"model_type": "bert"}, [], "is a bert model, which does not continue a text"),
        ({"model_type": "marian"}, [], "is a marian model, which does not continue a text"),
        ({"model_type": "next_year"}, [], "knows no next_year models"),
        ({"hidden_size": "wide"}, [], "Cannot load the model"),
        ({"max_position_embeddings": 64}, [], "reads at most 64 tokens"),
        ({"model_type": "mistral"}, ["--precision", "int8"], "Use auto"),
    ],
)
def test_a_model_that_cannot_write_is_refused(folder, tmp_path, changes, options, message):
    configure(folder, **changes)
    assert message in refusal(folder, tmp_path / "bank", *options)


def test_missing_weights_are_not_made_up(folder, tmp_path):
    configure(folder, model_type="mistral", num_hidden_layers=3)
    with pytest.raises(InputError, match=r"lack model\.layers\.2\."):
        LanguageModel.load(str(folder), "float32", CPU)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    assert "has no model.safetensors" in refusal(folder, tmp_path / "bank")


def test_a_models_own_code_is_not_run_nor_offered(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("transformers asked whether to run it"))
    (folder / "own.py").write_text("raise SystemExit('the code ran')")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    configure(folder, model_type="mistral", auto_map=classes, attn_implementation="no_such_kernel")
    assert len(LanguageModel.load(str(folder), "float32", CPU).transformer.embeddings) > 256  # as transformers has it
    configure(folder, model_type="own")
    assert "a model's code is never run" in refusal(folder, tmp_path / "bank")


@pytest.fixture
def giant(folder, tmp_path, monkeypatch):
    """A model of Llama 3 70B's shape, as the hub's cache holds it before its weights. Lists what is asked for."""
    configure(folder, **LLAMA_70B)
    (folder / "model.safetensors").unlink()
    repository, asked = tmp_path / "hub" / "models--team--giant", []
    snapshot = shutil.copytree(folder, repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(snapshot.name)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)

    def download(name, allow_patterns, **_):
        asked.extend(allow_patterns)
        return str(snapshot)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(size, "device_memory", lambda device: 64 * GIB)
    return asked


def test_a_model_too_large_is_refused_before_it_is_downloaded(giant, tmp_path):
    # Llama 3 70B has 70,553,706,496 weights, so 131.4 GiB of them.
    message = "needs at least 132.9 GiB of memory at precision bfloat16, and this machine has 64.0"
    assert message in refusal("team/giant", tmp_path / "bank", "--precision", "bfloat16", "--address", "local")
    with pytest.raises(InputError, match=message):
        LanguageModel.load("team/giant", "bfloat16", CPU)
    (tmp_path / "rows.csv").write_text("word,sentence\ncat,A cat sat.\ndog,A dog sat.\n")
    status, _, err = speakeasy("finetune", tmp_path / "rows.csv", "--base", "team/giant", "--out", tmp_path / "tuned")
    assert (status, "to be trained, and this machine has 64.0" in err) == (2, True)
    assert giant == []


def test_a_clusters_driver_leaves_the_weights_to_the_workers(giant, original, monkeypatch):
    settings = Settings.preset("thesis", model="team/giant", perplexity_model=original, sbert_model=original)
    preflight.check_models(settings, {}, Runner(ClusterOptions(address="auto")).local_device)
    assert "*.json" in giant
    assert not any("safetensors" in pattern for pattern in giant)
    assert preflight.revisions_of(settings, {})["team/giant"] == "a" * 40
    assert 75 < preflight.worker_memory(settings, {}) / GIB < 85


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(size, "_CONTAINER_LIMITS", [tmp_path / "limit"])
    for text, is_limit in (("max\n", False), ("1000\n", True)):
        Path(tmp_path, "limit").write_text(text)
        assert (size.device_memory(CPU) == 1000) == is_limit


def test_a_scorers_budget_holds_its_critic_in_float32():
    without = preflight.scorer_memory(Settings(), own_critic=False)
    assert preflight.scorer_memory(Settings(precision="float32")) - without > 4 * 1.71e9
