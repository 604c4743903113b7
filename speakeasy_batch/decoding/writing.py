"""One batch of sentences, from their prompts to their last tokens."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from speakeasy_batch.decoding.keywords import NO_TOKEN
from speakeasy_batch.decoding.requests import Decoded, Decoding, Request
from speakeasy_batch.decoding.sampling import DRAWS, sample
from speakeasy_batch.decoding.steering import Steering
from speakeasy_batch.decoding.transfers import fetch, send
from speakeasy_batch.decoding.vocabulary import Vocabulary
from speakeasy_batch.errors import InputError

CPU_SAMPLING_ROWS = 16  # their scores stay in the processor's cache


class Rows(Protocol):
    """A batch in a model. `cache.Batch` explains each part."""

    logits: Tensor
    source: Tensor

    def new_states(self, *sizes: int) -> Tensor: ...
    def keep(self, rows: Tensor) -> None: ...
    def make_room(self) -> bool: ...
    def step(self, tokens: Tensor) -> Tensor: ...


class Writing:
    """`rows` holds each one's request and the number of its seed. Results are kept by a row's first place, its home."""

    def __init__(
        self,
        rows: Sequence[tuple[Request, int]],
        batch: Rows,
        steering: Steering,
        words: Vocabulary,
        options: Decoding,
    ) -> None:
        self._batch, self._steering, self._vocabulary, self._options = batch, steering, words, options
        self._device, steps = batch.source.device, options.max_tokens
        self._phrase_tests = [request.keyword.is_in for request, _ in rows]
        uniforms = np.empty((len(rows), 1 + options.guarantee, steps, DRAWS), np.float32)  # the guarantee draws again
        tokens = np.full((len(rows), steps), NO_TOKEN)  # a set opening is there from the start
        for row, (request, index) in enumerate(rows):
            np.random.default_rng(request.seeds[index]).random(dtype=np.float32, out=uniforms[row])
            opening = request.openings[index % len(request.openings)][:steps] if request.openings else ()
            tokens[row, : len(opening)] = opening
        self._uniforms = torch.from_numpy(uniforms).to(self._device).transpose(1, 2)
        self._tokens = torch.from_numpy(tokens).to(self._device)
        self._homes = torch.arange(len(rows), device=self._device)
        self._step, self._lengths = self._homes.new_zeros(1), torch.zeros_like(self._homes)
        self._ended, self._forced, self._abandoned = torch.zeros(3, len(rows), dtype=torch.bool, device=self._device)
        self._has_overflowed = self._ended.new_zeros(())
        self._states = batch.new_states(len(rows), steps if options.keep_states else 0)
        self._log_probs = torch.zeros(len(rows), device=self._device)  # summed

    def run(self, fixed_shapes: bool) -> list[Decoded | None]:
        """None stands for a row that had to give up its place, and must start again."""
        self._fixed_shapes = fixed_shapes
        (self._run_overlapped if fixed_shapes else self._run_shrinking)()
        if self._has_overflowed:
            raise InputError(
                "The model gave a score that is not a number. It may have overflowed, as some do in float16. "
                "Give another --precision, such as bfloat16 or float32."
            )
        columns = (self._tokens, self._lengths, self._ended, self._forced, self._abandoned, self._log_probs)
        drafts: list[Decoded | None] = []
        for tokens, length, ended, forced, abandoned, log_prob, states in zip(
            *map(Tensor.tolist, columns), self._states.cpu(), strict=True
        ):
            text = self._vocabulary.text(tokens[:length]).strip()
            draft = Decoded(tokens[:length], text, ended and not abandoned, forced, abandoned)
            if self._options.keep_states and draft.ended and length > 1:
                draft.states = states[: length - 1].to(torch.float16, copy=True)
                draft.log_prob = log_prob / length
            drafts.append(draft if ended or length == self._options.max_tokens else None)
        return drafts

    def _run_shrinking(self) -> None:
        """A CPU's time goes by the row, so a row leaves as soon as it ends."""
        for taken in range(1, self._options.max_tokens + 1):
            self._choose(CPU_SAMPLING_ROWS)
            going = self._going()
            if not len(going) or taken == self._options.max_tokens:
                return
            if len(going) < len(self._homes):
                self._keep(going)
            while not self._batch.make_room():
                self._keep(torch.arange(len(self._homes) * 3 // 4))
            self._advance()
            if any(self._phrase_tests):
                self._find_phrases(self._standing(taken).cpu())

    def _run_overlapped(self) -> None:
        """The host looks at the new tokens while the GPU runs the model on them, so the GPU always has work queued."""
        for taken in range(1, self._options.max_tokens + 1):
            self._choose(len(self._homes))
            if taken == self._options.max_tokens:
                return
            arrived = fetch(self._standing(taken))
            self._advance()
            standing = arrived()
            going = (standing[:, 0] == 0).nonzero()[:, 0]
            if not len(going):
                return
            if any(self._phrase_tests):
                self._find_phrases(standing)
            if 2 * len(going) <= len(self._homes):
                self._keep(going.to(self._device))

    def _choose(self, rows_together: int) -> None:
        at, batch, going = (self._homes, self._step), self._batch, ~self._ended[self._homes]
        forced = self._steering.prepare(self._step)
        uniforms, tokens = self._uniforms[at], self._tokens[at]
        for rows in (slice(start, start + rows_together) for start in range(0, len(tokens), rows_together)):
            logits = batch.logits.index_select(0, batch.source[rows]).float()
            drawn = sample(self._steering.scores(logits, rows), uniforms[rows, 0], self._options.sampling)
            if self._options.guarantee:
                held = self._steering.ends_too_soon(drawn, rows) & (tokens[rows] == NO_TOKEN)
                drawn = self._drawn_again(drawn, held, logits, uniforms[rows, 1], rows.start)
                forced[rows] |= held
            tokens[rows] = drawn.where(tokens[rows] == NO_TOKEN, tokens[rows])
            if self._options.keep_states:
                chosen = logits.log_softmax(-1).gather(1, tokens[rows, None].clamp_min(0))[:, 0]
                self._log_probs[self._homes[rows]] += chosen.where(going[rows], 0.0)
        self._has_overflowed |= ((tokens == NO_TOKEN) & going).any()
        tokens.clamp_min_(0)
        self._tokens[at] = tokens
        self._forced[self._homes] |= forced & going
        self._lengths[self._homes] += going
        ends, is_doomed = self._vocabulary.ends[tokens], self._steering.observe(tokens, self._step)
        self._abandoned[self._homes] |= is_doomed & going & ~ends
        self._ended[self._homes] |= ends | is_doomed | self._has_overflowed

    def _drawn_again(self, drawn: Tensor, held: Tensor, logits: Tensor, uniforms: Tensor, first_row: int) -> Tensor:
        """Masking only after the draw leaves every other draft as it was, and tells which ones needed the mask."""
        places = torch.arange(len(held), device=self._device) if self._fixed_shapes else held.nonzero()[:, 0]
        if not len(places):
            return drawn
        scores = self._steering.scores(logits[places], first_row + places, may_end=False)
        again = sample(scores, uniforms[places], self._options.sampling)
        return drawn.index_copy(0, places, again).where(held, drawn)

    def _advance(self) -> None:
        states = self._batch.step(self._tokens[self._homes, self._step])
        if self._options.keep_states:
            self._states[self._homes, self._step] = states[self._batch.source]
        self._step += 1

    def _going(self) -> Tensor:
        return (~self._ended[self._homes]).nonzero()[:, 0]

    def _keep(self, rows: Tensor) -> None:
        self._homes = self._homes[rows]
        self._batch.keep(rows)
        self._steering.keep(rows)

    def _standing(self, taken: int) -> Tensor:
        """A line for each row: whether it has ended, its home, how long its word has been out, and its tokens."""
        homes = self._homes
        return torch.column_stack(
            [self._ended[homes].long(), homes, self._steering.progress.seen, self._tokens[homes, :taken]]
        )

    def _find_phrases(self, standing: Tensor) -> None:
        """Only its text tells whether a sentence has "make up one's mind". `standing` is on the host."""
        counts, written = standing[:, 2].tolist(), standing[:, 3:].numpy()
        for row, (has_ended, home) in enumerate(standing[:, :2].tolist()):
            if not has_ended and (test := self._phrase_tests[home]):
                counts[row] = max(counts[row], 1) * test(self._vocabulary.text(written[row].tolist()))
        send(counts, self._steering.progress.seen)
