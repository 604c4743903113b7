"""Trains one model, and goes on from its checkpoint if it was interrupted."""

import copy
import io
import math
import random
import time
from dataclasses import dataclass
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from torch import Tensor, nn

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.hardware import has_fast_bfloat16
from speakeasy_batch.models.predictor.networks import Body, Categorical, Discriminator
from speakeasy_batch.models.predictor.table import WordTable
from speakeasy_batch.progress import progress, say
from speakeasy_batch.storage import write_atomic
from speakeasy_batch.training.predictor.losses import adversarial_losses, cosine_loss, margin_loss, mse_loss

BATCH_TOKENS = 1024
LEARNING_RATE = 5e-3
RIVALS = 64
CHECKPOINT_SECONDS = 20.0
_WARM_UP_SHARE = 0.02


@dataclass(frozen=True)
class Schedule:
    epochs: int
    seed: int = 0
    learning_rate: float = LEARNING_RATE


class Learner(nn.Module):
    """A network with its loss, and with the discriminator if it has one."""

    def __init__(self, model: str, network: Body, table: WordTable) -> None:
        super().__init__()
        self.model, self.network, self.table = model, network, table
        self.judge = Discriminator(table.vectors.shape[1]) if model == "adversarial" else None
        self.words = network.head.n_classes if isinstance(network, Categorical) else len(table.words)

    def asked(self, ids: Tensor) -> Tensor:
        """[rows, steps - 1]: where the next token is a word that the model can predict."""
        return (ids[:, 1:] >= 0) & (ids[:, 1:] < self.words)

    def forward(self, ids: Tensor, draws: torch.Generator) -> Tensor:
        asked, inputs = self.asked(ids), self.table.inputs[ids[:, :-1]]
        targets, judge = ids[:, 1:][asked], self.judge if self.training else None
        noise = torch.randn(1, len(ids), self.network.lstm.hidden_size, generator=draws) if judge else None
        states = self.network.states(inputs, noise)[asked]
        if isinstance(self.network, Categorical):
            return self.network.head(states, targets).loss
        predicted, right = self.network(states), self.table.vectors[targets]
        if self.model == "mse":
            return mse_loss(predicted, right)
        if self.model == "margin":
            rivals = torch.randint(self.words, (RIVALS,), generator=draws)
            return margin_loss(predicted, targets, rivals, self.table.vectors)
        loss = cosine_loss(predicted, right)
        if judge:
            loss = sum(adversarial_losses(predicted, right, judge(judge.states(inputs)[asked]), judge.verdict), loss)
        return loss


def train(
    learner: Learner, rows: list[list[int]], validation: list[list[int]], schedule: Schedule, checkpoint: Path
) -> dict[str, Any]:
    """Leave the network with the weights of the epoch that had the least validation loss, and say which."""
    optimiser = torch.optim.AdamW(learner.parameters(), weight_decay=0.01, fused=True)
    run: dict[str, Any] = {"step": 0, "losses": [], "best": None}
    if checkpoint.exists():
        run = _restore(checkpoint, learner, optimiser)
        say(f"Resuming the {learner.model} model at step {run['step']:,}.")
    rows = [row for row in rows if any(0 <= token < learner.words for token in row)]
    ordered = _epoch(rows, schedule.seed, len(run["losses"]))
    per_epoch, saved_at = len(ordered), time.monotonic()
    steps, bfloat16 = per_epoch * schedule.epochs, has_fast_bfloat16(torch.device("cpu"))
    with progress(f"Training the {learner.model} model", steps - run["step"], "steps") as advance:
        for step in range(run["step"], steps):
            if not ordered:
                ordered = _epoch(rows, schedule.seed, step // per_epoch)
            share = min((step + 1) / (_WARM_UP_SHARE * steps), 1 - step / steps)
            optimiser.param_groups[0]["lr"] = schedule.learning_rate * share
            optimiser.zero_grad()
            with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
                error = learner.train()(ordered[step % per_epoch], torch.Generator().manual_seed(schedule.seed + step))
            error.backward()
            optimiser.step()
            run["step"] = step + 1
            if run["step"] % per_epoch == 0:
                loss, ordered = validation_loss(learner, validation), []
                if loss <= min(run["losses"], default=math.inf):
                    run["best"] = copy.deepcopy(learner.network.state_dict())
                run["losses"].append(loss)
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                _save(checkpoint, {"learner": learner.state_dict(), "optimiser": optimiser.state_dict(), "run": run})
                saved_at = time.monotonic()
            advance(1)
    learner.network.load_state_dict(run["best"])
    return {"steps": steps, "validation_loss": [round(loss, 4) for loss in run["losses"]]}


@torch.no_grad()
def validation_loss(learner: Learner, rows: list[list[int]]) -> float:
    draws, total, words = torch.Generator().manual_seed(0), 0.0, 0
    for _, ids in batches_by_length(rows, BATCH_TOKENS):
        if asked := int(learner.asked(ids).sum()):
            total += learner.eval()(ids, draws).item() * asked
            words += asked
    return total / max(words, 1)


def _epoch(rows: list[list[int]], seed: int, epoch: int) -> list[Tensor]:
    order = random.Random(f"{seed} {epoch}")
    made = [ids for _, ids in batches_by_length(order.sample(rows, len(rows)), BATCH_TOKENS)]
    order.shuffle(made)
    return made


def _restore(checkpoint: Path, learner: Learner, optimiser: torch.optim.Optimizer) -> dict[str, Any]:
    try:
        saved = torch.load(checkpoint, weights_only=True)
        learner.load_state_dict(saved["learner"])
        optimiser.load_state_dict(saved["optimiser"])
        return dict(saved["run"])
    except (OSError, EOFError, LookupError, ValueError, RuntimeError, UnpicklingError) as error:
        raise InputError(f"{checkpoint} is damaged. Delete it, and that model starts again.") from error


def _save(checkpoint: Path, state: dict[str, Any]) -> None:
    buffer = io.BytesIO()
    torch.save(state, buffer)
    write_atomic(checkpoint, buffer.getvalue())
