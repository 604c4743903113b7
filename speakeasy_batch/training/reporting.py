"""A training run's progress: its steps, its validations and the time left."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from transformers import TrainerCallback

from speakeasy_batch.activity import did, doing, report
from speakeasy_batch.progress import Outlook, progress, say


class Reporter(TrainerCallback):
    def __init__(self, block: ExitStack, most_seconds: float) -> None:
        """All that it shows ends with `block`."""
        self._block, self._most_seconds = block, most_seconds
        self._validation: ExitStack | None = None
        self._advance: Callable[[int], None] = lambda count: None
        self._began = self._stepped = 0.0
        self._steps = self._done = 0

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._began, self._steps = time.monotonic(), state.max_steps - state.global_step
        self._advance = self._block.enter_context(progress("Training", self._steps, "steps", self._outlook))
        self._block.enter_context(doing("learning", "passes through a layer"))
        # A large model's step takes a CPU longer than a log should stand still.
        model = kwargs["model"]
        kinds = getattr(model, "_no_split_modules", None) or ()
        for layer in model.modules():
            if type(layer).__name__ in kinds:
                self._block.enter_context(layer.register_forward_hook(_count_passes))

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self._done, self._stepped = self._done + 1, time.monotonic()
        self._advance(1)

    def on_prediction_step(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self._validation is None:
            self._validation = self._block.enter_context(ExitStack())
            self._validation.enter_context(doing("validating", "batches"))
        did(1, "batches", of=len(kwargs["eval_dataloader"]))

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self._validation:
            self._validation.close()
        self._validation = None
        say(f"Step {state.global_step}: validation loss {kwargs['metrics']['eval_loss']:.3f}")

    def _outlook(self) -> Outlook:
        if not self._done:
            return Outlook([report()])
        left = (self._stepped - self._began) * (self._steps - self._done) / self._done
        return Outlook([report()], seconds_left=max(min(left, self._began + self._most_seconds - time.monotonic()), 0))


def _count_passes(layer: Any, inputs: Any, output: Any) -> None:
    states = output[0] if isinstance(output, tuple) else output
    did(1, "passes through a layer")
    if states.requires_grad:
        states.register_hook(lambda gradient: did(1, "passes through a layer"))
