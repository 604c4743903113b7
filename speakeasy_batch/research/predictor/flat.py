"""The thesis's flat softmax, trained by likelihood alone or with the unlikelihood loss (its 3.4.5)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import nll_loss, pad

from speakeasy_batch.models.predictor.networks import Body
from speakeasy_batch.training.predictor.trainer import Learner

RECENT = 5


class FlatSoftmax(Body):
    def __init__(self, width: int, words: int, hidden: int) -> None:
        super().__init__(width, hidden)
        self.head = nn.Linear(hidden, words)

    def forward(self, states: Tensor) -> Tensor:
        """[rows, words], log-probabilities."""
        log_probs: Tensor = self.head(states).log_softmax(-1, dtype=torch.float32)
        return log_probs


class FlatLearner(Learner):
    def forward(self, ids: Tensor, draws: torch.Generator) -> Tensor:
        asked = self.asked(ids)
        log_probs = self.network(self.network.states(self.table.inputs[ids[:, :-1]])[asked])
        if self.model == "unlikelihood":
            return unlikelihood_loss(log_probs, ids[:, 1:][asked], recent_words(ids)[asked])
        return nll_loss(log_probs, ids[:, 1:][asked])


def recent_words(ids: Tensor) -> Tensor:
    """[rows, steps - 1, RECENT]: the last tokens before each target. Marks, repeats and the target are negative."""
    recent = pad(ids[:, :-1], (RECENT - 1, 0), value=-1).unfold(1, RECENT, 1)
    repeated = (recent[..., :, None] == recent[..., None, :]).triu(1).any(-1)
    return recent.masked_fill(repeated | (recent == ids[:, 1:, None]), -1)


def unlikelihood_loss(log_probs: Tensor, targets: Tensor, recent: Tensor) -> Tensor:
    """Equation 3.11 with α = 1, as a mean over rows: the target is raised and the recent words are lowered."""
    chosen = log_probs.gather(1, torch.cat([targets[:, None], recent.clamp(min=0)], dim=1))
    unlikely = (1 - chosen[:, 1:].exp()).clamp(min=1e-5).log() * (recent >= 0)
    return -(chosen[:, 0] + unlikely.sum(1)).mean()
