"""`speakeasy finetune`."""

from typing import Annotated, Any

import typer

from speakeasy_batch.errors import InputError
from speakeasy_batch.training.options import TrainingOptions

_DEFAULTS = TrainingOptions()


def _tuning(name: str, text: str) -> Any:
    """An option whose default depends on the method."""
    lora, full = (getattr(TrainingOptions(method=method).completed(), name) for method in ("lora", "full"))
    return typer.Option(help=text, show_default=f"{lora:g} for lora, {full:g} for full", rich_help_panel="Tuning")


def finetune(
    corpus: Annotated[
        str,
        typer.Argument(
            help="A folder made by `speakeasy corpus`, or a table with the columns word and sentence.",
            show_default=False,
        ),
    ],
    out: Annotated[
        str, typer.Option(metavar="DIR", help="A new folder, or that of a run to resume.", show_default=False)
    ],
    base: Annotated[
        str, typer.Option(metavar="MODEL", help="A causal language model: a name on the hub, or a folder.")
    ] = _DEFAULTS.base,
    method: Annotated[
        str, typer.Option(metavar="lora|full", help="Train a small adapter, or every weight.")
    ] = _DEFAULTS.method,
    prompt: Annotated[
        str,
        typer.Option(metavar="thesis|entry", help="Show the model the word alone, or with its labels and sense."),
    ] = _DEFAULTS.prompt,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Train on at most N sentences.")] = None,
    hours: Annotated[
        float | None, typer.Option(metavar="H", help="Finish after this long, with the best weights so far.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Fixes the order of sentences and the first weights.")] = _DEFAULTS.seed,
    rank: Annotated[int, typer.Option(help="The adapter's rank.", rich_help_panel="Tuning")] = _DEFAULTS.rank,
    frozen_layers: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Leave the lowest N layers as they are, which is quicker.", rich_help_panel="Tuning"
        ),
    ] = None,
    epochs: Annotated[float | None, _tuning("epochs", "Passes over the sentences.")] = None,
    batch_size: Annotated[int | None, _tuning("batch_size", "Sentences in a step.")] = None,
    learning_rate: Annotated[float | None, _tuning("learning_rate", "The peak learning rate.")] = None,
    warmup_steps: Annotated[int | None, _tuning("warmup_steps", "Steps up to that peak.")] = None,
    eval_steps: Annotated[int | None, _tuning("eval_steps", "Steps between checkpoints.")] = None,
) -> None:
    """Train a model that `generate --model` takes. The same command resumes an interrupted run."""
    given = {name: value for name, value in locals().items() if value is not None}
    for name, value in given.items():
        if value == 0 and name not in ("seed", "frozen_layers"):  # in TrainingOptions a zero stands for the default
            raise InputError(f"--{name.replace('_', '-')} must be above 0.")

    from speakeasy_batch.storage import redact
    from speakeasy_batch.training.card import outcome
    from speakeasy_batch.training.finetune import finetune as run

    print(f"{outcome(run(**given))}\nUse it with `speakeasy generate --model {redact(out)}`.")
