"""Weights that are kept on disk must give what freshly made ones do, whatever has happened to the files."""

import os
import shutil
import subprocess
import sys

import pytest
import torch
from peft import LoraConfig, get_peft_model
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForCausalLM

from speakeasy_batch.models import hardware, prepared, products
from speakeasy_batch.models.checkpoint import Checkpoint
from speakeasy_batch.models.embedder import SBERT, Embedder
from speakeasy_batch.models.hub import model_folder
from speakeasy_batch.models.int8 import Int8Linear
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.transformer import causal_attention
from testbed.kernels import KERNELS, use_kernels
from testbed.tiny_models import tiny_gpt2, tiny_llama

CPU = torch.device("cpu")
needs_x86 = pytest.mark.skipif("x86" not in KERNELS, reason="needs a CPU with AVX2")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(prepared, "LEAST_MODEL_BYTES", 0)
    return prepared.cache_folder()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return tiny_llama(tmp_path_factory.mktemp("llama"))


@pytest.fixture
def reads(monkeypatch):
    """The layers whose float weights were read."""
    layers, matrix = [], Checkpoint.matrix
    monkeypatch.setattr(
        Checkpoint, "matrix", lambda own, *names, **how: layers.append(names) or matrix(own, *names, **how)
    )
    return layers


@torch.inference_mode()
def logits(folder, precision="int8"):
    model = LanguageModel.load(str(folder), precision, CPU, "thesis").transformer
    return model.logits(model.forward(torch.arange(20)[None], torch.arange(20)[None], causal_attention)[0][0])


@pytest.mark.parametrize("kernels", KERNELS)
@pytest.mark.parametrize("make", [tiny_gpt2, tiny_llama])
def test_a_second_start_reads_no_float_weight_and_gives_the_same_logits(make, kernels, tmp_path, reads, monkeypatch):
    use_kernels(kernels, monkeypatch)
    folder = make(tmp_path / "model")
    first = logits(folder)
    assert reads
    reads.clear()
    assert torch.equal(logits(shutil.copytree(folder, tmp_path / "a copy")), first)
    assert not reads
    exact = logits(folder, "float32")
    assert (first - exact).norm() < 0.1 * exact.norm()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-999] + bytes([data[-999] ^ 4]) + data[-998:],
        lambda data: data[:20] + bytes(len(data) - 20),
    ],
    ids=["empty", "cut short", "one bit", "zeros"],
)
def test_a_damaged_file_is_made_again(llama, cache, reads, damage):
    first = logits(llama)
    [file] = cache.glob("*/output.safetensors")
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    reads.clear()
    assert torch.equal(logits(llama), first)
    assert len(reads) == 1
    assert file.read_bytes() == whole


@needs_x86
def test_weights_in_another_cpus_layout_are_made_again(llama, reads, monkeypatch):
    first, count = logits(llama), len(reads)
    blank = products._blank
    monkeypatch.setattr(products, "_blank", lambda *shape: (blank(*shape)[0], 7))
    assert torch.equal(logits(llama), first)
    assert len(reads) == 2 * count


def test_a_changed_adapter_or_base_does_not_get_the_old_weights(tmp_path):
    base, adapter = tiny_llama(tmp_path / "base"), tmp_path / "adapter"
    for change in ("adapter", "adapter", "base"):
        model = AutoModelForCausalLM.from_pretrained(base)
        if change == "base":
            with torch.no_grad():
                model.model.layers[0].mlp.down_proj.weight.normal_()
            model.save_pretrained(base)
        else:
            config = LoraConfig(target_modules="all-linear", init_lora_weights=False)
            get_peft_model(model, config).save_pretrained(adapter)
        exact = logits(adapter, "float32")
        assert (logits(adapter) - exact).norm() < 0.1 * exact.norm()


def test_a_cache_that_cannot_be_written_costs_one_line(llama, cache, capsys):
    cache.parent.mkdir(parents=True)
    cache.write_text("a file in the folder's place")
    assert logits(llama).isfinite().all()
    assert capsys.readouterr().err.count("Cannot keep weights in") == 1


