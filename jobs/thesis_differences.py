"""Changes our set-up toward the thesis's, one thing at a time, by itself or under `ray job submit`."""

from typing import Annotated

import typer

from speakeasy_batch.cli.cluster_options import Address, GpusPerWorker, Workers
from speakeasy_batch.cli.evaluate import MauveModel
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.errors import InputError, SpeakeasyError
from speakeasy_batch.progress import say
from speakeasy_batch.research.evaluation.tables import evaluation_tables
from speakeasy_batch.research.thesis.differences import Training, compare_differences

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def thesis_differences(
    ranked_list: Annotated[str, typer.Argument(metavar="WORDLIST", help="COCA's word forms, or any ranked list.")],
    source: Annotated[str, typer.Argument(metavar="SENTENCES", help="A Tatoeba export.")],
    vectors: Annotated[str, typer.Argument(metavar="VECTORS", help="A GloVe or word2vec file, for K2T.")],
    out: Annotated[str, typer.Option(metavar="DIR", help="Give that of thesis_experiment.py, to reuse its work.")],
    further: Annotated[int, typer.Option(help="Sentences to train speakeasy-gpt2 further on.")] = Training.further,
    afresh: Annotated[int, typer.Option(help="Sentences to train GPT-2 on, fully and by LoRA.")] = Training.afresh,
    mauve_model: MauveModel = None,
    workers: Workers = None,
    address: Address = None,
    gpus_per_worker: GpusPerWorker = None,
) -> None:
    """What the guarantee, word vectors, more training, full fine-tuning and a bank's choice each do. It resumes."""
    try:
        cluster = ClusterOptions(workers=workers, address=address, gpus_per_worker=gpus_per_worker)
        training = Training(further, afresh)
        rows = compare_differences(
            ranked_list, out, cluster, source=source, vectors=vectors, training=training, mauve_model=mauve_model
        )
        print(evaluation_tables(rows))
    except (SpeakeasyError, OSError) as error:
        say(f"Error: {error}")
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None


if __name__ == "__main__":
    app()
