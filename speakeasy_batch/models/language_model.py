"""A `--model` value, loaded: its weights, tokenizer and prompt format."""

from dataclasses import dataclass
from typing import Any, cast

import torch

from speakeasy_batch.activity import doing
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.checkpoint import Checkpoint, stored_tensors
from speakeasy_batch.models.families import beyond_fast_path, supported_config
from speakeasy_batch.models.general import GeneralModel, general_precision
from speakeasy_batch.models.gpt2 import GPT2
from speakeasy_batch.models.hardware import choose_precision, reusing_large_blocks
from speakeasy_batch.models.hub import NO_REVISIONS, PINNED, Revisions
from speakeasy_batch.models.llama import Llama
from speakeasy_batch.models.pretrained import load_tokenizer
from speakeasy_batch.models.prompt import FormatName, PromptFormat
from speakeasy_batch.models.quantised import check_method
from speakeasy_batch.models.qwen3 import Qwen3
from speakeasy_batch.models.size import BYTES_A_WEIGHT, refuse_too_large, weight_bytes
from speakeasy_batch.models.sources import ModelSource, resolve_model
from speakeasy_batch.models.transformer import Transformer

FAMILIES: dict[str, type[GPT2 | Llama]] = {
    "gpt2": GPT2,
    "llama": Llama,
    "smollm3": Llama,
    "qwen2": Llama,
    "qwen3": Qwen3,
}


@dataclass(frozen=True)
class LanguageModel:
    transformer: Transformer | GeneralModel
    prompts: PromptFormat

    @classmethod
    def load(
        cls, name: str, precision: str, device: torch.device, prompt: str = "auto", revisions: Revisions = NO_REVISIONS
    ) -> "LanguageModel":
        source = resolve_model(name, revisions)
        config = supported_config(source.base, source.revision)
        check_method(source.base, config)
        precision = precision_for(config, precision, device)
        if source.base not in PINNED:  # those are small, and the default's start is not to be slowed
            check_room(source, config, precision, device)
        prompts = prompt_format(source, prompt)
        if beyond_fast_path(config):
            check_weights(source, config)
            return cls(GeneralModel(source, config, precision, device), prompts)
        checkpoint = Checkpoint(source.base, source.adapter, source.revision)
        with reusing_large_blocks(), doing("loading a language model", "layers", loading=True):
            return cls(FAMILIES[config.model_type](checkpoint, precision, device), prompts)


def precision_for(config: Any, asked: str, device: torch.device) -> str:
    return general_precision(asked, device) if beyond_fast_path(config) else choose_precision(asked, device)


def check_room(source: ModelSource, config: Any, precision: str, device: torch.device) -> None:
    """Refuse a model that a worker on this device could not hold."""
    remedy = "Choose a smaller model or a larger worker."
    if precision == "float32":
        remedy += " --precision bfloat16 halves the weights."
    weights = weight_bytes(source.base, config, BYTES_A_WEIGHT[precision])
    refuse_too_large(source.base, weights, device, f"at precision {precision}", remedy)


def check_weights(source: ModelSource, config: Any) -> None:
    """Fetch them, and refuse what their files' headers show to be wrong."""
    if beyond_fast_path(config):
        stored_tensors(source.base, source.revision, config)
    else:
        Checkpoint(source.base, source.adapter, source.revision)


def prompt_format(source: ModelSource, asked: str) -> PromptFormat:
    """The format asked for; else the one that the model was trained in; else one that shows it examples."""
    tokenizer = load_tokenizer(source)
    if asked == "chat" and not tokenizer.chat_template:
        raise InputError(f"{source.base} has no chat template. Use another prompt format.")
    own = source.prompt or ("chat" if tokenizer.chat_template else "examples")
    return PromptFormat(own if asked == "auto" else cast(FormatName, asked), tokenizer)
