"""`speakeasy generate`."""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from speakeasy_batch.cli.cluster_options import Address, GpusPerWorker, ShardTimeout, StartTimeout, Workers, cluster_of
from speakeasy_batch.cli.course_options import English, Known, KnownBefore, Topic, course_changes
from speakeasy_batch.cli.list_options import Columns, Levels, Ranks, Sheet, WordLists, Words, parse_columns
from speakeasy_batch.cli.setting_options import parse_changes
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.errors import InputError
from speakeasy_batch.progress import say
from speakeasy_batch.settings import PRECISIONS, PRESETS


def _setting(names: str, metavar: str | None, text: str) -> Any:
    return typer.Option(names, metavar=metavar, help=text, show_default=False, rich_help_panel="Settings")


def _writer(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, show_default=False, rich_help_panel="Other writers")


def generate(
    lists: WordLists = None,
    out: Annotated[
        str | None, typer.Option("--out", metavar="BANK", help="The bank's folder or URI.", show_default=False)
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Print a few words' sentences and the estimated time. Write nothing.")
    ] = False,
    regenerate: Annotated[
        bool, typer.Option("--regenerate", help="Take new settings, and replace pending sentences. Reviews stay.")
    ] = False,
    retire: Annotated[
        bool, typer.Option("--retire", help="Retire the entries that the lists lack, until they are listed again.")
    ] = False,
    sample: Annotated[
        int | None, typer.Option("--sample", metavar="N", help="Take only N entries, from all along the list.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the summary as one JSON object, which shows any shortfall.")
    ] = False,
    words: Words = None,
    ranks: Ranks = None,
    levels: Levels = None,
    columns: Columns = None,
    sheet: Sheet = None,
    n: Annotated[int | None, _setting("-n", "N", "Sentences for each entry; 3 in a new bank.")] = None,
    preset: Annotated[str | None, _setting("--preset", "NAME", f"{', '.join(PRESETS)}, or a .toml file.")] = None,
    model: Annotated[str | None, _setting("--model", "MODEL", "A folder, URI or public model's name.")] = None,
    vectors: Annotated[str | None, _setting("--vectors", "FILE", "GloVe or word2vec vectors.")] = None,
    corpus: Annotated[str | None, _setting("--corpus", "DIR", "A prepared corpus, whose copies are dropped.")] = None,
    seed: Annotated[int | None, _setting("--seed", "N", "Keys every random draw.")] = None,
    precision: Annotated[str | None, _setting("--precision", "TYPE", f"{', '.join(PRECISIONS)}.")] = None,
    inflect: Annotated[bool | None, _setting("--inflect/--no-inflect", None, 'Also accept "ran" for "run".')] = None,
    level: Annotated[str | None, _setting("--level", "B1", "Steer to this level, not to each entry's own.")] = None,
    blocklist: Annotated[str | None, _setting("--blocklist", "FILE", "Words to keep out, one a line.")] = None,
    assignments: Annotated[
        list[str] | None, _setting("--set", "NAME=VALUE", "Any setting. Repeat it for each.")
    ] = None,
    endpoint: Annotated[
        str | None, _writer("--endpoint", "URL", "An OpenAI-compatible server of --model. Key: OPENAI_API_KEY.")
    ] = None,
    max_requests: Annotated[int | None, _writer("--max-requests", "N", "Stop after N requests to the server.")] = None,
    escalate: Annotated[
        str | None, _writer("--escalate", "MODEL", "A stronger model for the entries that end short or doubtful.")
    ] = None,
    topic: Topic = None,
    english: English = None,
    known: Known = None,
    known_before: KnownBefore = None,
    workers: Workers = None,
    address: Address = None,
    gpus_per_worker: GpusPerWorker = None,
    shard_timeout: ShardTimeout = ClusterOptions.shard_timeout,
    start_timeout: StartTimeout = ClusterOptions.start_timeout,
) -> None:
    """Build a bank of example sentences, or make what an existing one lacks."""
    from speakeasy_batch.stages.generate.intent import Order
    from speakeasy_batch.stages.generate.job import generate as build
    from speakeasy_batch.stages.generate.listing import ListRequest
    from speakeasy_batch.stages.generate.preview import preview as try_out
    from speakeasy_batch.stages.generate.writing import Writing
    from speakeasy_batch.words.blocklist import read_blocklist

    if as_json and preview:
        raise InputError("--json prints a run's summary, and --preview makes no run. Give one of the two.")
    cluster = cluster_of(workers, address, gpus_per_worker, shard_timeout, start_timeout)
    options = {
        "n": n,
        "model": model,
        "vectors": vectors,
        "corpus": corpus,
        "seed": seed,
        "precision": precision,
        "inflect": inflect,
        "level": level,
        "blocklist": None if blocklist is None else read_blocklist(blocklist),
        **course_changes(topic, english, known, known_before),
    }
    changes = parse_changes(assignments, options)
    request = ListRequest(lists or (), words or (), ranks, levels, parse_columns(columns), sheet, retire, sample)
    writing: dict[str, Any] = {"endpoint": endpoint, "max_requests": max_requests, "escalate": escalate}
    if preview:
        order = Order(request, preset, changes, regenerate, Writing.of(**writing))
        print("\n".join(try_out(order, out, on_cpu=cluster.gpus_per_worker == 0).lines()))
        return
    if not out:
        raise InputError("Say where the bank goes with --out BANK, or try the settings with --preview.")
    with redirect_stdout(sys.stderr if as_json else sys.stdout):  # a library's chatter would spoil the JSON
        summary = build(
            **vars(request), out=out, preset=preset, regenerate=regenerate, cluster=cluster, **writing, **changes
        )
    if as_json:
        say("\n".join(summary.lines()))
        print(json.dumps(summary.as_dict()))
    else:
        print("\n".join(summary.lines()))
