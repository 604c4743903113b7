"""Saving the work of drafts that could not be kept. It is all in tensors, so that a GPU need not wait for the host."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from speakeasy_batch.decoding.keywords import NO_TOKEN, Progress

_NEVER = 2**30


@dataclass(frozen=True)
class Limits:
    """A draft that passes one of the first three is abandoned."""

    word_by: int = _NEVER  # tokens, with the word's own
    end_by: int = _NEVER
    spoilers: tuple[int, ...] | None = None  # other forms of the word. Even with none, the word may not grow longer
    taken_openings: tuple[tuple[int, ...], ...] = ()  # a draft may write all but the last token of each


class Thrift:
    """Row i has `limits[owners[i]]`. Every tensor has a line for each row."""

    def __init__(self, limits: Sequence[Limits], owners: Tensor) -> None:
        def for_rows(values: Sequence[object]) -> Tensor:
            return torch.tensor(values, device=owners.device)[owners]

        self._word_by, self._end_by = for_rows([own.word_by for own in limits]), for_rows([o.end_by for o in limits])
        self._is_exact = for_rows([own.spoilers is not None for own in limits])
        most = max(len(own.spoilers or ()) for own in limits)
        self._spoilers = for_rows([_padded(own.spoilers or (), most + 1) for own in limits])
        most = max(len(own.taken_openings) for own in limits)
        longest = max((len(opening) for own in limits for opening in own.taken_openings), default=0)
        table = [[*own.taken_openings, *[()] * (most + 1 - len(own.taken_openings))] for own in limits]
        # What is left of each opening that a row has followed so far.
        self._openings = for_rows([[_padded(opening, longest + 2) for opening in own] for own in table])
        self._was_out = torch.zeros_like(self._is_exact)

    def keep(self, rows: Tensor) -> None:
        vars(self).update({name: tensor[rows] for name, tensor in vars(self).items()})

    def barred(self) -> Tensor:
        """The tokens that would complete a taken opening, padded with NO_TOKEN."""
        return self._openings[..., 0].where(self._openings[..., 1] == NO_TOKEN, NO_TOKEN)

    def observe(self, tokens: Tensor, taken: Tensor, progress: Progress) -> Tensor:
        """Follow each row's new token, its `taken`-th, which `progress` has seen. Returns the rows that are doomed."""
        follows = self._openings[..., :1] == tokens[:, None, None]
        self._openings[..., :-1] = self._openings[..., 1:].where(follows, NO_TOKEN)
        missing = progress.seen == 0
        has_grown = self._is_exact & self._was_out & missing & ~progress.is_under_way()
        self._was_out.copy_(~missing)
        is_spoilt = has_grown | (missing & (self._spoilers == tokens[:, None]).any(1))
        return is_spoilt | (missing & (taken >= self._word_by)) | (taken >= self._end_by)


def _padded(tokens: tuple[int, ...], length: int) -> tuple[int, ...]:
    return tokens + (NO_TOKEN,) * (length - len(tokens))
