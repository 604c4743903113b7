"""A sentence on its way through the gates and scorers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from speakeasy_batch.bank.assessment import Assessment
from speakeasy_batch.words.entry import Entry


@dataclass(eq=False)
class Candidate:
    entry: Entry
    assessment: Assessment
    states: Tensor | None = None  # the critic's, at each token; they come free when the critic wrote the sentence
    log_prob: float | None = None  # its tokens' mean, where the critic wrote it
    vector: NDArray[np.float32] | None = None
    doubtful_pos: bool = False
    is_last_resort: bool = False  # the guarantee saved it
    new_words: int = 0  # besides the entry, that its learners lack

    @property
    def sentence(self) -> str:
        return self.assessment.sentence
