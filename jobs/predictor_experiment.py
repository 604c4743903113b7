"""Runs the experiments of the predictor's thesis on one CPU, and prints the tables of docs/predictor-thesis.md."""

from pathlib import Path
from typing import Annotated

import typer

from speakeasy_batch.errors import InputError, SpeakeasyError
from speakeasy_batch.progress import say
from speakeasy_batch.research.predictor.corpora import Sources
from speakeasy_batch.research.predictor.experiment import PARTS, tables

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def predictor_experiment(
    tatoeba: Annotated[Path, typer.Argument(metavar="TATOEBA", help="A Tatoeba export as downloaded.")],
    nltk_data: Annotated[Path, typer.Argument(metavar="NLTK_DATA", help="With Reuters, Brown and WordNet, unzipped.")],
    out: Annotated[str, typer.Option(metavar="DIR", help="For the vectors, the models and their scores.")],
    only: Annotated[str | None, typer.Option(metavar="PART", help=f"One of {', '.join(PARTS)}.")] = None,
) -> None:
    """Small word predictors, changed one thing at a time. It resumes."""
    try:
        for table in tables(Sources(tatoeba, nltk_data), out, only):
            print(table, end="\n\n", flush=True)
    except (SpeakeasyError, OSError) as error:
        say(f"Error: {error}")
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None


if __name__ == "__main__":
    app()
