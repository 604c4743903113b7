"""Beam search: the likeliest reply to a prompt, with no word to steer toward. Beams share their slots in the cache."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from speakeasy_batch.decoding.cache import Batch, Prefix, bytes_a_token, new_memory
from speakeasy_batch.decoding.general import GeneralBatch
from speakeasy_batch.decoding.loop import CPU_CACHE_BYTES, Tokens, shared_start
from speakeasy_batch.decoding.writing import Rows
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.general import GeneralModel
from speakeasy_batch.models.transformer import Transformer

MARGIN = 2.5  # in log-probability. A beam further behind the best is dropped, so a sure model runs few


@dataclass(frozen=True)
class _Beam:
    prompt: int
    tokens: tuple[int, ...] = ()
    log_prob: float = 0.0
    parent: int = 0  # the row of the batch that it goes on from

    @property
    def score(self) -> float:
        return self.log_prob / len(self.tokens)


class BeamSearch:
    def __init__(self, model: Transformer | GeneralModel, ends: Tensor, width: int) -> None:
        """`ends` marks the tokens that end a reply. A width of 1 is greedy."""
        self._model, self._ends, self._width = model, ends.tolist(), width
        self._prefixes: dict[Tokens, Prefix] = {}

    @torch.inference_mode()
    def decode(self, prompts: Sequence[Sequence[int]], most_tokens: Sequence[int]) -> list[tuple[list[int], bool]]:
        """Each prompt's tokens, and whether they came to an end. The caller keeps the batch to a size that fits."""
        model = self._model
        limits = [min(most, model.max_positions - len(one)) for one, most in zip(prompts, most_tokens, strict=True)]
        groups = defaultdict(list)  # the general path takes prompts of one length
        for place, prompt in enumerate(prompts):
            if limits[place] > 0:
                groups[len(prompt) if isinstance(model, GeneralModel) else 0].append(place)
        best: dict[int, _Beam] = {}
        for places in groups.values():
            batch = self._start([prompts[place] for place in places], max(limits[place] for place in places))
            beams = list(map(_Beam, places))
            while beams := self._advance(beams, batch, limits, best):
                batch.keep(torch.tensor([beam.parent for beam in beams], device=model.device))
                if not batch.make_room():
                    raise MemoryError("the beams have outgrown the cache")  # the pool then halves the shard
                batch.step(torch.tensor([beam.tokens[-1] for beam in beams], device=model.device))
        written = [list(best[place].tokens) if place in best else [] for place in range(len(prompts))]
        return [(tokens, bool(tokens) and self._ends[tokens[-1]]) for tokens in written]

    def _advance(self, beams: list[_Beam], batch: Rows, limits: Sequence[int], best: dict[int, _Beam]) -> list[_Beam]:
        """The beams that go on. `best` takes those that are done."""
        log_probs, tokens = (
            each[batch.source].tolist() for each in batch.logits.float().log_softmax(-1).topk(self._width)
        )
        if any(math.isnan(own[0]) for own in log_probs):
            raise InputError(
                "The model gave a score that is not a number. It may have overflowed, as some do in an older GPU's "
                "float16. Give --gpus-per-worker 0, or another --model."
            )
        longer = defaultdict(list)
        for row, beam in enumerate(beams):
            for token, log_prob in zip(tokens[row], log_probs[row], strict=True):
                longer[beam.prompt].append(_Beam(beam.prompt, (*beam.tokens, token), beam.log_prob + log_prob, row))
        going = []
        for place, found in longer.items():
            found.sort(key=lambda beam: -beam.log_prob)
            kept = [beam for beam in found[: self._width] if beam.log_prob >= found[0].log_prob - MARGIN]
            ended = [beam for beam in kept if self._ends[beam.tokens[-1]]] + ([best[place]] if place in best else [])
            if ended:
                best[place] = max(ended, key=lambda beam: beam.score)
            if len(kept[0].tokens) == limits[place]:
                best.setdefault(place, kept[0])
            else:
                least = best[place].score if ended else -math.inf
                going += [beam for beam in kept if not self._ends[beam.tokens[-1]] and beam.score > least]
        return going

    def _start(self, prompts: list[Sequence[int]], steps: int) -> Rows:
        model, shared, owners = self._model, shared_start(prompts), list(range(len(prompts)))
        if isinstance(model, GeneralModel):
            cache = model.advance(torch.tensor([shared], device=model.device), None)[1] if shared else None
            return GeneralBatch(model, cache, [prompt[len(shared) :] for prompt in prompts], owners)
        # The instruction is read once for all batches, though some share a few tokens more.
        shared = next((known for known in self._prefixes if shared[: len(known)] == known), shared)
        if shared not in self._prefixes:
            self._prefixes = {shared: Prefix.read(model, shared)}
        rests = [prompt[len(shared) :] for prompt in prompts]
        slots = min(
            steps * self._width * len(prompts), max(steps * self._width, CPU_CACHE_BYTES // bytes_a_token(model))
        )
        memory = new_memory(model, 2 + sum(map(len, rests)) + slots)
        return Batch(model, self._prefixes[shared], rests, owners, steps, memory=memory)
