"""A trained model's README, from its record."""

import shlex
from collections.abc import Mapping
from typing import Any

from speakeasy_batch.plurals import counted
from speakeasy_batch.training.options import TrainingOptions


def outcome(record: Mapping[str, Any]) -> str:
    """How far training went, and what ended it."""
    seen, offered = record["sentences_seen"], record["sentences"]
    count = f"{seen:,} of {offered:,}" if seen < offered else f"{seen:,}"
    steps = counted(record["steps"], "step")
    ending = ""
    if record["out_of_time"]:
        ending = f", until the time limit (--hours {record['hours']:g})"
    elif record["stopped_early"]:
        ending = ", until the validation loss stopped falling"
    step = min(record["losses"], key=record["losses"].get)
    return (
        f"Trained on {count} sentences for {steps}{ending}. "
        f"The weights are those of step {step}, with the lowest validation loss, {record['losses'][step]:.3f}."
    )


def model_card(record: Mapping[str, Any], corpus_name: str) -> str:
    command = ["speakeasy", "finetune", corpus_name, "--out", "MODEL"]
    for name in TrainingOptions.__dataclass_fields__:
        if record.get(name) and (name != "rank" or record["method"] == "lora"):
            command += [f"--{name.replace('_', '-')}", str(record[name])]
    losses = "\n".join(f"| {step} | {loss:.3f} |" for step, loss in record["losses"].items())
    return (
        f"# {record['base']}, fine-tuned for example sentences\n\n"
        f"{outcome(record)} The prompt format is `{record['prompt']}`.\n\n"
        f"```sh\n{shlex.join(command)}\n```\n\n"
        f"| Step | Validation loss |\n|---|---|\n{losses}\n"
    )
