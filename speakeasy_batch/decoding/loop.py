"""The batched loop: many words' candidates advance together, each pushed toward its own word."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import torch
from torch import Tensor

from speakeasy_batch.decoding import k2t
from speakeasy_batch.decoding.cache import Batch, Prefix, bytes_a_token
from speakeasy_batch.decoding.likelihood import Reading
from speakeasy_batch.decoding.sampling import DRAWS, EXCLUDED, Sampling, sample
from speakeasy_batch.decoding.transformer import Transformer
from speakeasy_batch.decoding.vocabulary import Vocabulary

CPU_CACHE_BYTES = 2**30
MOST_CPU_ROWS, MOST_GPU_ROWS = 128, 8192
CPU_SAMPLING_ROWS = 8  # their scores stay in the processor's cache
# When a word is inserted, its score gains this much with every step, so it lands where it first half fits.
INSERTION_GAIN = 3.0
_CERTAIN = 1000.0


@dataclass(frozen=True)
class Request:
    """Candidates for one word: one for each seed."""

    prompt: Sequence[int]
    keyword: k2t.Keyword
    seeds: Sequence[int]
    push: float = 1.0  # multiplies lambda, up to the cap
    insert: bool = False  # the sentence may not end without the word
    bias: Tensor | None = None  # [vocabulary], added to the scores of other tokens than the word's
    openings: Sequence[Sequence[int]] = ()  # the candidates start with these tokens, in turn


@dataclass(frozen=True)
class Decoding:
    sampling: Sampling
    k2t_lambda: float
    k2t_growth: float
    max_tokens: int
    keep_readings: bool = False


@dataclass
class Draft:
    tokens: list[int] = field(default_factory=list)
    text: str = ""
    ended: bool = False
    forced: bool = False
    reading: Reading | None = None  # before any shift or temperature


@dataclass
class _Row:
    request: Request
    owner: int  # the request's place in the batch
    uniforms: Tensor  # [steps, DRAWS]
    draft: Draft
    opening: Sequence[int]
    word_seen: int = 0  # for how many steps; after one, the next token may still make it another word
    log_probs: list[float] = field(default_factory=list)
    states: list[Tensor] = field(default_factory=list)


class Decoder:
    def __init__(
        self, model: Transformer, vocabulary: Vocabulary, token_vectors: Tensor, options: Decoding, batch_size: int = 0
    ) -> None:
        self.model, self.options, self.batch_size = model, options, batch_size
        self.vocabulary = vocabulary
        self.last_batch_rows = 0
        self._token_vectors = token_vectors.to(model.device)
        self._prefixes: dict[tuple[int, ...], Prefix] = {}

    @torch.inference_mode()
    def decode(self, requests: Sequence[Request]) -> list[list[Draft]]:
        """Each request's drafts, in the order of its seeds."""
        drafts = [[Draft() for _ in request.seeds] for request in requests]
        rows = [(place, index) for place, request in enumerate(requests) for index in range(len(request.seeds))]
        if not rows:
            return drafts
        prefix = self._shared_prefix([request.prompt for request in requests])
        columns = max(len(request.prompt) for request in requests) - prefix.length + prefix.copied
        batches = math.ceil(len(rows) / (self.batch_size or self.rows_that_fit(columns + self.options.max_tokens)))
        for chunk in np.array_split(np.array(rows), batches):
            self.last_batch_rows = len(chunk)
            first, last = chunk[0, 0], chunk[-1, 0]
            batch = [
                self._row(requests[place], index, place - first, drafts[place][index])
                for place, index in chunk.tolist()
            ]
            self._run(prefix, requests[first : last + 1], batch)
        return drafts

    def rows_that_fit(self, tokens: int) -> int:
        row_bytes = tokens * bytes_a_token(self.model)
        if self.model.device.type != "cuda":
            return max(1, min(MOST_CPU_ROWS, CPU_CACHE_BYTES // row_bytes))
        free = torch.cuda.mem_get_info(self.model.device)[0] + torch.cuda.memory_reserved(self.model.device)
        free -= torch.cuda.memory_allocated(self.model.device)
        sampling_bytes = 64 * len(self.vocabulary.pieces)
        return max(1, min(MOST_GPU_ROWS, free // 2 // (row_bytes + sampling_bytes)))

    def _shared_prefix(self, prompts: list[Sequence[int]]) -> Prefix:
        columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
        shared = tuple(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))
        if shared not in self._prefixes:
            self._prefixes = {shared: Prefix.read(self.model, shared)}
        return self._prefixes[shared]

    def _row(self, request: Request, index: int, owner: int, draft: Draft) -> _Row:
        uniforms = np.random.default_rng(request.seeds[index]).random((self.options.max_tokens, DRAWS), np.float32)
        opening = request.openings[index % len(request.openings)] if request.openings else ()
        return _Row(request, owner, torch.from_numpy(uniforms), draft, opening)

    def _run(self, prefix: Prefix, requests: Sequence[Request], rows: list[_Row]) -> None:
        device, steps = self.model.device, self.options.max_tokens
        prompts = [request.prompt[prefix.length :] for request in requests]
        batch = Batch(self.model, prefix, prompts, [row.owner for row in rows], steps)
        words = torch.stack([request.keyword.vector for request in requests]).to(device)
        similarity = k2t.similarities(words, self._token_vectors)
        logits = batch.first_logits
        for step in range(steps):
            size = len(rows) if device.type == "cuda" else CPU_SAMPLING_ROWS
            for start in range(0, len(rows), size):
                self._extend(rows[start : start + size], logits[start : start + size].float(), similarity, step)
            rows = [rows[place] for place in batch.keep([not row.draft.ended for row in rows])]
            if not rows or step == steps - 1:
                return
            logits, states = batch.step(torch.tensor([row.draft.tokens[-1] for row in rows], device=device))
            if self.options.keep_readings:
                for row, state in zip(rows, states.cpu(), strict=True):
                    row.states.append(state)

    def _extend(self, rows: list[_Row], logits: Tensor, similarity: Tensor, step: int) -> None:
        uniforms = torch.stack([row.uniforms[step] for row in rows]).to(logits.device)
        tokens = sample(self._scores(rows, logits, similarity, step), uniforms, self.options.sampling)
        for place, row in enumerate(rows):
            if step < len(row.opening):
                tokens[place] = row.opening[step]
        if self.options.keep_readings:
            log_probs = logits.log_softmax(-1).gather(1, tokens[:, None])[:, 0]
            for row, log_prob in zip(rows, log_probs.tolist(), strict=True):
                row.log_probs.append(log_prob)
        for row, token in zip(rows, tokens.tolist(), strict=True):
            draft = row.draft
            draft.tokens.append(token)
            draft.text = self.vocabulary.text(draft.tokens).strip()
            draft.ended = token in self.vocabulary.ends
            if row.word_seen < 3:  # "art" can become "artist", and after a hyphen "art-house"
                row.word_seen = row.word_seen + 1 if row.request.keyword.is_in(draft.text) else 0
            if draft.ended and row.states:
                draft.reading = Reading(row.log_probs, torch.stack(row.states))

    def _scores(self, rows: list[_Row], logits: Tensor, similarity: Tensor, step: int) -> Tensor:
        options, device = self.options, logits.device
        scheduled = k2t.strength(step, options.k2t_lambda, options.k2t_growth, options.max_tokens)
        ceiling = max(scheduled, k2t.LAMBDA_CAP)
        lambdas = [0.0 if row.word_seen else min(scheduled * row.request.push, ceiling) for row in rows]
        scores = k2t.shift(logits, similarity[[row.owner for row in rows]], torch.tensor(lambdas, device=device))
        own: list[tuple[int, int, float]] = []  # a row, a token of its word, and that token's shift
        for place, row in enumerate(rows):
            request = row.request
            if request.bias is not None:
                scores[place] += request.bias
            if row.word_seen:
                if request.insert and row.word_seen == 1:
                    scores[place].masked_fill_(self.vocabulary.joining, EXCLUDED)
                continue
            tokens, begun = request.keyword.next_tokens(row.draft.tokens)
            bonus = lambdas[place]
            if request.insert:
                scores[place].masked_fill_(self.vocabulary.closing, EXCLUDED)
                bonus += _CERTAIN if begun else INSERTION_GAIN * step
            row.draft.forced |= request.insert or lambdas[place] > k2t.LAMBDA_CAP
            own += [(place, token, bonus) for token in tokens]
        if own:
            places, columns, bonuses = (torch.tensor(values, device=device) for values in zip(*own, strict=True))
            scores[places, columns] = logits[places, columns] + bonuses
        return scores
