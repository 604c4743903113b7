"""Fine-tuning options. What is left unset comes from the method's defaults."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from speakeasy_batch.errors import InputError

# `full` is tables 3.3 and 3.5 of the thesis.
_METHOD_DEFAULTS: dict[str, dict[str, Any]] = {
    "full": {"epochs": 3, "batch_size": 10, "learning_rate": 5e-5, "warmup_steps": 200, "eval_steps": 1500},
    "lora": {"epochs": 1, "batch_size": 32, "learning_rate": 5e-4, "warmup_steps": 20, "eval_steps": 200},
}


@dataclass(frozen=True)
class TrainingOptions:
    base: str = "openai-community/gpt2"
    method: Literal["lora", "full"] = "lora"
    prompt: Literal["thesis", "entry"] = "thesis"
    limit: int = 0  # the most training sentences; 0 for all
    hours: float = 0  # the longest that one call trains; 0 for no limit
    rank: int = 16
    frozen_layers: int = 0  # the lowest, whose part of the adapter stays as it is
    seed: int = 0
    epochs: float = 0
    batch_size: int = 0
    learning_rate: float = 0
    warmup_steps: int = 0
    eval_steps: int = 0

    def completed(self) -> "TrainingOptions":
        """These options, checked, with the method's defaults in place of zeros."""
        if self.method not in _METHOD_DEFAULTS:
            raise InputError(f"Unknown method {self.method!r}. Choose lora or full.")
        if self.prompt not in ("thesis", "entry"):
            raise InputError(f"Unknown prompt format {self.prompt!r}. Choose thesis or entry.")
        defaults = _METHOD_DEFAULTS[self.method]
        for name in ("limit", "hours", "seed", "frozen_layers", *defaults):
            if not getattr(self, name) >= 0:
                raise InputError(f"--{name.replace('_', '-')} cannot be negative.")
        if self.frozen_layers and self.method != "lora":
            raise InputError("--frozen-layers needs --method lora.")
        if self.rank < 1:
            raise InputError("--rank must be at least 1.")
        return replace(self, **{name: value for name, value in defaults.items() if not getattr(self, name)})
