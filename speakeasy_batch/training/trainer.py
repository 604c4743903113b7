"""The training run itself, on transformers' Trainer."""

import math
import shutil
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from transformers import (
    EarlyStoppingCallback,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    set_seed,
)

from speakeasy_batch.activity import doing
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.checkpoint import stored_tensors
from speakeasy_batch.models.families import beyond_fast_path, supported_config
from speakeasy_batch.models.hub import model_folder
from speakeasy_batch.models.pretrained import load_network, load_tokenizer, with_adapter
from speakeasy_batch.models.prompt import PromptFormat
from speakeasy_batch.models.quantised import kept_bits
from speakeasy_batch.models.sources import ModelSource, resolve_model
from speakeasy_batch.progress import say
from speakeasy_batch.stages.loading import loading
from speakeasy_batch.training.arithmetic import Arithmetic
from speakeasy_batch.training.examples import Example, encode_examples
from speakeasy_batch.training.frozen import freeze_lower_layers, quantise_frozen_layers
from speakeasy_batch.training.options import TrainingOptions
from speakeasy_batch.training.packing import IGNORED, ROW_SENTENCES, pack, pad, shuffled_batches
from speakeasy_batch.training.reporting import Reporter

PATIENCE = 3


class _OnOneGpu(TrainingArguments):
    """With a second GPU in sight, transformers would double the batch and wrap the model in DataParallel."""

    @property
    def n_gpu(self) -> int:
        return min(int(super().n_gpu), 1)


class _SentenceTrainer(Trainer):
    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Cross entropy, with the output layer run only where there is a label: it is a third of GPT-2's work."""
        causal = model.get_base_model() if hasattr(model, "peft_config") else model
        labels, fed = inputs["labels"], {name: inputs[name] for name in ("input_ids", "position_ids", "attention_mask")}
        rows = torch.arange(len(labels), device=labels.device)[:, None]
        with self.accelerator.autocast():
            hidden = causal.base_model(**fed, use_cache=False).last_hidden_state
            logits = causal.get_output_embeddings()(hidden[rows, inputs["asked_at"]][labels != IGNORED])
        loss = torch.nn.functional.cross_entropy(logits.float(), labels[labels != IGNORED])
        return (loss, {}) if return_outputs else loss


class _GeneralTrainer(Trainer):
    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """By the model's whole forward pass, since some families scale or cap their logits after the output layer."""
        labels = inputs["labels"]
        logits = model(input_ids=inputs["input_ids"], use_cache=False).logits[labels != IGNORED]
        loss = torch.nn.functional.cross_entropy(logits.float(), labels[labels != IGNORED])
        return (loss, {}) if return_outputs else loss


class _TimeLimit(TrainerCallback):
    """Ends training after some hours, with the learning rate run down by then as it would be by the last step."""

    def __init__(self, hours: float) -> None:
        self._seconds = hours * 3600
        self._start = 0.0
        self.reached = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._start = time.monotonic()

    def on_step_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        for group in kwargs["optimizer"].param_groups:
            group["lr"] = min(group["lr"], args.learning_rate * self._share_left())

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not self._share_left() and state.global_step < state.max_steps:
            self.reached = control.should_training_stop = control.should_evaluate = control.should_save = True

    def _share_left(self) -> float:
        return max(0.0, 1 - (time.monotonic() - self._start) / self._seconds)


def load_trainable(source: ModelSource, config: Any, options: TrainingOptions, arithmetic: Arithmetic) -> Any:
    lora = options.method == "lora"
    if lora and config.model_type == "gpt2":
        config.attn_pdrop = config.embd_pdrop = config.resid_pdrop = 0.0  # a small adapter does not overfit
        if config.activation_function == "gelu_new":
            config.activation_function = "gelu_pytorch_tanh"  # the same function, in one kernel
    if any(Path(model_folder(source.base, source.revision)).glob("model*.safetensors")):  # else it has older files
        stored_tensors(source.base, source.revision, config)
    dtype = torch.bfloat16 if lora and arithmetic.bfloat16 else torch.float32
    model = load_network(source, source.base, config, dtype, arithmetic.device if kept_bits(config) else None)
    if source.adapter:
        model = with_adapter(model, source, trainable=True)
    elif lora:
        adapter = LoraConfig(
            task_type="CAUSAL_LM",
            r=options.rank,
            lora_alpha=2 * options.rank,
            target_modules="all-linear",
            fan_in_fan_out=config.model_type == "gpt2",
        )
        try:
            model = get_peft_model(model, adapter)
        except ValueError as error:
            raise InputError(f"{options.base} cannot take a LoRA adapter: {str(error).splitlines()[0]}") from error
    if lora:
        # Otherwise each checkpoint asks the hub whether the vocabulary has grown, and warns when offline.
        model.save_pretrained = partial(model.save_pretrained, save_embedding_layers=False)
    freeze_lower_layers(model, options.frozen_layers)
    if arithmetic.int8:
        quantise_frozen_layers(model)
    return model


