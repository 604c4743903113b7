"""From the model's logits to the scores that are sampled: K2T, level steering and the keyword guarantee."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from speakeasy_batch.decoding import k2t
from speakeasy_batch.decoding.keywords import NO_TOKEN, Progress
from speakeasy_batch.decoding.requests import Decoding, Request
from speakeasy_batch.decoding.sampling import EXCLUDED
from speakeasy_batch.decoding.thrift import Limits, Thrift
from speakeasy_batch.decoding.vocabulary import Vocabulary

# When a word is inserted, its score gains this much with every step, so it lands where it first half fits.
INSERTION_GAIN = 3.0
_CERTAIN = 1000.0
_ENDING_TOKENS = 2  # a full stop and the end token, for which the guarantee leaves room


class Steering:
    """Row i belongs to `requests[owners[i]]`. Each step calls `prepare`, then `scores`, then `observe`."""

    def __init__(
        self, requests: Sequence[Request], owners: Tensor, similarity: Tensor, vocabulary: Vocabulary, options: Decoding
    ) -> None:
        on_device = partial(torch.tensor, device=owners.device)
        self.progress = Progress([request.keyword for request in requests], owners)
        is_limited = any(request.limits for request in requests)
        self._thrift = Thrift([request.limits or Limits() for request in requests], owners) if is_limited else None
        self._owners, self._similarity, self._lengthening = owners, similarity, vocabulary.lengthening
        self._push = on_device([float(request.push) for request in requests])
        self._insert = on_device([request.insert for request in requests])[owners]
        self._closing, steps = vocabulary.closing, options.max_tokens
        # Equation 2.14's lambda is infinite at the last step. A word of several tokens must start sooner.
        longest = [max(len(route.tokens) for route in request.keyword.routes) for request in requests]
        self._deadline = on_device([steps - _ENDING_TOKENS - own if options.guarantee else steps for own in longest])
        self._schedule = on_device(
            [k2t.strength(t, options.k2t_lambda, options.k2t_growth, steps) for t in range(steps)]
        )

        # A line for each bias: alone, with the sentence's end held back, and with the word kept from growing.
        self._penalties = None
        if options.guarantee or any(request.insert or request.bias is not None for request in requests):
            none = torch.zeros_like(similarity[0])
            biases = {id(request.bias): none if request.bias is None else request.bias for request in requests}
            masks = torch.stack([none, EXCLUDED * vocabulary.closing, EXCLUDED * vocabulary.joining])
            self._penalties = torch.cat([bias + masks for bias in biases.values()])
            self._first_line = on_device([len(masks) * list(biases).index(id(request.bias)) for request in requests])

    def keep(self, rows: Tensor) -> None:
        self._owners, self._insert = self._owners[rows], self._insert[rows]
        self.progress.keep(rows)
        if self._thrift:
            self._thrift.keep(rows)

    def prepare(self, step: Tensor) -> Tensor:
        """Work out each row's shifts for a step, given as [1]. Returns the rows that this step forces."""
        seen, insert, scheduled = self.progress.seen, self._insert, self._schedule[step]
        missing, is_due = seen == 0, step >= self._deadline[self._owners]
        insert |= missing & is_due
        self._lambdas = (scheduled * self._push[self._owners]).minimum(scheduled.clamp_min(k2t.LAMBDA_CAP)) * missing
        self._own_tokens, begun = self.progress.next_tokens(step == 0)
        bonus = self._lambdas + insert * torch.where(begun | is_due, _CERTAIN, INSERTION_GAIN * step)
        self._bonuses = bonus[:, None].where(self._own_tokens != NO_TOKEN, -torch.inf)
        if self._penalties is not None:
            self._lines = self._first_line[self._owners] + insert * (missing + 2 * (seen == 1))
        self._barred = self._thrift.barred() if self._thrift else None
        return missing & (insert | (self._lambdas > k2t.LAMBDA_CAP))

    def scores(self, logits: Tensor, rows: slice | Tensor, *, may_end: bool = True) -> Tensor:
        scores = k2t.shift(logits, self._similarity.index_select(0, self._owners[rows]), self._lambdas[rows])
        if not may_end:
            scores.masked_fill_(self._closing, EXCLUDED)
        if self._penalties is not None:
            scores += self._penalties.index_select(0, self._lines[rows])
        # The word's own tokens get the whole of lambda and no penalty, which is never less than they had.
        own = self._own_tokens[rows].clamp_min(0)
        scores.scatter_reduce_(1, own, logits.gather(1, own) + self._bonuses[rows], "amax")
        if self._barred is not None:
            barred = self._barred[rows]
            scores.scatter_add_(1, barred.clamp_min(0), EXCLUDED * (barred != NO_TOKEN))
        return scores

    def ends_too_soon(self, tokens: Tensor, rows: slice) -> Tensor:
        """Which of these tokens would close a sentence that lacks its word. A full stop may belong to the word."""
        is_own = (self._own_tokens[rows] == tokens[:, None]).any(1)
        return self._closing[tokens] & (self.progress.seen[rows] == 0) & ~is_own

    def observe(self, tokens: Tensor, step: Tensor) -> Tensor:
        """Returns the rows that are not worth going on with."""
        self.progress.observe(tokens, self._lengthening[tokens])
        if self._thrift:
            return self._thrift.observe(tokens, step + 1, self.progress)
        return torch.zeros_like(self._insert)
