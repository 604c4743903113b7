"""Real training runs on tiny random models. Losses are checked with transformers' own forward pass."""

import json
import shlex
import shutil

import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.likelihood import read
from speakeasy_batch.models.prompt import PromptFormat
from speakeasy_batch.models.sources import resolve_model
from speakeasy_batch.storage import writer_lock
from speakeasy_batch.training import reporting, trainer
from speakeasy_batch.training.examples import encode_examples, read_examples
from speakeasy_batch.training.finetune import finetune
from testbed.command_line import speakeasy
from testbed.folder_store import folder_store
from testbed.tiny_models import tiny_gpt2, tiny_llama, tiny_model
from testbed.tiny_tokenizers import gemma_tokenizer, phi_tokenizer

QUICK = {"batch_size": 4, "learning_rate": 0.02, "warmup_steps": 1, "eval_steps": 2, "epochs": 3}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("training") / "our examples.csv"
    words = ["anvil", "bowl", "cup", "dish", "egg", "fork", "glass", "hat", "jug"]
    path.write_text("word,sentence\n" + "".join(f"{word},Here is the {word}.\n" for word in words))
    return path


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    return tiny_gpt2(tmp_path_factory.mktemp("gpt2"))


@pytest.fixture(scope="module")
def adapter(table, gpt2, tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapter")
    return folder, finetune(table, folder, base=gpt2, **QUICK)


def validation_loss(folder, table):
    source = resolve_model(str(folder))
    model = AutoModelForCausalLM.from_pretrained(source.base)
    if source.adapter:
        model = PeftModel.from_pretrained(model, source.adapter)
    prompts = PromptFormat(source.prompt or "thesis", AutoTokenizer.from_pretrained(source.base))
    [(prompt, completion)] = encode_examples(read_examples(table)[1], prompts, seed=0)
    with torch.no_grad():
        ids, labels = torch.tensor([[prompt + completion], [[-100] * len(prompt) + completion]])
        return model.eval()(ids, labels=labels).loss.item()


def interrupt_at(step, monkeypatch):
    def say(message):
        if message.startswith(f"Step {step}:"):
            raise KeyboardInterrupt

    monkeypatch.setattr(reporting, "say", say)


def test_a_second_gpu_changes_nothing(adapter, table, gpt2, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer.TrainingArguments, "n_gpu", property(lambda self: 2))
    finetune(table, tmp_path, base=gpt2, **QUICK)
    alone, beside = (load_file(folder / "adapter_model.safetensors") for folder in (adapter[0], tmp_path))
    torch.testing.assert_close(beside, alone)


def test_the_weights_are_as_readable_as_the_other_files(adapter):
    assert len({file.stat().st_mode for file in adapter[0].iterdir() if file.is_file()}) == 1


def test_an_adapter_learns(adapter, table, gpt2):
    folder, record = adapter
    loss = validation_loss(folder, table)
    assert loss == pytest.approx(min(record["losses"].values()), abs=0.05)
    assert loss < validation_loss(gpt2, table) - 0.2
    assert (record["steps"], record["sentences_seen"], record["stopped_early"]) == (6, 8, False)
    assert not (folder / "checkpoints").exists()


@pytest.mark.parametrize(
    ("family", "tokenizer", "changes", "method"),
    [
        ("qwen3", phi_tokenizer, {"head_dim": 8}, "lora"),
        ("gemma2", gemma_tokenizer, {"head_dim": 8, "sliding_window": 3, "final_logit_softcapping": 2.0}, "lora"),
        ("phi3", phi_tokenizer, {"original_max_position_embeddings": 2048}, "full"),
    ],
)
def test_other_families_learn_and_then_load_as_writers(table, tmp_path, family, tokenizer, changes, method):
    base = tiny_model(tmp_path / "base", family, tokenizer(), initializer_range=0.1, **changes)
    record = finetune(table, tmp_path / "tuned", base=base, method=method, **QUICK)
    loss = validation_loss(tmp_path / "tuned", table)
    assert loss == pytest.approx(min(record["losses"].values()), abs=0.05)
    assert loss < validation_loss(base, table) - 0.2
    model = LanguageModel.load(str(tmp_path / "tuned"), "float32", torch.device("cpu"))
    [reading] = read(model.transformer, encode_examples(read_examples(table)[1], model.prompts, seed=0))
    assert -sum(reading.log_probs) / len(reading.log_probs) == pytest.approx(loss, abs=1e-3)


def test_an_adapter_goes_on_from_another_and_then_stands_without_it(adapter, table, gpt2, tmp_path):
    first = shutil.copytree(adapter[0], tmp_path / "first")
    finetune(table, tmp_path / "second", base=first, **QUICK | {"epochs": 0.5, "learning_rate": 1e-6})
    shutil.rmtree(first)
    assert resolve_model(str(tmp_path / "second")).base == str(gpt2)
    assert validation_loss(tmp_path / "second", table) == pytest.approx(validation_loss(adapter[0], table), abs=0.01)


def test_the_cards_command_resumes_to_the_same_weights(adapter, table, gpt2, tmp_path, monkeypatch):
    folder, _ = adapter
    monkeypatch.chdir(tmp_path)
    shutil.copy(table, tmp_path)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(4, patch)
        finetune(table, "MODEL", base=gpt2, **QUICK)
    (command,) = [line for line in (folder / "README.md").read_text().splitlines() if line.startswith("speakeasy")]
    arguments = shlex.split(command)[1:]

    changed = speakeasy(*arguments, "--seed", 1)
    assert changed.status == 2
    assert "unfinished run that differs in seed" in changed.err
    with writer_lock(tmp_path / "MODEL" / "checkpoints"):
        assert "Another run is writing" in speakeasy(*arguments).err

    status, out, err = speakeasy(*arguments, "--hours", 1)
    assert status == 0
    assert "Resuming from checkpoint-2" in err
    assert out.startswith("Trained on 8 sentences for 6 steps.")
    weights = "adapter_model.safetensors"
    torch.testing.assert_close(load_file(tmp_path / "MODEL" / weights), load_file(folder / weights))


def test_full_training_stops_early_and_keeps_the_best_weights(table, tmp_path):
    base = tiny_llama(tmp_path / "base")
    options = QUICK | {"method": "full", "prompt": "entry", "epochs": 100, "learning_rate": 0.1}
    record = finetune(table, tmp_path / "model", base=base, **options)
    shutil.rmtree(base)  # a full model stands alone
    losses = list(record["losses"].values())
    assert record["stopped_early"]
    assert losses.index(min(losses)) == len(losses) - 1 - trainer.PATIENCE
    assert validation_loss(tmp_path / "model", table) == pytest.approx(min(losses), abs=0.05)
    assert "stopped falling" in (tmp_path / "model" / "README.md").read_text()


def test_a_time_limit_and_a_base_given_by_a_relative_path(table, gpt2, tmp_path, monkeypatch):
    monkeypatch.chdir(gpt2.parent)
    finetune(table, tmp_path, base=gpt2.name, hours=1e-9, **QUICK)
    assert "4 of 8 sentences for 1 step, until the time limit" in (tmp_path / "README.md").read_text()
    assert resolve_model(str(tmp_path)).base == str(gpt2)


def test_training_to_an_object_store_resumes_on_the_same_machine(table, gpt2, tmp_path, monkeypatch, capsys):
    bucket = folder_store(monkeypatch, tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shutil.copy(table, bucket / "in.csv")
    places = "s3://k:hush@bucket/in.csv", "s3://k:hush@bucket/model"
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_at(4, patch)
        finetune(*places, base=gpt2, **QUICK)
    assert not (bucket / "model").exists()
    finetune(*places, base=gpt2, **QUICK)
    assert "Resuming from checkpoint-2" in capsys.readouterr().err
    assert resolve_model(str(bucket / "model")).adapter
    assert not any(b"hush" in path.read_bytes() for path in (bucket / "model").iterdir())
    assert not any((tmp_path / "cache" / "speakeasy" / "checkpoints").iterdir())


def test_bad_input_writes_nothing(adapter, table, gpt2, tmp_path):
    other = shutil.copytree(gpt2, tmp_path / "other")
    (other / "config.json").write_text(json.dumps({"model_type": "bert"}))
    for arguments, message in [
        (["--method", "half"], "Choose lora or full"),
        (["--prompt", "chat"], "Choose thesis or entry"),
        (["--epochs", 0], "--epochs must be above 0"),
        (["--hours", -1], "--hours cannot be negative"),
        (["--epochs", "inf"], "--epochs cannot be inf"),
        (["--base", "./absent"], "not a folder"),
        (["--base", other], "is a bert model, which does not continue a text"),
        (["--base", adapter[0], "--method", "full"], "is an adapter"),
        (["--base", adapter[0], "--prompt", "entry"], "trained with --prompt thesis"),
        (["--base", "s3://bucket/base"], "--method full"),
        (["--out", adapter[0]], "already holds a trained model"),
        (["--out", tmp_path], "is not empty"),
    ]:
        status, _, err = speakeasy("finetune", table, "--base", gpt2, "--out", tmp_path / "new", *arguments)
        assert status == 2
        assert message in err
    with pytest.raises(InputError, match="Unknown fine-tuning option: steps"):
        finetune(table, tmp_path / "new", steps=3)
    assert [path.name for path in tmp_path.iterdir()] == ["other"]