def halve_adapter(model: Any) -> None:
    """For saving in half the bytes. It is merged in float32."""
    for name, weight in model.named_parameters():
        if ".lora_" in name:
            weight.data = weight.data.half()


def train(
    examples: list[Example], validation: list[Example], options: TrainingOptions, out: Path, checkpoints: Path
) -> dict[str, Any]:
    """Train, going on from the last whole checkpoint if there is one, and save the best weights in `out`."""
    set_seed(options.seed)
    source = resolve_model(options.base)
    config = supported_config(source.base, source.revision)
    arithmetic, is_packed = Arithmetic.of(config, options), not beyond_fast_path(config)
    tokenizer = load_tokenizer(source)
    with loading("loading the model"):
        model = load_trainable(source, config, options, arithmetic)
    prompts = PromptFormat(options.prompt, tokenizer)
    batches = shuffled_batches(encode_examples(examples, prompts, options.seed), options.batch_size, options.seed)
    steps = math.ceil(options.epochs * len(batches))
    interval = min(options.eval_steps, steps)
    arguments = _OnOneGpu(
        output_dir=str(checkpoints),
        num_train_epochs=options.epochs,
        per_device_train_batch_size=1,  # of our batches
        per_device_eval_batch_size=1,
        learning_rate=options.learning_rate,
        warmup_steps=options.warmup_steps,
        weight_decay=0.01,
        eval_strategy="steps",
        eval_steps=interval,
        save_steps=interval,
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model="eval_loss",
        prediction_loss_only=True,
        label_names=["labels"],
        remove_unused_columns=False,
        bf16=arithmetic.bfloat16,
        use_cpu=arithmetic.device.type == "cpu",
        dataloader_pin_memory=False,
        seed=options.seed,
        disable_tqdm=True,
        logging_strategy="no",
        report_to="none",
    )
    collate = pack if is_packed else pad
    time_limit = _TimeLimit(options.hours or math.inf)
    with ExitStack() as bars:
        trainer = (_SentenceTrainer if is_packed else _GeneralTrainer)(
            model=model,
            args=arguments,
            data_collator=lambda batches: collate([example for batch in batches for example in batch]),
            train_dataset=batches,
            eval_dataset=shuffled_batches(encode_examples(validation, prompts, options.seed), ROW_SENTENCES, 0),
            callbacks=[EarlyStoppingCallback(PATIENCE), Reporter(bars, (options.hours or math.inf) * 3600), time_limit],
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train(resume_from_checkpoint=_last_checkpoint(checkpoints))

    with doing("saving the model"):
        if options.method == "lora":
            halve_adapter(model)
        else:
            tokenizer.save_pretrained(out)
        model.save_pretrained(out)
        for weights in out.glob("*.safetensors"):  # which the library leaves readable by their owner alone
            shutil.copymode(next(out.glob("*config.json")), weights)
    losses = {log["step"]: round(log["eval_loss"], 4) for log in trainer.state.log_history if "eval_loss" in log}
    return {
        "steps": trainer.state.global_step,
        "sentences_seen": min(trainer.state.global_step * options.batch_size, len(examples)),
        "stopped_early": trainer.state.global_step < steps,
        "out_of_time": time_limit.reached,
        "losses": losses,
    }


def _last_checkpoint(checkpoints: Path) -> str | None:
    # The trainer's state is written last, so a checkpoint that has it is whole.
    whole = [path.parent for path in checkpoints.glob("checkpoint-*/trainer_state.json")]
    if not whole:
        return None
    last = max(whole, key=lambda path: int(path.name.rpartition("-")[2]))
    say(f"Resuming from {last.name}.")
    return str(last)
