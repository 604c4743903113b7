"""`speakeasy download`."""

from typing import Annotated

import typer

from speakeasy_batch.settings import PRESETS


def download(
    preset: Annotated[str, typer.Option(metavar="NAME", help=f"{', '.join(PRESETS)}, or a .toml file.")] = "default",
    also: Annotated[
        list[str] | None,
        typer.Option(metavar="COMMAND", help="Add the models of distractors, translate or speak. Repeat it for each."),
    ] = None,
) -> None:
    """Fetch a preset's models ahead, for machines with no network."""
    from speakeasy_batch.stages.download import download as fetch

    print("\n".join(fetch(preset, also=also or ()).lines()))
