"""A GPU that cannot do the job leaves it to the CPU. torch is told of cards that this machine lacks."""

import warnings
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import ray
import torch

from speakeasy_batch.cluster import actor, connection, pool, runner, shipping
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.sizing import Node
from speakeasy_batch.errors import InputError
from speakeasy_batch.models import gpu
from speakeasy_batch.models.families import supported_config
from speakeasy_batch.settings import SERVED, Settings
from speakeasy_batch.speech.voices import Voice
from speakeasy_batch.stages import preflight
from speakeasy_batch.stages.distractors.recipe import Recipe
from speakeasy_batch.stages.distractors.stage import OptionsLoader
from speakeasy_batch.stages.generate.stage import GenerateLoader
from speakeasy_batch.stages.loading import GIB
from speakeasy_batch.stages.score.stage import ScoreLoader
from speakeasy_batch.stages.speak.stage import VoiceLoader
from speakeasy_batch.training.arithmetic import Arithmetic
from speakeasy_batch.training.options import TrainingOptions
from testbed.banks import StandIn, build_bank, write_rows
from testbed.command_line import speakeasy
from testbed.tiny_models import tiny_llama

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
SMOLLM2 = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def name_the_device(self, paths, device):
    raise InputError(f"Loading on {device}.")


@pytest.fixture
def install(monkeypatch):
    def install(major=8, minor=6, gib=24, answers=True, built=CUDA_13):
        def is_available():
            if not answers:
                warnings.warn("CUDA initialization: The NVIDIA driver on your system is too old", stacklevel=1)
            return answers

        card = SimpleNamespace(name="Card", major=major, minor=minor, total_memory=gib * GIB)
        seen = {
            "device_count": lambda: 1,
            "is_available": is_available,
            "get_device_properties": lambda device: card,
            "get_arch_list": lambda: built,
            "is_bf16_supported": lambda including_emulation: major >= 8,
        }
        for name, function in seen.items():
            monkeypatch.setattr(torch.cuda, name, function)
        monkeypatch.setattr(torch.version, "cuda", "13.0")
        gpu._say_once.cache_clear()

    return install


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("card", "reason"),
    [
        ({"major": 7, "minor": 5}, None),
        ({"major": 8, "minor": 9}, None),  # runs the code for 8.6
        ({"major": 13, "minor": 0}, None),  # compiled by the driver
        ({"major": 9, "minor": 4, "built": ["gfx90a", "gfx942"]}, None),
        ({"major": 7, "minor": 0}, "no kernels for the Card (compute capability 7.0)"),
        ({"major": 6, "minor": 1}, "no kernels for the Card (compute capability 6.1)"),
        ({"major": 12, "minor": 0, "built": ["sm_80", "sm_90"]}, "no kernels"),
        ({"answers": False}, "driver may be too old for torch's CUDA 13.0"),
        ({"gib": 4}, "The Card has 4.0 GiB and the job needs 5.0"),
    ],
)
def test_a_gpu_is_used_or_one_line_says_why_not(install, card, reason, capsys):
    install(**card)
    assert {gpu.default_device(lambda: 5 * GIB).type for _ in range(2)} == {"cpu" if reason else "cuda"}
    lines = capsys.readouterr().err.splitlines()
    assert [reason in line and line.endswith("runs on the CPU.") for line in lines] == ([True] if reason else [])


