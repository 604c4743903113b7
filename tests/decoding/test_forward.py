"""The forward pass, cache and int8 layers against transformers and peft."""

from functools import partial

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from speakeasy_batch.decoding.cache import Batch, Prefix
from speakeasy_batch.decoding.tiles import TileStore
from speakeasy_batch.models.checkpoint import Checkpoint
from speakeasy_batch.models.families import FAST_FAMILIES
from speakeasy_batch.models.int8 import Int8Linear
from speakeasy_batch.models.language_model import FAMILIES
from speakeasy_batch.models.likelihood import read, read_states
from testbed.kernels import KERNELS, use_kernels
from testbed.tiny_models import tiny_gpt2, tiny_llama, tiny_qwen2, tiny_qwen3, tiny_smollm3

CPU = torch.device("cpu")
MAKERS = {"gpt2": tiny_gpt2, "llama": tiny_llama, "smollm3": tiny_smollm3, "qwen2": tiny_qwen2, "qwen3": tiny_qwen3}


@pytest.fixture(scope="module", params=FAST_FAMILIES)
def pair(request, tmp_path_factory):
    """The reference and our model, with random gains, biases and adapter, so that none can be skipped unseen."""
    folder = tmp_path_factory.mktemp("model")
    base = MAKERS[request.param](folder / "base", tie_word_embeddings=request.param == "gpt2")
    torch.manual_seed(1)
    reference = AutoModelForCausalLM.from_pretrained(base).requires_grad_(False)
    for weight in reference.parameters():
        weight += 0.2 * torch.randn_like(weight)
    reference.save_pretrained(base, max_shard_size="4MB")
    (base / "model.safetensors").unlink(missing_ok=True)
    lora = LoraConfig(
        r=4,
        lora_alpha=2,
        target_modules="all-linear",
        init_lora_weights=False,
        fan_in_fan_out=request.param == "gpt2",
    )
    reference = get_peft_model(reference, lora).eval().requires_grad_(False)
    reference.save_pretrained(folder / "adapter")
    checkpoint = Checkpoint(str(base), folder / "adapter")
    return reference, FAMILIES[checkpoint.config.model_type](checkpoint, "float32", CPU)


def expected(reference, tokens):
    return reference(input_ids=torch.tensor([tokens])).logits[0].log_softmax(-1)


@pytest.mark.parametrize("fixed_shapes", [False, True])
@pytest.mark.parametrize("shared", [0, 2, 19])
@torch.inference_mode()
def test_logits_match_with_mixed_prompts_while_rows_part_and_leave(pair, shared, fixed_shapes):
    reference, model = pair
    prefix, prompts, owners = list(range(40, 40 + shared)), [[5], [9, 300, 7, 11, 12], [21, 22]], [0, 0, 1, 2, 2]
    start = TileStore(model).start if fixed_shapes else partial(Batch, model)
    batch = start(Prefix.read(model, prefix), prompts, owners, 4)
    texts, computed = [prefix + prompts[owner] for owner in owners], []
    for tokens in ([8, 8, 8, 3, 4], [6, 7, 0, 9, 9], [0, 5, 5, 0], [2, 0]):  # a zero ends its row
        for text, row in zip(texts, batch.logits[batch.source], strict=True):
            torch.testing.assert_close(row.log_softmax(-1), expected(reference, text)[-1], atol=2e-4, rtol=0)
        going = [row for row, token in enumerate(tokens) if token]
        batch.keep(torch.tensor(going))
        texts = [[*texts[row], tokens[row]] for row in going]
        computed.append(len(batch.step(torch.tensor([text[-1] for text in texts]))))
    assert fixed_shapes or computed == [4, 4, 2, 1]


def test_reading_matches_and_does_not_depend_on_the_batch(pair):
    reference, model = pair
    texts = [([1], [5, 6, 7]), ([1, 2, 3], [9]), ([4], [8] * 9), ([4], [3])]
    texts += [([1, 2, 3], [5, 6, 7]), ([7, 2], [4, 4]), ([1, 2, 3], [8] * 9), ([7, 2], [6])]  # prompts are shared
    for (prompt, completion), reading in zip(texts, read(model, texts), strict=True):
        rows = expected(reference, prompt + completion)[len(prompt) - 1 :]
        wanted = [rows[place, token].item() for place, token in enumerate(completion)]
        assert reading.log_probs == pytest.approx(wanted, abs=2e-4)
        [alone] = read(model, [(prompt, completion)])
        assert alone.log_probs == pytest.approx(reading.log_probs, abs=1e-4)
        torch.testing.assert_close(alone.states, reading.states, atol=2e-3, rtol=2e-3)
    for states, reading in zip(read_states(model, texts), read(model, texts), strict=True):
        assert torch.equal(states, reading.states)


@pytest.mark.parametrize("kernels", KERNELS)
def test_int8_survives_a_huge_channel_and_keeps_rows_apart(kernels, monkeypatch):
    use_kernels(kernels, monkeypatch)
    torch.manual_seed(0)
    weight, bias, x = torch.randn(600, 256), torch.randn(600), torch.randn(40, 256)
    x[:, 3] = 60
    weight[:, 3] = 0  # so the error is not hidden behind that channel's own product
    x[1] *= 1000
    layer, exact = Int8Linear.of(weight.clone(), bias), x @ weight.T + bias
    for rows in (2, 40):  # few rows may take another kernel
        errors = (layer(x[:rows]) - exact[:rows]).norm(dim=1) / exact[:rows].norm(dim=1)
        assert errors.max() < 0.1  # about 0.27 with no rotation
    torch.testing.assert_close(layer(x[:20]), layer(x)[:20], rtol=1e-4, atol=1e-2)


def assert_not_cut_off(x):
    torch.manual_seed(0)
    weight = torch.randn(96, x.shape[1])
    exact = x @ weight.T
    assert (Int8Linear.of(weight.clone(), None, normed=True)(x) - exact).norm() < 0.03 * exact.norm()


@pytest.mark.parametrize("kernels", KERNELS)
@pytest.mark.parametrize("inputs", [1280, 2048, 4096])
def test_a_wide_normed_row_with_two_huge_neighbours_is_not_cut_off(inputs, kernels, monkeypatch):
    use_kernels(kernels, monkeypatch)
    x = torch.zeros(1, inputs)
    x[0, [66, 70]] = (inputs / 2) ** 0.5
    assert_not_cut_off(x)


@pytest.mark.parametrize("kernels", KERNELS)
@pytest.mark.parametrize("inputs", [768, 1280, 2048, 4096])
def test_a_normed_row_that_is_all_in_one_channel_is_not_cut_off(inputs, kernels, monkeypatch):
    use_kernels(kernels, monkeypatch)
    assert_not_cut_off(torch.eye(inputs)[[0, 77, 78, 200, 500]] * inputs**0.5)
