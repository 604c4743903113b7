"""What the search asks of a writer, and what it gets back. It does not know how a writer works."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from speakeasy_batch.settings import Settings
from speakeasy_batch.words.entry import Entry

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class Draw:
    """A request for some drafts of an entry. A writer may ignore the hints that follow `key`."""

    entry: Entry
    count: int
    key: str = ""  # tells this draw's random numbers from those of the entry's other draws
    push: float = 1.0  # how many times harder than usual to steer toward the word
    insert: bool = False  # put the word in if it does not come
    cue_pos: bool = False  # open with words that call for the entry's part of speech
    unlike: str = ""  # the kind of sentence that some drafts should not be
    taken_openings: tuple[str, ...] = ()  # first words that a draft should not have
    impatient: bool = False  # abandon a draft whose word is late or in another form
    brief: bool = False  # abandon a draft that runs long
    plainness: int = 1  # how many times harder than usual to keep to the words that learners have
    differ_from: tuple[str, ...] = ()  # the sentences that the entry has so far
    unknown_words: tuple[str, ...] = ()  # that earlier drafts used, and learners lack


@dataclass(frozen=True)
class Draft:
    text: str
    ended: bool = False  # else it was cut off
    forced: bool = False  # the word was put in
    abandoned: bool = False  # before its end, as not worth finishing
    states: "Tensor | None" = None  # the critic's, from a writer that is the critic
    fault: str = ""  # the reason to count, for what a server wrote in place of a sentence
    log_prob: float | None = None  # its tokens' mean, from a writer that is the critic


class Writer(Protocol):
    def write(self, draws: Sequence[Draw]) -> list[list[Draft]]:
        """The drafts of each draw, in order."""

    def retune(self, settings: Settings) -> None:
        """Go on with the same model and other numbers for K2T and sampling."""
