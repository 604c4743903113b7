"""The keys and values of a batch being decoded. A token has one slot, however many rows go through it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from speakeasy_batch.models.transformer import Transformer, causal_attention

PADDING = 0  # a slot that holds zeros, and that nothing attends to
_SOFTMAX_LANES = 16  # a CPU's softmax is ten times slower on rows narrower than its registers


@dataclass(frozen=True)
class Prefix:
    """The tokens that every prompt starts with, run through the model once."""

    length: int
    memory: Tensor  # [layers, 2, key heads, tokens, head width]

    @classmethod
    @torch.inference_mode()
    def read(cls, model: Transformer, tokens: Sequence[int]) -> "Prefix":
        memory = _allocate(model, model.kv_heads, len(tokens))

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            memory[layer, 0], memory[layer, 1] = k[0], v[0]
            return causal_attention(layer, q, k, v)

        if tokens:
            ids = torch.tensor([tokens], device=model.device)
            model.forward(ids, torch.arange(len(tokens), device=model.device)[None], attend)
        return cls(len(tokens), memory)


def bytes_a_token(model: Transformer) -> int:
    return 2 * len(model.blocks) * model.kv_heads * model.head_width * model.dtype.itemsize


def new_memory(model: Transformer, slots: int) -> Tensor:
    """Slots are taken in order, so a CPU never touches the pages of those that short sentences leave over."""
    return _allocate(model, slots, model.kv_heads)


class Batch:
    """Rows that advance together. A row is a path of slots, and its next logits are `logits[source[row]]`.

    A prompt is run once for all its rows, and rows that have written the same words are run as one.
    """

    def __init__(
        self,
        model: Transformer,
        prefix: Prefix,
        prompts: Sequence[Sequence[int]],
        owners: Sequence[int],
        steps: int,
        memory: Tensor | None = None,
    ) -> None:
        """Row i goes on from `prompts[owners[i]]`, which follows the prefix.

        `memory`, from `new_memory`, may be too small for every row to run to its end: see `make_room`.
        """
        self._model, self._prefix = model, prefix
        on_device = partial(torch.tensor, device=model.device)
        tokens = on_device([token for prompt in prompts for token in prompt])
        if memory is None or memory.shape[2] <= len(tokens) + steps:
            memory = new_memory(model, 1 + len(tokens) + steps * (len(owners) if memory is None else 1))
        self._memory = memory
        self._memory[:, :, PADDING] = 0

        longest, lengths = max(map(len, prompts)), on_device([len(prompt) for prompt in prompts])
        columns, ends = torch.arange(longest, device=model.device), lengths.cumsum(0)
        paths = ((ends - lengths + 1)[:, None] + columns) * (columns < lengths[:, None])  # [prompts, longest]
        prompt_of, places = paths.nonzero().T
        seen = paths[prompt_of] * (columns <= places[:, None])
        hidden, _ = self._advance(tokens, prefix.length + places, slice(1, 1 + len(tokens)), seen)

        self.logits, self.source = model.logits(hidden[ends - 1]), on_device(owners)
        self._paths, self._positions = pad(paths[self.source], (0, steps)), prefix.length + lengths[self.source]
        self._column, self._free_slot = longest, 1 + len(tokens)

    def new_states(self, *sizes: int) -> Tensor:
        """Room for what `step` returns."""
        return self._memory.new_empty((*sizes, self._model.embeddings.shape[1]))

    def keep(self, rows: Tensor) -> None:
        """Drop the other rows."""
        self._paths, self._positions, self.source = self._paths[rows], self._positions[rows], self.source[rows]

    def make_room(self) -> bool:
        """Whether another step fits, if need be in the slots of the rows that were dropped. One row always does."""
        last_start = self._memory.shape[2] - len(self.source)
        if self._free_slot > last_start:
            used, places = pad(self._paths, (1, 0), value=PADDING).unique(return_inverse=True)
            if len(used) > last_start:
                return False
            for memory in self._memory.flatten(0, 1):
                memory[: len(used)] = memory[used]
            self._paths = places[:, 1:]
            self._free_slot = len(used)
        return True

    def step(self, tokens: Tensor) -> Tensor:
        """Add a token to each row. Returns the model's state at it, which `source` indexes too."""
        distinct, self.source = (self.source * self.logits.shape[1] + tokens).unique(return_inverse=True)
        rows = torch.empty_like(distinct).scatter_(0, self.source, torch.arange(len(tokens), device=tokens.device))
        first, column = self._free_slot, self._column
        self._paths[:, column] = first + self.source
        paths = self._paths[rows, : column + 1]
        hidden, state = self._advance(tokens[rows], self._positions[rows], slice(first, first + len(rows)), paths)
        del self.logits  # so that the next ones can have their memory
        self.logits = self._model.logits(hidden)
        self._free_slot += len(hidden)
        self._column += 1
        self._positions += 1
        return state

    def _advance(self, tokens: Tensor, places: Tensor, slots: slice, paths: Tensor) -> tuple[Tensor, Tensor]:
        """Run tokens that are stored in `slots`, and see the prefix and their `paths`."""
        lookup = _Gathered(paths) if self._model.dtype != torch.float32 else None
        attend = partial(self._attend, slots, lookup or _InPlace(paths, self._model, self._memory.shape[2]))
        hidden, state = self._model.forward(tokens[:, None], places[:, None], attend)
        return hidden[:, 0], state[:, 0]

    def _attend(
        self, slots: slice, lookup: "_Gathered | _InPlace", layer: int, q: Tensor, k: Tensor, v: Tensor
    ) -> Tensor:
        (keys, values), (shared_keys, shared_values) = self._memory[layer], self._prefix.memory[layer]
        keys[slots], values[slots] = k[:, :, 0], v[:, :, 0]
        q = q[:, :, 0].unflatten(1, (k.shape[1], -1)) * q.shape[-1] ** -0.5  # [rows, key heads, group, width]
        on_shared, on_own = torch.einsum("bhgd,hpd->bhgp", q, shared_keys), lookup.scores(q, keys)
        sizes = [on_shared.shape[3], on_own.shape[3], -(on_shared.shape[3] + on_own.shape[3]) % _SOFTMAX_LANES]
        filler = q.new_full((*q.shape[:3], sizes[2]), -torch.inf)
        shared, own, _ = torch.cat([on_shared, on_own, filler], -1).softmax(-1).split(sizes, -1)
        mixed = lookup.mix(own, values).add_(torch.einsum("bhgp,hpd->bhgd", shared, shared_values))
        return mixed.flatten(1, 2)[:, :, None]


