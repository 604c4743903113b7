"""Models of the real shapes with random weights and a made-up vocabulary, for a machine that cannot reach the hub."""

import string
from itertools import islice, product
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers import AutoModelForCausalLM, GPT2Config, LlamaConfig, PreTrainedConfig, PreTrainedTokenizerFast

_ENDS = {"bos_token_id": 0, "eos_token_id": 0, "tie_word_embeddings": True}
SHAPES = {
    "openai-community/gpt2": GPT2Config(**_ENDS),
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": LlamaConfig(
        vocab_size=49152,
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=24,
        num_attention_heads=32,
        **_ENDS,
    ),
}


def write_random_model(config: PreTrainedConfig, folder: str, kind: Any = AutoModelForCausalLM) -> str:
    torch.manual_seed(0)
    kind.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    words = ("Ġ" + "".join(letters) for letters in product(string.ascii_lowercase, repeat=4))
    pieces = ["<end>", ":", "a", "Ġa", *islice(words, config.vocab_size - 4)]  # PromptFormat tries "a a"
    tokenizer = Tokenizer(models.WordLevel({piece: place for place, piece in enumerate(pieces)}, unk_token="a"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    special = dict.fromkeys(["bos_token", "eos_token", "mask_token"], "<end>")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)
    return folder
