"""What the decoder takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from torch import Tensor

from speakeasy_batch.decoding.keywords import Keyword
from speakeasy_batch.decoding.sampling import Sampling
from speakeasy_batch.decoding.thrift import Limits


@dataclass(frozen=True)
class Request:
    """Candidates for one word: one for each seed."""

    prompt: Sequence[int]
    keyword: Keyword
    seeds: Sequence[int]
    push: float = 1.0  # multiplies lambda, up to the cap
    insert: bool = False  # the sentence may not end without the word
    bias: Tensor | None = None  # [vocabulary], at most zero: added to the scores of other tokens than the word's
    openings: Sequence[Sequence[int]] = ()  # the candidates start with these tokens, in turn
    limits: Limits | None = None


@dataclass(frozen=True)
class Decoding:
    sampling: Sampling
    k2t_lambda: float
    k2t_growth: float
    max_tokens: int
    keep_states: bool = False
    guarantee: bool = False  # a draft that would end without its word goes on, and gets it in time


@dataclass
class Decoded:
    tokens: list[int] = field(default_factory=list)
    text: str = ""
    ended: bool = False
    forced: bool = False
    abandoned: bool = False  # for passing one of its limits
    states: Tensor | None = None  # as `likelihood.read_states` would give them
    log_prob: float | None = None  # with `states`: its tokens' mean, under the model before any steering
