"""Context-dependent interpolation (the thesis's 5.2.4): an LSTM learns which of two fixed models to trust."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from speakeasy_batch.models.predictor.model import Predictor
from speakeasy_batch.models.predictor.networks import Body
from speakeasy_batch.training.predictor.trainer import Learner


class Gate(Body):
    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.head = nn.Linear(self.lstm.hidden_size, 1)

    def forward(self, states: Tensor) -> Tensor:
        """[rows]: the log-odds of the categorical model's weight."""
        odds: Tensor = self.head(states)
        return odds[:, 0].float()


class GateLearner(Learner):
    def __init__(self, categorical: Predictor, continuous: Predictor, seed: int) -> None:
        torch.manual_seed(seed)
        super().__init__("gate", Gate(categorical.vectors.shape[1]), categorical.table)
        self.rivals = (categorical, continuous)

    def forward(self, ids: Tensor, draws: torch.Generator) -> Tensor:
        asked, inputs = self.asked(ids), self.table.inputs[ids[:, :-1]]
        with torch.no_grad(), torch.autocast("cpu", enabled=False):  # bfloat16 cannot tell near cosines apart
            firsts = [rival.scores(rival.network.states(inputs)[asked]).argmax(-1) for rival in self.rivals]
        wanted = labels(firsts[0], firsts[1], ids[:, 1:][asked], draws)
        return binary_cross_entropy_with_logits(self.network(self.network.states(inputs)[asked]), wanted)


def labels(categorical: Tensor, continuous: Tensor, targets: Tensor, draws: torch.Generator) -> Tensor:
    """1 where only the categorical model's first guess is right, 0 where only the other's is, and elsewhere a coin."""
    right, coins = categorical == targets, torch.rand(len(targets), generator=draws) < 0.5
    return torch.where(right != (continuous == targets), right, coins).float()
