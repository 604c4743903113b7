"""A GPU's batch. Its buffers outlive it, so that the model's step is recorded once for each size and then replayed.

Rows are laid out in tiles. A tile's slots hold the prefix, then its rows' prompts end to end, then a column of slots
for each step. To attention a tile is one text with a query for each row, and a mask says whose slots are whose. So a
layer's attention is one fused kernel, which reads the keys and values where they lie.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from speakeasy_batch.activity import did
from speakeasy_batch.decoding.cache import Prefix
from speakeasy_batch.decoding.replay import Graphs
from speakeasy_batch.models.transformer import Transformer

TILE_ROWS = 32
PROMPT_SLOTS = 256  # at least, in a tile. Where long prompts fill them, the tile takes fewer rows
_ROOM_STEP = 128  # so that a slightly longer prefix needs no new buffers. The kernel also wants an aligned mask
# cuDNN's is left out, since it makes a plan for each new shape. With a mask, the first runs only on a CPU.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

Places = NDArray[np.int64]


def slots_a_row(prefix_tokens: int, prompt_tokens: float, steps: int) -> float:
    """`prompt_tokens` is a row's share of its prompt."""
    room = _room(prefix_tokens, PROMPT_SLOTS)
    return (room + steps * TILE_ROWS) * max(1 / TILE_ROWS, prompt_tokens / (room - prefix_tokens))


class Tiles:
    """The buffers and their graphs. A lane is a row's place in them. A batch uses the first tiles."""

    def __init__(self, model: Transformer, count: int, room: int, steps: int) -> None:
        """`room` is a tile's slots for the prefix and the prompts."""
        self.model, self.count, self.room, self.steps = model, count, room, steps
        self.width, self.group = room + steps * TILE_ROWS, model.heads // model.kv_heads
        empty, lanes = partial(torch.empty, dtype=model.dtype, device=model.device), count * TILE_ROWS
        self.memory = empty(len(model.blocks), 2, count, self.width, model.kv_heads, model.head_width)
        self.mask = empty(count, TILE_ROWS, self.group, self.width)
        self.logits, self.states = (empty(lanes, size) for size in model.embeddings.shape)
        self.tokens, self.positions, self.slots = torch.zeros(3, lanes, dtype=torch.long, device=model.device)
        self.graphs = Graphs(model.device)

    def step(self, count: int) -> None:
        """Run the tokens in so many tiles."""
        if self.graphs.run(count, partial(self._step, count)):
            did(count * TILE_ROWS, "tokens")  # a replay runs none of the model's Python

    def attend(self, slots: Tensor, mask: Tensor, layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Store `k` and `v` in `slots`. `q` has a line for each place in `mask`, [tiles, places, group, slots]."""
        count, places, _, width = mask.shape
        keys, values = self.memory[layer]
        keys.flatten(0, 1).index_copy_(0, slots, k[:, :, 0])
        values.flatten(0, 1).index_copy_(0, slots, v[:, :, 0])
        # The heads that share a key head count as more queries of it, since the kernel would copy it for each.
        q = q[:, :, 0].unflatten(0, (count, places)).unflatten(2, (-1, self.group)).transpose(1, 2).flatten(2, 3)
        keys, values = (part[:count, :width].transpose(1, 2) for part in (keys, values))
        mixed = scaled_dot_product_attention(q, keys, values, attn_mask=mask.flatten(1, 2)[:, None])
        return mixed.unflatten(2, (places, -1)).transpose(1, 2).reshape(count * places, self.model.heads, 1, -1)

    def _step(self, count: int) -> None:
        lanes = slice(count * TILE_ROWS)
        attend = partial(self.attend, self.slots[lanes], self.mask[:count])
        with sdpa_kernel(_KERNELS):
            hidden, state = self.model.forward(self.tokens[lanes, None], self.positions[lanes, None], attend)
        self.logits[lanes], self.states[lanes] = self.model.logits(hidden[:, 0]), state[:, 0]


class TileStore:
    """Keeps a worker's tiles from batch to batch. They are made again only for a batch that they cannot hold."""

    def __init__(self, model: Transformer) -> None:
        self._model = model
        self.tiles: Tiles | None = None

    @property
    def held_bytes(self) -> int:
        return self.tiles.memory.nbytes if self.tiles else 0

    def start(
        self, prefix: Prefix, prompts: Sequence[Sequence[int]], owners: Sequence[int], steps: int
    ) -> "TiledBatch":
        """Row i goes on from `prompts[owners[i]]`, which follows the prefix. The batch before it is over."""
        lengths, held = np.array([len(prompt) for prompt in prompts]), self.tiles
        room = max(_room(prefix.length, max(PROMPT_SLOTS, int(lengths.max()))), held.room if held else 0)
        layout = _Layout(np.array(owners), lengths, prefix.length, room)
        if held is None or held.count < layout.count or held.room < room or held.steps < steps:
            count = max(layout.count, held.count if held else 0)
            held = self.tiles = None  # so that the new ones can have their memory
            held = self.tiles = Tiles(self._model, count, room, steps)
        return TiledBatch(held, prefix, prompts, layout)

    def release(self) -> None:
        self.tiles = None


class _Layout:
    """Each row's lane, and where in its tile its prompt starts. A tile holds a prompt once, for all its rows."""

    def __init__(self, owners: Places, lengths: Places, prefix: int, room: int) -> None:
        """`lengths` are the prompts', which `owners` indexes."""
        self._arguments, self.owners, self.lengths, self.prefix = (
            (lengths, prefix, room),
            owners,
            lengths[owners],
            prefix,
        )
        lanes, starts, lane, free = [], [], 0, prefix
        placed: dict[int, int] = {}
        for owner, length in zip(owners.tolist(), self.lengths.tolist(), strict=True):
            if lane % TILE_ROWS == 0 or (owner not in placed and free + length > room):
                lane, free, placed = lane + -lane % TILE_ROWS, prefix, {}
            if owner not in placed:
                placed[owner], free = free, free + length
            lanes.append(lane)
            starts.append(placed[owner])
            lane += 1
        self.lanes, self.starts, self.count = np.array(lanes), np.array(starts), _usual_count(lane)
        self.tiles = self.lanes // TILE_ROWS
        # A row for each copy of a prompt, and for each row the number of its copy.
        _, self.readers, self.copies = np.unique(self.tiles * room + self.starts, True, True)

    def of_rows(self, rows: Places) -> "_Layout":
        return _Layout(self.owners[rows], *self._arguments)

    def prompt_tokens(self, rows: Places) -> tuple[Places, Places]:
        """For each token of these rows' prompts, its row and its place in the prompt."""
        lengths = self.lengths[rows]
        return rows.repeat(lengths), np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)