def test_the_models_that_were_used_longest_ago_make_room(llama, cache, monkeypatch):
    monkeypatch.setattr(prepared, "MOST_BYTES", 25)
    for age, name in enumerate(["new", "older", "oldest"]):
        (cache / name).mkdir(parents=True)
        (cache / name / "layer").write_bytes(bytes(10))
        os.utime(cache / name, (0, 1000 - age))
    (cache / ".DS_Store").touch()
    logits(llama)
    assert sorted(path.name for path in cache.iterdir() if len(path.name) < 24) == [".DS_Store", "new", "older"]


@needs_x86
def test_with_vnni_switched_off_nothing_overflows():
    script = """if True:
        import torch
        from speakeasy_batch.models.hardware import int8_kernels
        from speakeasy_batch.models.int8 import Int8Linear
        torch.manual_seed(0)
        weight, x = torch.randn(128, 256), torch.randn(32, 256)
        for normed in (False, True):
            made = Int8Linear.of(weight.clone(), None, normed)
            for layer in (made, Int8Linear.restored(made.stored(), normed)):
                assert (layer(x) - x @ weight.T).norm() < 0.03 * (x @ weight.T).norm()
        print(int8_kernels())
    """
    variables = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables, text=True) == "x86\n"


@needs_x86
def test_with_only_avx2_a_layer_is_a_convolution_that_gives_the_exact_product():
    script = """if True:
        import torch
        from speakeasy_batch.models.int8 import Int8Linear
        torch.manual_seed(0)
        kind = type(Int8Linear.of(torch.randn(32, 32), None)._product)
        for rows, inputs, outputs in [(1, 64, 8), (0, 32, 32), (7, 96, 101), (300, 256, 50), (3, 256, 50)]:
            integers = torch.randint(-63, 64, (outputs, inputs), dtype=torch.int8)
            x, bias = torch.randint(256, (rows, inputs), dtype=torch.uint8), torch.arange(outputs).float()
            scales = 2.0 ** torch.randint(-2, 2, [outputs])
            made = kind.of(integers, scales)
            for product in (made, kind.restored(made.stored())):
                assert torch.equal(product(x, bias), ((x.long() - 128) @ integers.long().T) * scales + bias)
        print(kind.__name__)
    """
    variables = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables, text=True) == "ConvolutionProduct\n"


@needs_x86
@pytest.mark.parametrize("largest", [False, True])
def test_the_vnni_kernels_or_their_stand_in_give_the_exact_product(largest, monkeypatch):
    use_kernels("vnni", monkeypatch)
    torch.manual_seed(0)
    integers = torch.randint(-127, 128, (50, 256), dtype=torch.int8)
    x = torch.randint(256, (7, 256), dtype=torch.uint8)
    if largest:
        integers, x = integers[:, :1].sign().expand(-1, 256) * 127, x.fill_(255)
    product = type(Int8Linear.of(torch.randn(32, 32), None)._product).of(integers, torch.ones(50))
    assert torch.equal(product(x), ((x.long() - 128) @ integers.long().T).float())


@pytest.mark.parametrize(
    ("features", "kernels"),
    [({"neon": True}, "portable"), ({"avx2": True}, "x86"), ({"avx2": True, "avx_vnni": True}, "vnni")],
    ids=["ARM", "AVX2", "AVX-VNNI"],
)
def test_each_kind_of_cpu_gets_its_kernels(features, kernels, monkeypatch):
    if kernels not in KERNELS:
        pytest.skip("needs an x86 CPU")
    if hardware.int8_kernels() != "vnni":
        monkeypatch.setattr(hardware, "_overflows", lambda: False)  # as on a CPU that really has those features
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr(hardware, "has_onednn", hardware.has_onednn.__wrapped__)
    assert hardware.int8_kernels.__wrapped__() == kernels
    assert hardware.choose_precision("auto", CPU) == "int8"


def test_the_usual_sbert_gives_what_sentence_transformers_does():
    texts = ["A cat.", "  The HARBOUR was closed, wasn't it? ", "", "very " * 400]
    wanted = SentenceTransformer(model_folder(SBERT), device="cpu").encode(texts)
    assert Embedder(CPU)(texts) == pytest.approx(wanted, abs=1e-5)