class _Gathered:
    """Attention over copies of each row's slots, for any device and number type."""

    def __init__(self, paths: Tensor) -> None:
        self._paths, self._hidden = paths, (paths == PADDING)[:, None, None]

    def scores(self, q: Tensor, keys: Tensor) -> Tensor:
        return torch.einsum("bhgd,bthd->bhgt", q, keys[self._paths]).masked_fill(self._hidden, -torch.inf)

    def mix(self, weights: Tensor, values: Tensor) -> Tensor:
        return torch.einsum("bhgt,bthd->bhgd", weights, values[self._paths])


class _InPlace:
    """The same with no copies, by torch's sparse kernels. On a CPU they take a third of the time of its dense ones."""

    def __init__(self, paths: Tensor, model: Transformer, slots: int) -> None:
        key_head = torch.arange(model.heads, device=paths.device) // (model.heads // model.kv_heads)
        self._seen = (paths[:, None] * model.kv_heads + key_head[:, None]).flatten(0, 1)  # [rows * heads, columns]
        starts = torch.arange(len(self._seen) + 1, device=paths.device) * paths.shape[1]
        mask = torch.where(self._seen < model.kv_heads, -torch.inf, 0.0).flatten()
        shape = (len(self._seen), slots * model.kv_heads)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the layout is in beta
            # The kernel visits each listed place in turn, so it does not mind that padding repeats.
            self._pattern = torch.sparse_csr_tensor(starts, self._seen.flatten(), mask, shape, check_invariants=False)

    def scores(self, q: Tensor, keys: Tensor) -> Tensor:
        products: Tensor = torch.sparse.sampled_addmm(self._pattern, q.flatten(0, 2), keys.flatten(0, 1).T)
        return products.values().view(*q.shape[:3], -1)

    def mix(self, weights: Tensor, values: Tensor) -> Tensor:
        own = weights.reshape(self._seen.shape).contiguous()
        mixed = embedding_bag(self._seen, values.flatten(0, 1), mode="sum", per_sample_weights=own)
        return mixed.view(*weights.shape[:3], -1)


def _allocate(model: Transformer, *sizes: int) -> Tensor:
    return torch.empty((len(model.blocks), 2, *sizes, model.head_width), dtype=model.dtype, device=model.device)
