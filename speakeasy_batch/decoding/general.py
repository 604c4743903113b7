"""The decoder for any model that transformers runs. It steers and samples as the fast path does."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from speakeasy_batch.decoding import k2t
from speakeasy_batch.decoding.loop import CPU_CACHE_BYTES, MOST_CPU_ROWS, Decoder, Loop, Row, Tokens, gpu_rows
from speakeasy_batch.decoding.requests import Decoding, Request
from speakeasy_batch.decoding.vocabulary import Vocabulary
from speakeasy_batch.decoding.writing import Rows
from speakeasy_batch.models.general import GeneralModel
from speakeasy_batch.models.linears import LazyWeights
from speakeasy_batch.models.transformer import Transformer


def decoder_for(
    model: Transformer | GeneralModel,
    vocabulary: Vocabulary,
    token_vectors: LazyWeights,
    options: Decoding,
    batch_size: int,
) -> Loop:
    if isinstance(model, GeneralModel):
        return GeneralDecoder(model, vocabulary, token_vectors, options, batch_size)
    return Decoder(model, vocabulary, token_vectors, options, batch_size)


class GeneralDecoder(Loop):
    """A batch has prompts of one length, since padding would reach a sliding window or a recurrent state."""

    def __init__(
        self,
        model: GeneralModel,
        vocabulary: Vocabulary,
        token_vectors: LazyWeights,
        options: Decoding,
        batch_size: int,
    ) -> None:
        super().__init__(vocabulary, k2t.Similarity(token_vectors, model.precision, model.device), options, batch_size)
        self.model = model
        self._prefixes: dict[Tokens, Any] = {}

    def _groups(self, shared: Tokens, requests: Sequence[Request], rows: list[Row]) -> list[tuple[list[Row], int]]:
        by_length = defaultdict(list)
        for row in rows:
            by_length[len(requests[row[0]].prompt)].append(row)
        return [(alike, self._rows_that_fit(length)) for length, alike in by_length.items()]

    def _rows_that_fit(self, prompt_tokens: int) -> int:
        row_bytes = self.model.cache_bytes(prompt_tokens + self.options.max_tokens)
        if self.model.device.type == "cuda":
            return gpu_rows(self.model.device, row_bytes, self.vocabulary)
        logit_bytes = 4 * len(self.vocabulary.pieces)
        return max(1, min(MOST_CPU_ROWS, CPU_CACHE_BYTES // (row_bytes + logit_bytes)))

    def _start(self, shared: Tokens, prompts: list[Sequence[int]], owners: list[int]) -> Rows:
        if shared and shared not in self._prefixes:
            self._prefixes = {shared: self.model.advance(torch.tensor([shared], device=self.model.device), None)[1]}
        return GeneralBatch(self.model, self._prefixes.get(shared), prompts, owners)


class GeneralBatch:
    """Rows that have written the same words are run as one. Each of the others has its own copy of the prompt."""

    def __init__(
        self, model: GeneralModel, prefix: Any, prompts: Sequence[Sequence[int]], owners: Sequence[int]
    ) -> None:
        """`prefix` is None, or the cache of one row that all the prompts follow. They have one length."""
        self._model, self._cache = model, copy.deepcopy(prefix)
        self.source, tokens = torch.tensor(owners, device=model.device), torch.tensor(prompts, device=model.device)
        if prefix is not None:
            self._cache.reorder_cache(self.source.new_zeros(len(prompts)))
        # Not every recurrent layer can go on from its state by more than a token.
        at_once = prefix is None or all(type(one) in (DynamicLayer, DynamicSlidingWindowLayer) for one in prefix.layers)
        for part in [tokens] if at_once else tokens.split(1, dim=1):
            self.logits, self._cache = model.advance(part, self._cache)

    def new_states(self, *sizes: int) -> Tensor:
        return self.logits.new_empty((*sizes, 0))

    def keep(self, rows: Tensor) -> None:
        self.source = self.source[rows]

    def make_room(self) -> bool:
        return True

    def step(self, tokens: Tensor) -> Tensor:
        count, size = self.logits.shape
        distinct, self.source = (self.source * size + tokens).unique(return_inverse=True)
        if (parents := distinct // size).tolist() != list(range(count)):
            self._cache.reorder_cache(parents)
        self.logits, self._cache = self._model.advance((distinct % size)[:, None], self._cache)
        return self.new_states(len(distinct))
