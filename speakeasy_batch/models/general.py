"""Any causal language model, through transformers' own forward pass."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from transformers import Cache

from speakeasy_batch.activity import did
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.families import context_length
from speakeasy_batch.models.hardware import has_fast_bfloat16
from speakeasy_batch.models.hub import model_folder
from speakeasy_batch.models.linears import activation_type
from speakeasy_batch.models.prepared import Prepared
from speakeasy_batch.models.pretrained import load_network, with_adapter
from speakeasy_batch.models.quantised import kept_bits
from speakeasy_batch.models.sources import ModelSource
from speakeasy_batch.models.transformer import Attend


def general_precision(asked: str, device: torch.device) -> str:
    """`auto` is never float16, in which Gemma overflows."""
    if asked == "int8":
        raise InputError("Precision int8 is only for the families of the fast path. Use auto.")
    return asked if asked != "auto" else "bfloat16" if has_fast_bfloat16(device) else "float32"


class GeneralModel:
    """Rows are never padded, so no family has to honour a mask or be told its positions."""

    def __init__(self, source: ModelSource, config: Any, precision: str, device: torch.device) -> None:
        self.device, self.precision, self.dtype = device, precision, activation_type(precision)
        self.max_positions, self.prepared = context_length(config), Prepared()
        network = load_network(source, model_folder(source.base, source.revision), config, self.dtype, device)
        if source.adapter:
            adapted = with_adapter(network, source)
            # Quantised weights would round the adapter away.
            network = adapted.get_base_model() if kept_bits(config) else adapted.merge_and_unload()
        self._network = network.eval().requires_grad_(False)

        token = torch.zeros(1, 1, dtype=torch.long, device=device)
        logits, cache = self.advance(token, None)
        if not isinstance(cache, Cache):
            raise InputError(f"{source.base} keeps its state in a way of its own, which the decoder cannot batch.")
        self._first_bytes = _bytes_in(cache)
        self._token_bytes = _bytes_in(self.advance(token, cache)[1]) - self._first_bytes
        self.embeddings = network.get_input_embeddings().weight.detach()[: logits.shape[1]]

    @torch.inference_mode()
    def advance(self, tokens: Tensor, cache: Any) -> tuple[Tensor, Any]:
        """The logits after [rows, tokens], and the cache with them in it. A cache that is given is changed."""
        did(tokens.numel(), "tokens")
        output = self._network(input_ids=tokens, cache=cache, use_cache=True, logits_to_keep=1)
        return output.logits[:, -1], output.get("cache")

    def cache_bytes(self, tokens: int) -> int:
        """Of a row of that length."""
        return self._first_bytes + self._token_bytes * (tokens - 1)

    def forward(
        self, tokens: Tensor, positions: Tensor, attend: Attend, to_state: bool = False
    ) -> tuple[Tensor, Tensor]:
        """For `likelihood.read`, so whole texts only. The output layer is already applied, and no state is kept."""
        did(tokens.numel(), "tokens")
        logits = self._network(input_ids=tokens, use_cache=False).logits
        return logits, logits[..., :0]

    def logits(self, output: Tensor) -> Tensor:
        return output


def _bytes_in(cache: Any) -> int:
    held = (value for layer in cache.layers for value in vars(layer).values())
    parts = (part for value in held for part in (value.values() if isinstance(value, Mapping) else [value]))
    return sum(part.nbytes for part in parts if isinstance(part, Tensor))
