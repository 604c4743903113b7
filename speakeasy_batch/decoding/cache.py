"""The keys and values of a batch being decoded, in memory that is allocated once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from speakeasy_batch.decoding.transformer import Transformer

# A shorter prefix is copied into every row. A longer one, such as a prompt's examples, is held once.
LEAST_HELD_APART = 16


@dataclass(frozen=True)
class Prefix:
    """The tokens that every prompt starts with, run through the model once."""

    length: int
    memory: Tensor  # [layers, 2, 1, key heads, tokens, head width]

    @classmethod
    @torch.inference_mode()
    def read(cls, model: Transformer, tokens: Sequence[int]) -> "Prefix":
        memory = _allocate(model, 1, len(tokens))

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            memory[layer, 0], memory[layer, 1] = k, v
            return causal_attention(layer, q, k, v)

        if tokens:
            ids = torch.tensor([tokens], device=model.device)
            model.forward(ids, torch.arange(len(tokens), device=model.device)[None], attend)
        return cls(len(tokens), memory)

    @property
    def copied(self) -> int:
        return self.length if self.length < LEAST_HELD_APART else 0


def causal_attention(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Attention for whole texts, with no cache."""
    return scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=q.shape[1] != k.shape[1])


def bytes_a_token(model: Transformer) -> int:
    return 2 * len(model.blocks) * model.kv_heads * model.head_width * model.dtype.itemsize


class Batch:
    """Rows that advance together. Prompts are padded on the left, so that all rows write to one column."""

    def __init__(
        self, model: Transformer, prefix: Prefix, prompts: Sequence[Sequence[int]], owners: Sequence[int], steps: int
    ) -> None:
        """Row i goes on from `prompts[owners[i]]`, which follows the prefix. Each prompt is run once."""
        self._model, self._prefix = model, prefix
        device, longest = model.device, max(map(len, prompts))
        self._filled = prefix.copied
        self._memory = _allocate(model, len(owners), prefix.copied + longest + steps)
        self._memory[:, :, : len(prompts), :, : prefix.copied] = prefix.memory[..., : prefix.copied, :]

        tokens = torch.tensor([[0] * (longest - len(prompt)) + list(prompt) for prompt in prompts], device=device)
        padding = torch.tensor([longest - len(prompt) for prompt in prompts], device=device)
        places = torch.arange(longest, device=device) - padding[:, None]
        self._visible = torch.ones(len(prompts), self._memory.shape[4], dtype=torch.bool, device=device)
        self._visible[:, prefix.copied : prefix.copied + longest] = places >= 0
        positions = prefix.length + places.clamp_min(0)
        hidden, _ = self._advance(tokens, positions)

        rows = torch.tensor(owners, device=device)
        for layer in self._memory:
            layer[..., : self._filled, :] = layer[..., : self._filled, :][:, rows]
        self._visible, self._positions = self._visible[rows], positions[rows, -1:]
        self.first_logits = model.logits(hidden)[rows]

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Add a token to each row. Returns the next logits, and the model's state at that token."""
        self._positions = self._positions + 1
        hidden, state = self._advance(tokens[:, None], self._positions)
        return self._model.logits(hidden), state

    def keep(self, alive: Sequence[bool]) -> list[int]:
        """Drop finished rows, and return the old places of the rest. Only the rows that fill a gap are moved."""
        count = sum(alive)
        gaps = [row for row in range(count) if not alive[row]]
        movers = [row for row in range(count, len(alive)) if alive[row]]
        order = list(range(count))
        filled = self._memory[..., : self._filled, :]
        for gap, mover in zip(gaps, movers, strict=True):
            order[gap] = mover
        if self._memory.is_cuda:
            filled[:, :, gaps] = filled[:, :, movers]
        else:
            for gap, mover in zip(gaps, movers, strict=True):  # no temporary copy
                filled[:, :, gap] = filled[:, :, mover]
        self._visible, self._positions = self._visible[order], self._positions[order]
        return order

    def _advance(self, tokens: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        columns = torch.arange(self._filled + tokens.shape[1], device=tokens.device)
        own = columns[self._filled :, None]
        # Padding sees itself, so that no row of the softmax is empty.
        mask = (self._visible[:, None, None, : len(columns)] & (columns < own)) | (columns == own)
        hidden, state = self._model.forward(tokens, positions, partial(self._attend, mask))
        self._filled = len(columns)
        return hidden[:, -1], state[:, -1]

    def _attend(self, mask: Tensor, layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        keys, values = self._memory[layer, :, : len(q), :, : mask.shape[-1]]
        keys[:, :, self._filled :], values[:, :, self._filled :] = k, v
        if self._prefix.copied == self._prefix.length:
            return scaled_dot_product_attention(q, keys, values, mask, enable_gqa=q.shape[1] != k.shape[1])
        shared_keys, shared_values = self._prefix.memory[layer, :, 0]
        grouped = q.unflatten(1, (k.shape[1], -1)) * q.shape[-1] ** -0.5  # [rows, key heads, group, tokens, width]
        on_shared = torch.einsum("bhgsd,hpd->bhgsp", grouped, shared_keys)
        on_own = torch.einsum("bhgsd,bhtd->bhgst", grouped, keys).masked_fill(~mask[:, :, None], -torch.inf)
        shared, own = torch.cat([on_shared, on_own], -1).softmax(-1).split([self._prefix.length, mask.shape[-1]], -1)
        mixed = torch.einsum("bhgsp,hpd->bhgsd", shared, shared_values) + torch.einsum("bhgst,bhtd->bhgsd", own, values)
        return mixed.flatten(1, 2)


def _allocate(model: Transformer, rows: int, tokens: int) -> Tensor:
    shape = (len(model.blocks), 2, rows, model.kv_heads, tokens, model.head_width)
    return torch.empty(shape, dtype=model.dtype, device=model.device)
