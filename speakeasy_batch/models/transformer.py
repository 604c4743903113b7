"""The fast path: our own forward pass, as the decoder and the scorers use it. Each family has its own file."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from speakeasy_batch.activity import did
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.checkpoint import Checkpoint
from speakeasy_batch.models.families import beyond_fast_path, context_length
from speakeasy_batch.models.linears import LazyWeights, Linear, activation_type
from speakeasy_batch.models.prepared import Prepared

# Takes the layer's number, and queries, keys and values as [rows, heads, tokens, head width].
Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]

STATE_DEPTH = 0.6  # the ranker reads the state this far up the layers, where it says most about meaning


def causal_attention(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Attention for whole texts, with no cache."""
    return scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=q.shape[1] != k.shape[1])


@dataclass(frozen=True)
class Block:
    qkv: Linear
    out: Linear
    up: Linear
    down: Linear


class Transformer(ABC):
    embeddings: Tensor  # [vocabulary, width]
    blocks: list[Block]
    logits: Linear

    def __init__(self, checkpoint: Checkpoint, precision: str, device: torch.device) -> None:
        config = checkpoint.config
        if reason := beyond_fast_path(config):
            raise InputError(f"This job cannot use a model that {reason}.")
        self.device, self.precision, self.dtype = device, precision, activation_type(precision)
        self.heads: int = config.num_attention_heads
        self.kv_heads: int = getattr(config, "num_key_value_heads", self.heads)
        self.head_width: int = getattr(config, "head_dim", None) or config.hidden_size // self.heads
        self.max_positions: int = context_length(config)
        self._checkpoint, self.prepared = checkpoint, checkpoint.prepared() if precision == "int8" else Prepared()
        self._state_layer = int(STATE_DEPTH * config.num_hidden_layers)

    @abstractmethod
    def forward(
        self, tokens: Tensor, positions: Tensor, attend: Attend, to_state: bool = False
    ) -> tuple[Tensor, Tensor]:
        """What `logits` takes, and the state at STATE_DEPTH: both [rows, tokens, width]. `to_state` stops there."""

    def _linear(self, *layers: str, norm: str = "", transposed: bool = False, gelu: bool = False) -> Linear:
        """One layer for several with the same input."""
        did(1 / 4, "layers", of=self._checkpoint.config.num_hidden_layers)  # a block has four

        def read() -> tuple[Tensor, Tensor | None]:
            weight = self._checkpoint.matrix(*layers, transposed=transposed)
            biases = [bias for layer in layers if (bias := self._checkpoint.bias(layer)) is not None]
            return self._after_norm(weight, torch.cat(biases) if biases else None, norm)

        return LazyWeights(self.prepared, layers[0], read).linear(self.precision, self.device, bool(norm), gelu)

    def _output_layer(self, embedding: str, norm: str) -> Linear:
        is_tied = self._checkpoint.config.tie_word_embeddings and "lm_head.weight" not in self._checkpoint
        layer = embedding if is_tied else "lm_head"

        def read() -> tuple[Tensor, Tensor | None]:
            weight = self._checkpoint.matrix(layer)
            weight -= weight.mean(0)  # moving every logit alike changes no probability, and GPT-2's sit near -100
            return self._after_norm(weight, self._checkpoint.bias(layer), norm)

        return LazyWeights(self.prepared, "output", read).linear(self.precision, self.device, normed=True)

    def _after_norm(self, weight: Tensor, bias: Tensor | None, norm: str) -> tuple[Tensor, Tensor | None]:
        """The layer takes on the gain and shift of the norm before it, if there is one."""
        if norm:
            if (shift := self._checkpoint.bias(norm)) is not None:
                bias = weight @ shift + (0 if bias is None else bias)
            weight *= self._checkpoint.stored(f"{norm}.weight").float()
        return weight, bias
