"""Runs the thesis's experiment, by itself or under `ray job submit`: banks, first drafts, tables and plots."""

from typing import Annotated

import typer

from speakeasy_batch.cli.cluster_options import Address, GpusPerWorker, Workers
from speakeasy_batch.cli.evaluate import Corpus, MauveModel
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.errors import InputError, SpeakeasyError
from speakeasy_batch.progress import say
from speakeasy_batch.research.evaluation.tables import evaluation_tables
from speakeasy_batch.research.thesis.experiment import compare_first_drafts, run_experiment

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def thesis_experiment(
    ranked_list: Annotated[str, typer.Argument(metavar="WORDLIST", help="COCA's word forms, or any ranked list.")],
    out: Annotated[str, typer.Option(metavar="DIR", help="For the sentences, the tables and the plots.")],
    corpus: Corpus = None,
    mauve_model: MauveModel = None,
    workers: Workers = None,
    address: Address = None,
    gpus_per_worker: GpusPerWorker = None,
) -> None:
    """Three sentences for each of ranks 501 to 1000, by the three thesis presets. It resumes."""
    try:
        cluster = ClusterOptions(workers=workers, address=address, gpus_per_worker=gpus_per_worker)
        for title, run in {"What banks keep": run_experiment, "All first drafts": compare_first_drafts}.items():
            print(f"# {title}\n\n{evaluation_tables(run(ranked_list, out, cluster, corpus, mauve_model))}\n")
    except (SpeakeasyError, OSError) as error:
        say(f"Error: {error}")
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None


if __name__ == "__main__":
    app()
