"""Builds or resumes a bank."""

import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import polars as pl

from speakeasy_batch.bank.manifest import find_manifest, new_manifest, now
from speakeasy_batch.bank.migration import migrate
from speakeasy_batch.bank.overview import write_overview
from speakeasy_batch.bank.state import attempt_counts, latest_rows
from speakeasy_batch.bank.store import Store
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.errors import InputError, SpeakeasyError
from speakeasy_batch.progress import say
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.intent import Intent, Order, escalated, work_out
from speakeasy_batch.stages.generate.listing import ListRequest
from speakeasy_batch.stages.generate.plan import is_superseded
from speakeasy_batch.stages.generate.runs import record_run
from speakeasy_batch.stages.generate.stage import GenerateStage
from speakeasy_batch.stages.generate.summary import Summary, escalation_counts, escalation_line
from speakeasy_batch.stages.generate.writing import Writing
from speakeasy_batch.stages.inputs import LocalCopies
from speakeasy_batch.stages.score.stored import mention_other_rankers
from speakeasy_batch.storage import Location, redact, refuse_vanishing_output, writer_lock


def generate(
    lists: Location | Sequence[Location] = (),
    *,
    out: Location,
    words: str | Sequence[str] = (),
    ranks: str | None = None,
    levels: str | None = None,
    sample: int | None = None,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    preset: str | Path | None = None,
    settings: Settings | None = None,
    regenerate: bool = False,
    retire: bool = False,
    cluster: ClusterOptions | None = None,
    endpoint: str | None = None,
    max_requests: int | None = None,
    escalate: str | Path | None = None,
    **changes: Any,
) -> Summary:
    """Make the sentences that the bank at `out` lacks, starting it if need be.

    The arguments are the command's options, and `changes` are single settings, such as `n=5`. A bank goes on with its
    recorded settings unless `regenerate` is set, and with its own entries if there are no `lists` or `words`.
    """
    if preset is not None and settings is not None:
        raise InputError("Give either a preset or settings, not both.")
    lists = [lists] if isinstance(lists, str | Path) else list(lists)
    words = [words] if isinstance(words, str) else list(words)
    request = ListRequest(lists, words, ranks, levels, columns or {}, sheet, retire, sample)
    writing = Writing.of(endpoint, max_requests, escalate)
    with LocalCopies() as copies, Runner(cluster or ClusterOptions()) as runner:
        return build(Order(request, settings or preset, changes, regenerate, writing), out, copies, runner)


def build(order: Order, out: Location, copies: LocalCopies, runner: Runner, tuned: Collection[str] = ()) -> Summary:
    """`generate`, for a caller that keeps its files and workers from one bank to the next."""
    refuse_vanishing_output(out)
    with ExitStack() as lock:
        is_new = find_manifest(out) is None
        if not is_new:
            lock.enter_context(writer_lock(out))
        store = Store(out, new_manifest()) if is_new else Store.load(out)
        intent = work_out(store, order, copies, runner.local_device)  # so bad input changes no bank, and makes none

        if is_new:
            lock.enter_context(writer_lock(out))
            if find_manifest(out) is not None:
                raise InputError(f"Another run has just started a bank at {redact(out)}. Run the command again.")
        record_run(store.manifest["runs"], intent.run, has_work=bool(intent.jobs))
        summary = _carry_out(store, intent, runner, tuned)

    if summary.made:
        mention_other_rankers(store)
    _mention_superseded(store, intent.edition_start, in_vain=order.regenerate and not intent.jobs)
    return summary


def _carry_out(store: Store, intent: Intent, runner: Runner, tuned: Collection[str]) -> Summary:
    started, old_examples, old_attempts = time.monotonic(), store.examples.height, store.attempts.height
    connection, notes, bettered, escalation = intent.connection, [], 0, None
    try:
        store.set_faults_aside()
        store.commit_decisions()
        _write(store, intent, runner, tuned)
        if intent.stronger and not connection.has_stopped:
            before, second = store.attempts.height, escalated(store, intent.stronger)
            record_run(store.manifest["runs"], second.run, has_work=bool(second.jobs))
            _write(store, second, runner, tuned)
            counts = attempt_counts(store.attempts.slice(before))
            escalation = escalation_counts(second.run["escalation"]["model"], counts)
            notes, bettered = [escalation_line(escalation)], counts["replaced"]
        words = write_overview(store)
    except OSError as error:
        raise SpeakeasyError(f"{error}. What was stored is safe: mend that, and the same command goes on.") from error
    except KeyboardInterrupt:
        with suppress(OSError):
            write_overview(store)
        say("Interrupted. What was finished is stored, and the same command goes on from there.")
        raise

    if server := connection.server:
        if server.fault:
            raise SpeakeasyError(
                f"The run stops, since the server at {server.endpoint.host} cannot go on: {server.fault}. What was "
                f"finished is stored, and the same command goes on from there. {server.usage.line()}"
            )
        notes.append(server.usage.line())
    counts = attempt_counts(store.attempts.slice(old_attempts))
    words = words.filter(pl.col("entry_id").is_in(pl.Series(intent.selected, dtype=pl.String).implode()))
    return Summary(
        entries=words.height,
        kept=int(words["kept"].sum()),
        shortfalls=words.filter(pl.col("kept") < pl.col("wanted")),
        made=counts["made"],
        replaced=counts["replaced"] - bettered,
        forced=int(store.examples["forced"].slice(old_examples).sum()),
        rejected=counts["rejections"],
        seconds=time.monotonic() - started,
        stopped=connection.has_stopped,
        notes=tuple(notes),
        escalation=escalation,
    )


def _write(store: Store, intent: Intent, runner: Runner, tuned: Collection[str]) -> None:
    """One writer's jobs, which are those of the manifest's last run."""
    run, jobs, before = store.manifest["runs"][-1], intent.jobs, store.attempts.height
    if jobs:
        migrate(store)
        write_overview(store)
        runner.run(GenerateStage(store, intent, tuned))
    if intent.connection.has_stopped:
        return
    if not (intent.stronger and "escalation" in run):  # which may yet resume
        run["finished"] = run["finished"] or now()
    errors = store.attempts["error"].slice(before)
    # Entries that are known to fail do not fail every later run of a bank that is otherwise done.
    only_retries = all(job.failed_before for job in jobs) and not store.examples.is_empty()
    if jobs and not errors.has_nulls() and not only_retries:
        write_overview(store)
        whose = " that was escalated" * ("escalation" in run)
        raise SpeakeasyError(f"Every entry{whose} failed. The first error was: {errors[0]}")


def _mention_superseded(store: Store, start: int, *, in_vain: bool) -> None:
    if start > 1 and (left := latest_rows(store).filter(is_superseded(start)).height):
        say(f"Pending sentences from earlier settings: {left:,}. --regenerate replaces those of the chosen entries.")
    elif in_vain:
        say("--regenerate found nothing from earlier settings. For other sentences, change one, such as --seed.")