class TiledBatch:
    """As `cache.Batch`, but no step reads anything back. Lanes with no row are run too, and nothing reads them."""

    def __init__(self, tiles: Tiles, prefix: Prefix, prompts: Sequence[Sequence[int]], layout: _Layout) -> None:
        self._tiles, self._taken, self.logits = tiles, 0, tiles.logits
        self._on_device = partial(torch.as_tensor, device=tiles.model.device)
        memory, lanes = tiles.memory[:, :, : layout.count], torch.arange(TILE_ROWS, device=tiles.model.device)
        memory.zero_()  # a masked slot still counts if it holds NaN
        memory[:, :, :, : prefix.length] = prefix.memory.transpose(2, 3)[:, :, None]
        tiles.mask.fill_(-torch.inf)
        self._own_column = torch.where(lanes[:, None, None] == lanes, 0.0, -torch.inf).to(tiles.mask.dtype)
        self._settle(layout)
        tiles.logits[self.source] = self._read(prompts)[self._on_device(layout.copies)]

    def new_states(self, *sizes: int) -> Tensor:
        return self._tiles.states.new_empty((*sizes, self._tiles.states.shape[1]))

    def keep(self, rows: Tensor) -> None:
        """Drop the other rows, and move these together."""
        old, kept, old_source = self._layout, rows.cpu().numpy(), self.source[rows]
        new = old.of_rows(kept)
        self._settle(new)
        self.logits[self.source] = self.logits[old_source]
        readers, places = new.prompt_tokens(new.readers)
        targets, origins = self._slots(new, slice(None), readers, places), self._slots(old, kept, readers, places)
        for memory in self._tiles.memory.flatten(2, 3).flatten(0, 1):
            memory.index_copy_(0, targets, memory.index_select(0, origins))

    def make_room(self) -> bool:
        return True

    def step(self, tokens: Tensor) -> Tensor:
        tiles, count = self._tiles, self._layout.count
        column = tiles.room + self._taken * TILE_ROWS
        tiles.mask[:count, :, :, column : column + TILE_ROWS] = self._own_column
        tiles.tokens.index_copy_(0, self.source, tokens)
        tiles.step(count)
        tiles.positions += 1
        tiles.slots += TILE_ROWS
        self._taken += 1
        return tiles.states

    def _settle(self, layout: _Layout) -> None:
        """Give each row its lane, with its position and its view of the prefix and its prompt."""
        tiles, lanes = self._tiles, np.arange(layout.count * TILE_ROWS)
        self._layout, self.source = layout, self._on_device(layout.lanes)
        spans = np.zeros((3, len(lanes)), np.int64)
        spans[:, layout.lanes] = layout.starts, layout.starts + layout.lengths - 1, layout.prefix + layout.lengths
        first, last, ends = self._on_device(spans)
        tiles.mask[: layout.count, :, :, : tiles.room] = self._prompt_mask(first, last)
        tiles.positions[: len(lanes)] = ends + self._taken
        tiles.slots[: len(lanes)] = self._on_device(self._own_slots(lanes, self._taken))

    def _read(self, prompts: Sequence[Sequence[int]]) -> Tensor:
        """Run the prompts, with no padding but in attention. Returns the logits after each copy."""
        tiles, layout = self._tiles, self._layout
        rows, places = layout.prompt_tokens(layout.readers)
        in_tile = layout.starts[rows] + places
        most = int(in_tile.max()) + 1 - layout.prefix
        queries = layout.tiles[rows] * most + in_tile - layout.prefix
        spans = np.zeros((2, layout.count * most), np.int64)
        spans[:, queries] = layout.starts[rows], in_tile
        mask = self._prompt_mask(*self._on_device(spans)).repeat(1, 1, tiles.group, 1)
        tokens = [token for owner in layout.owners[layout.readers] for token in prompts[owner]]
        columns = tokens, layout.prefix + places, layout.tiles[rows] * tiles.width + in_tile, queries
        ids, positions, slots, lines = self._on_device(np.array(columns))

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
            padded = q.new_zeros(layout.count * most, *q.shape[1:]).index_copy_(0, lines, q)
            return tiles.attend(slots, mask, layer, padded, k, v).index_select(0, lines)

        with sdpa_kernel(_KERNELS):
            hidden, _ = tiles.model.forward(ids[:, None], positions[:, None], attend)
        return tiles.model.logits(hidden[self._on_device(layout.lengths[layout.readers].cumsum() - 1), 0])

    def _prompt_mask(self, first: Tensor, last: Tensor) -> Tensor:
        """[tiles, places, 1, room], for places that see the prefix and their slots from `first` to `last`."""
        slots = torch.arange(self._tiles.room, device=first.device)
        sees = (slots < self._layout.prefix) | ((first[:, None] <= slots) & (slots <= last[:, None]))
        mask = torch.where(sees, 0.0, -torch.inf).to(self._tiles.mask.dtype)
        return mask.view(self._layout.count, -1, 1, len(slots))

    def _own_slots(self, lanes: Places, steps: Places | int) -> Places:
        return lanes // TILE_ROWS * self._tiles.width + self._tiles.room + steps * TILE_ROWS + lanes % TILE_ROWS

    def _slots(self, layout: _Layout, rows: Places | slice, readers: Places, places: Places) -> Tensor:
        """Of those tokens of the prompts, and then of all that the rows have written."""
        of_prompts = (layout.tiles * self._tiles.width + layout.starts)[rows][readers] + places
        written = self._own_slots(layout.lanes[rows, None], np.arange(self._taken))
        return self._on_device(np.concatenate([of_prompts, written.ravel()]))


def _room(prefix_tokens: int, prompt_tokens: int) -> int:
    return math.ceil((prefix_tokens + prompt_tokens) / _ROOM_STEP) * _ROOM_STEP


def _usual_count(lanes: int) -> int:
    """Of tiles: 1, 2, 3, 4, 6, 8, 12 and so on. A few graphs then serve every batch, with under a third to spare."""
    count = math.ceil(lanes / TILE_ROWS)
    unit = 1 << max(count.bit_length() - 2, 0)
    return math.ceil(count / unit) * unit
