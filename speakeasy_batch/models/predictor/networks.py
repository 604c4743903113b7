"""One LSTM body under three heads: a vector, a softmax, and the adversarial model's judge."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

HIDDEN = 256
_CLUSTERS = (2000, 8000)


class Body(nn.Module):
    def __init__(self, width: int, hidden: int = HIDDEN) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, hidden, batch_first=True)

    def states(self, inputs: Tensor, noise: Tensor | None = None) -> Tensor:
        """[rows, steps, width] to [rows, steps, hidden]. `noise` is the first hidden state, by default zero."""
        first = None if noise is None else (noise, torch.zeros_like(noise))
        states: Tensor = self.lstm(inputs * inputs.shape[-1] ** 0.5, first)[0]  # unit variance learns faster
        return states


class Continuous(Body):
    def __init__(self, width: int, hidden: int = HIDDEN) -> None:
        super().__init__(width, hidden)
        self.head = nn.Linear(hidden, width)

    def forward(self, states: Tensor) -> Tensor:
        """[rows, width], of unit length."""
        return normalize(self.head(states).float().tanh(), dim=-1)  # bfloat16 cannot tell near cosines apart


class Categorical(Body):
    """The softmax is adaptive: it is normalised over all the words, at a tenth of a flat one's cost to train."""

    def __init__(self, width: int, words: int, hidden: int = HIDDEN) -> None:
        super().__init__(width, hidden)
        cutoffs = [cutoff for cutoff in _CLUSTERS if cutoff < words] or [words - 1]
        self.head = nn.AdaptiveLogSoftmaxWithLoss(hidden, words, cutoffs, div_value=2.0, head_bias=True)

    def forward(self, states: Tensor) -> Tensor:
        """[rows, words], log-probabilities."""
        return self.head.log_prob(states)


class Discriminator(Continuous):
    """Makes a prediction of its own, and judges a vector by how it differs from that."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.verdict = nn.Linear(width, 1)
