"""All that a run means to do, worked out before anything is written. `--preview` stops here."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from speakeasy_batch.bank.course import course_of
from speakeasy_batch.bank.entries import BankEntry
from speakeasy_batch.bank.manifest import edition_start, now
from speakeasy_batch.bank.schema import Row
from speakeasy_batch.bank.store import Store
from speakeasy_batch.errors import InputError
from speakeasy_batch.progress import say
from speakeasy_batch.settings import USUAL_FLOOR, Settings
from speakeasy_batch.stages import preflight
from speakeasy_batch.stages.generate.bank_settings import choose_settings, with_absolute_paths
from speakeasy_batch.stages.generate.escalation import plan_escalations
from speakeasy_batch.stages.generate.listing import ListRequest, update_listing
from speakeasy_batch.stages.generate.plan import Job, plan_jobs
from speakeasy_batch.stages.generate.recheck import recheck, with_another_topic
from speakeasy_batch.stages.generate.runs import describe_run
from speakeasy_batch.stages.generate.writing import Connection, Writing
from speakeasy_batch.stages.inputs import LocalCopies
from speakeasy_batch.storage import redact
from speakeasy_batch.words.known import KnownWords


@dataclass(frozen=True)
class Order:
    """What the caller asked for."""

    request: ListRequest
    preset: str | Path | Settings | None
    changes: Mapping[str, Any]
    regenerate: bool
    writing: Writing = field(default_factory=Writing)


@dataclass(frozen=True)
class Intent:
    settings: Settings  # whose files are all local
    run: Row  # the record for the manifest
    selected: list[str]  # the entries asked for
    jobs: list[Job]
    edition_start: int
    known: KnownWords | None
    entries: Mapping[str, BankEntry]
    connection: Connection
    stronger: "Intent | None" = None  # for --escalate. Its jobs are known only once these are done


def work_out(store: Store, order: Order, copies: LocalCopies, local_device: str | None) -> Intent:
    """The list's corrections and their rechecks are applied to `store` in memory only."""
    runs, regenerate = store.manifest["runs"], order.regenerate
    changes = order.writing.marked(order.changes, order.preset, runs, regenerate=regenerate)
    choice = choose_settings(store.manifest if runs else None, order.preset, changes, regenerate=regenerate)
    order.writing.check(choice.settings)
    stronger = order.writing.stronger_model(runs)
    listing = update_listing(store.entries, store.manifest["list_choices"], order.request, choice)
    settings = copies.of(choice.settings)
    run = describe_run(store, choice, settings, order.request.lists, regenerate=regenerate)
    for line in listing.lines() if runs else []:
        say(line)
    moved = with_another_topic(store.entries, listing.entries, is_chosen=bool(listing.choices["columns"].get("topic")))
    store.entries, store.manifest["list_choices"] = listing.frame(), listing.choices
    known = None
    if settings.known or settings.known_before:
        placed, known = course_of(store.entries, settings.known, settings.known_before)
        for entry_id, entry in placed.items():
            listing.entries[entry_id].entry = entry
    connection = copies.enter_context(Connection(order.writing))
    if moved or "Changed" in listing.changes:  # a wrong server fails before the scorers load to check these
        connection.writer(settings.changed({"model": stronger or settings.model}), known)
    recheck(store, listing.entries, settings, run["revisions"], also=moved, on_cpu=local_device == "cpu")

    start = edition_start([*runs, run])
    floors = {old["run"]: old["settings"].get("min_quality", USUAL_FLOOR) for old in runs if settings.ranking}
    stricter = [number for number, floor in floors.items() if floor > settings.floor]
    jobs = plan_jobs(
        store, listing.entries, listing.selected, edition_start=start, regenerate=regenerate, stricter_runs=stricter
    )
    intent = Intent(settings, run, listing.selected, jobs, start, known, listing.entries, connection)
    passes = [intent] if any(job.task.wanted for job in jobs) else []
    if stronger:
        second = _stronger(intent, stronger, runs, copies)
        intent = replace(intent, stronger=second)
        passes += [second] if jobs or escalated(store, second).jobs else []
    for each in passes:
        if writer := connection.writer(each.settings, known):
            each.run["server"] = writer.server.endpoint.host
    for each in passes:
        if each.settings.is_served:
            preflight.check_scorers(each.settings, each.run["revisions"])
        else:
            preflight.check_models(each.settings, each.run["revisions"], local_device)
        each.run["revisions"] |= preflight.revisions_of(each.settings, each.run["revisions"])  # some were just fetched
        each.run["revisions"] |= run["revisions"]  # since the next run follows the last one's
    return intent


def _stronger(first: Intent, model: str, runs: list[Row], copies: LocalCopies) -> Intent:
    """Its run has the bank's settings, so that the next run follows those, and names its writer apart."""
    named = with_absolute_paths(first.settings.changed({"model": model, "prompt": "auto"}))
    settings = copies.of(named)
    fingerprints = preflight.fingerprints(settings)
    if fingerprints == first.run["fingerprints"]:
        raise InputError(f"--escalate needs another model than the one that writes first, which is {redact(model)}.")
    revisions: dict[str, str] = {}
    for run in runs:
        if "escalation" in run and run["edition"] == first.run["edition"]:
            revisions |= run["revisions"]
    revisions |= first.run["revisions"]
    escalation = {"model": redact(named.model), "fingerprint": fingerprints["model"]}
    return replace(
        first, settings=settings, run=first.run | {"escalation": escalation, "revisions": revisions}, jobs=[]
    )


def escalated(store: Store, stronger: Intent) -> Intent:
    """With the jobs that the bank now has for it."""
    run = stronger.run | {"run": len(store.manifest["runs"]) + 1, "started": now()}
    jobs = plan_escalations(store, stronger.entries, stronger.selected, stronger.settings, run)
    return replace(stronger, run=run, jobs=jobs)