def test_a_machine_with_no_gpu_hears_nothing(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert (gpu.default_device().type, capsys.readouterr().err) == ("cpu", "")


@pytest.mark.parametrize(
    ("preset", "precision", "gib", "device"),
    [
        ("default", "auto", 4, "cpu"),  # its 1.71 billion weights take 3.2 GiB
        ("default", "auto", 6, "cuda"),
        ("default", "float32", 8, "cpu"),
        ("thesis", "auto", 4, "cuda"),
    ],
)
def test_a_worker_in_this_process_takes_the_gpu_if_its_models_fit(install, preset, precision, gib, device, monkeypatch):
    loader = GenerateLoader(Settings.preset(preset, precision=precision), {})
    monkeypatch.setattr(GenerateLoader, "make_worker", lambda self, paths, device: device)
    with loader.in_this_process():
        install(gib=gib)
        assert loader.load({}, None, None) == device


def test_a_node_sizes_its_own_copy_of_a_model(install, tmp_path):
    copy = tiny_llama(tmp_path / "shipped")
    loader = GenerateLoader(Settings.preset("thesis", model=tmp_path / "on the driver"), {})
    install(gib=1)
    assert loader.gpu_fault({"model": copy}) == "The Card has 1.0 GiB and the job needs 2.0"


@pytest.mark.parametrize(
    ("loader", "needed"),
    [
        (ScoreLoader(Settings(), {}), "5.2"),  # the critic's 3.2 GiB, which take 1.9 on a CPU
        (ScoreLoader(Settings.preset("thesis"), {}), "2.0"),
        (GenerateLoader(Settings(model=f"{SERVED}large"), {}), "5.2"),
        (OptionsLoader(Recipe(), None, None, ()), "5.2"),
        (OptionsLoader(Recipe(source="mix"), None, None, ()), "2.0"),
    ],
)
def test_a_worker_that_only_scores_counts_its_critic_in_half_precision(install, loader, needed):
    install(gib=1)
    assert loader.gpu_fault({}) == f"The Card has 1.0 GiB and the job needs {needed}"


@pytest.fixture
def machine_with_a_gpu(monkeypatch):
    monkeypatch.setattr(connection, "connect", lambda address: nullcontext(True))
    monkeypatch.setattr(connection, "live_nodes", lambda **_: [Node("here", cpus=8, gpus=1, memory=32 * GIB)])
    monkeypatch.setattr(connection, "has_no_autoscaler", lambda: True)
    monkeypatch.setattr(shipping, "ship", lambda *_, **__: None)
    monkeypatch.setattr(pool, "Pool", lambda demand, *_: SimpleNamespace(demand=demand, close=lambda: None))


@pytest.mark.parametrize(
    ("gib", "asked", "workers", "shards", "share"),
    [
        (12, 0.5, None, 5, 0.5),
        (8, 0.5, None, 5, 1),  # each needs 5.2 GiB
        (16, 0.25, None, 5, 1 / 3),
        (8, 0.5, 1, 5, 0.5),
        (8, 0.5, None, 1, 0.5),
        (48, 0.1, None, 50, 0.1),  # the cores allow only eight
    ],
)
def test_only_workers_that_fit_share_a_gpu(install, machine_with_a_gpu, gib, asked, workers, shards, share, capsys):
    install(gib=gib)
    options = ClusterOptions(workers=workers, gpus_per_worker=asked)
    with runner._open_pool(GenerateLoader(Settings(), {}), options, shards) as opened:
        assert opened.demand.gpus == share
    assert ("The GPU has memory for only" in capsys.readouterr().err) == (share != asked)


@pytest.mark.parametrize(("options", "device"), [([], "cuda"), (["--gpus-per-worker", "0"], "cpu")])
def test_a_corrected_entry_is_checked_where_the_job_runs(install, options, device, tmp_path, monkeypatch):
    listed, bank = tmp_path / "list.csv", tmp_path / "bank"
    build_bank(bank, write_rows(listed, [{"word": "cat", "cefr": "A1"}]))
    write_rows(listed, [{"word": "cat", "cefr": "B2"}])
    monkeypatch.setattr(preflight, "fingerprints", StandIn().fingerprints)
    monkeypatch.setattr(ScoreLoader, "make_worker", name_the_device)
    install()
    assert f"Loading on {device}." in speakeasy("generate", listed, "--out", bank, *options).err


def test_speech_takes_the_cores_and_leaves_the_gpu(machine_with_a_gpu):
    with runner._open_pool(VoiceLoader(Voice("any.onnx", "", "")), ClusterOptions(), 2) as opened:
        assert (opened.demand.gpus, opened.demand.cpus) == (0, 4)


@pytest.mark.parametrize(("options", "device"), [([], "cuda"), (["--gpus-per-worker", "0"], "cpu")])
def test_a_preview_runs_where_the_job_would(install, options, device, monkeypatch):
    monkeypatch.setattr(GenerateLoader, "make_worker", name_the_device)
    install()
    assert f"Loading on {device}." in speakeasy("generate", "--words", "cat", "--preview", *options).err


def test_a_local_pool_is_then_sized_for_the_cpu_unless_a_gpu_was_asked_for(install, machine_with_a_gpu, capsys):
    loader = GenerateLoader(Settings.preset("thesis"), {})
    install(major=6, minor=1)
    with runner._open_pool(loader, ClusterOptions(), 2) as opened:
        assert (opened.demand.gpus, opened.demand.cpus) == (0, 4)
    assert capsys.readouterr().err.count("(compute capability 6.1), so the work runs on the CPU.") == 1
    asked = runner._open_pool(loader, ClusterOptions(gpus_per_worker=1), 2)
    with pytest.raises(InputError, match=r"no kernels.*Leave out --gpus-per-worker"), asked:
        pass


@pytest.mark.parametrize(("cores", "gpus", "share", "threads"), [(16, 2, 1, 8), (8, 1, 0.5, 4), (96, 1, 1, 16)])
def test_an_actor_with_an_idle_gpu_takes_the_same_part_of_the_cores(cores, gpus, share, threads, monkeypatch):
    nodes = [{"NodeID": "head", "Resources": {}}, {"NodeID": "own", "Resources": {"CPU": cores, "GPU": gpus}}]
    context = SimpleNamespace(get_assigned_resources=lambda: {"CPU": 1, "GPU": share})
    monkeypatch.setattr(ray, "nodes", lambda: nodes)
    monkeypatch.setattr(ray, "get_runtime_context", lambda: context)
    assert actor._cores_beside_its_gpu("own") == threads


@pytest.mark.parametrize(("method", "gib", "device"), [("lora", 4, "cpu"), ("lora", 8, "cuda"), ("full", 24, "cpu")])
def test_training_takes_the_gpu_if_the_model_fits(install, method, gib, device):
    config = supported_config(SMOLLM2)
    install(gib=gib)
    assert Arithmetic.of(config, TrainingOptions(base=SMOLLM2, method=method)).device.type == device
