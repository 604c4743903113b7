"""The decoder: many words' candidates advance together, each pushed toward its own word."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

import torch
from torch import Tensor

from speakeasy_batch.decoding import k2t
from speakeasy_batch.decoding.cache import Batch, Prefix, bytes_a_token, new_memory
from speakeasy_batch.decoding.requests import Decoded, Decoding, Request
from speakeasy_batch.decoding.steering import Steering
from speakeasy_batch.decoding.tiles import TileStore, slots_a_row
from speakeasy_batch.decoding.vocabulary import Vocabulary
from speakeasy_batch.decoding.writing import Rows, Writing
from speakeasy_batch.models.linears import LazyWeights
from speakeasy_batch.models.transformer import Transformer

CPU_CACHE_BYTES = 3 * 2**28
# Every step reads all the weights, so large batches pay. Rows share tokens and end early, so more fit than might.
USUAL_SHARE_OF_SLOTS = 0.25
MOST_CPU_ROWS, MOST_GPU_ROWS = 480, 8192

Row = tuple[int, int]  # the place of a request, and of one of its seeds
Tokens = tuple[int, ...]


class Loop(ABC):
    """What the fast path and the general one share: all but how a batch goes through the model."""

    def __init__(self, vocabulary: Vocabulary, similarity: k2t.Similarity, options: Decoding, batch_size: int) -> None:
        self.vocabulary, self.options, self.batch_size = vocabulary, options, batch_size
        self.fixed_shapes = False
        self.last_batch_rows = 0
        self._similarity = similarity

    @torch.inference_mode()
    def decode(self, requests: Sequence[Request]) -> list[list[Decoded]]:
        """Each request's drafts, in the order of its seeds."""
        drafts: dict[Row, Decoded] = {}
        every_row = [(place, index) for place, request in enumerate(requests) for index in range(len(request.seeds))]
        shared = shared_start([request.prompt for request in requests])
        for rows, fitting in self._groups(shared, requests, every_row) if every_row else ():
            size = self.batch_size or fitting
            while rows:
                self.last_batch_rows = math.ceil(len(rows) / math.ceil(len(rows) / size))  # batches of equal size
                taken = rows[: self.last_batch_rows]
                written = zip(taken, self._write(shared, requests, taken), strict=True)
                drafts |= {row: draft for row, draft in written if draft}
                rows[: len(taken)] = [row for row in taken if row not in drafts]
        return [[drafts[place, index] for index in range(len(one.seeds))] for place, one in enumerate(requests)]

    @abstractmethod
    def _groups(self, shared: Tokens, requests: Sequence[Request], rows: list[Row]) -> list[tuple[list[Row], int]]:
        """The rows that may be in a batch together, and how many of them fit in memory."""

    @abstractmethod
    def _start(self, shared: Tokens, prompts: list[Sequence[int]], owners: list[int]) -> Rows:
        """A batch whose row i goes on from the shared tokens and `prompts[owners[i]]`."""

    def _write(self, shared: Tokens, requests: Sequence[Request], rows: list[Row]) -> list[Decoded | None]:
        places, owners = torch.tensor([place for place, _ in rows]).unique(return_inverse=True)
        own, options = [requests[place] for place in places.tolist()], self.options
        batch = self._start(shared, [request.prompt[len(shared) :] for request in own], owners.tolist())
        similarity = self._similarity(torch.stack([request.keyword.vector for request in own]))
        steering = Steering(own, owners.to(batch.source.device), similarity, self.vocabulary, options)
        writing = Writing([(requests[place], seed) for place, seed in rows], batch, steering, self.vocabulary, options)
        return writing.run(self.fixed_shapes)


class Decoder(Loop):
    """The fast path."""

    def __init__(
        self,
        model: Transformer,
        vocabulary: Vocabulary,
        token_vectors: LazyWeights,
        options: Decoding,
        batch_size: int = 0,
    ) -> None:
        super().__init__(vocabulary, k2t.Similarity(token_vectors, model.precision, model.device), options, batch_size)
        self.model, self.fixed_shapes = model, model.device.type == "cuda"
        self._prefixes: dict[Tokens, Prefix] = {}
        self.store = TileStore(model)

    def decode(self, requests: Sequence[Request]) -> list[list[Decoded]]:
        try:
            return super().decode(requests)
        except torch.OutOfMemoryError:
            self.store.release()  # or smaller batches would save little
            raise

    def rows_that_fit(self, prefix_tokens: int, prompt_tokens: float) -> int:
        """`prompt_tokens` is a row's share of its prompt."""
        token_bytes, steps = bytes_a_token(self.model), self.options.max_tokens
        if self.model.device.type != "cuda":
            row_bytes = (prompt_tokens + USUAL_SHARE_OF_SLOTS * steps) * token_bytes
            return max(1, min(MOST_CPU_ROWS, int(CPU_CACHE_BYTES / row_bytes)))
        row_bytes = slots_a_row(prefix_tokens, prompt_tokens, steps) * token_bytes
        return gpu_rows(self.model.device, row_bytes, self.vocabulary, self.store.held_bytes)

    @cached_property
    def _cpu_memory(self) -> Tensor:
        """Kept from batch to batch, since fresh pages are slow."""
        return new_memory(self.model, CPU_CACHE_BYTES // bytes_a_token(self.model))

    def _groups(self, shared: Tokens, requests: Sequence[Request], rows: list[Row]) -> list[tuple[list[Row], int]]:
        if shared not in self._prefixes:
            self._prefixes = {shared: Prefix.read(self.model, shared)}
        prompt_tokens = sum(len(request.prompt) - len(shared) for request in requests)
        return [(rows, self.rows_that_fit(len(shared), prompt_tokens / len(rows)))]

    def _start(self, shared: Tokens, prompts: list[Sequence[int]], owners: list[int]) -> Rows:
        prefix, steps = self._prefixes[shared], self.options.max_tokens
        if self.fixed_shapes:
            return self.store.start(prefix, prompts, owners, steps)
        return Batch(self.model, prefix, prompts, owners, steps, self._cpu_memory)


def gpu_rows(device: torch.device, row_bytes: float, vocabulary: Vocabulary, held_bytes: int = 0) -> int:
    """How many rows fit in half of what is free or held for them, each with a cache of `row_bytes`."""
    free = torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    sampling_bytes = 96 * len(vocabulary.pieces)
    return max(1, min(MOST_GPU_ROWS, int((free + held_bytes) / 2 / (row_bytes + sampling_bytes))))


def shared_start(prompts: list[Sequence[int]]) -> Tokens:
    columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
    return tuple(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))
