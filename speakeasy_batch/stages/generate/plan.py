"""What is missing from a bank, entry by entry, and its division into shards."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from speakeasy_batch.bank.entries import BankEntry
from speakeasy_batch.bank.schema import PENDING
from speakeasy_batch.bank.state import IS_LIVE, latest_rows
from speakeasy_batch.bank.store import Store
from speakeasy_batch.stages.generate.messages import Shard, Task
from speakeasy_batch.words.entry import Entry


@dataclass(frozen=True, slots=True)
class Job:
    """A task, with what the bank needs in order to store its outcome."""

    entry_id: str
    task: Task
    taken_slots: tuple[int, ...] = ()
    replaces: tuple[str, ...] = ()  # ids of pending sentences that go when the new ones come
    failed_before: bool = False


@dataclass(slots=True)
class _History:
    kept: list[str] = field(default_factory=list)
    taken_slots: list[int] = field(default_factory=list)
    replaces: list[str] = field(default_factory=list)
    banned: list[str] = field(default_factory=list)


def basis(entry: Entry) -> str:
    """What of an entry a worker goes by. When it changes, an entry that fell short is worth another try."""
    described = (entry.word, entry.pos, entry.cefr, entry.sense, *entry.variants, *filter(None, [entry.topic]))
    return hashlib.blake2b("\x1f".join(part or "" for part in described).encode(), digest_size=4).hexdigest()


def is_superseded(edition_start: int) -> pl.Expr:
    """Pending sentences that earlier settings made."""
    return IS_LIVE & (pl.col("status") == PENDING) & (pl.col("run") < edition_start) & ~pl.col("own")


def plan_jobs(
    store: Store,
    entries: Mapping[str, BankEntry],
    selected: Sequence[str],
    *,
    edition_start: int,
    regenerate: bool,
    stricter_runs: Sequence[int] = (),
) -> list[Job]:
    """Wanted minus kept, in the list's order, without the entries whose budget is spent.

    An entry that fell short in one of `stricter_runs`, which had a higher floor, gets another try.
    """
    spent_budget = (pl.col("run") >= edition_start) & ~pl.col("run").is_in(stricter_runs)
    goes = is_superseded(edition_start) & regenerate
    rows = latest_rows(store).with_columns(goes=goes, stays=IS_LIVE & ~goes)
    held = rows.group_by("entry_id").agg(pl.col("stays").sum(), pl.col("goes").any())
    completed = store.attempts.filter(pl.col("error").is_null()).group_by("entry_id")
    last_try = completed.agg(
        pl.col("basis").last(),
        attempt=pl.col("attempt").max() + 1,
        fell_short_by=((pl.col("asked") - pl.col("made")) * spent_budget).last(),
    )
    failures = store.attempts.group_by("entry_id").agg(failed=pl.col("error").last().is_not_null())

    needs = pl.DataFrame(
        {"entry_id": selected, "wanted": [entries[entry_id].wanted for entry_id in selected]},
        schema={"entry_id": pl.String, "wanted": pl.Int64},
    )
    for known in (held, last_try, failures):
        needs = needs.join(known, on="entry_id", how="left", maintain_order="left")
    needs = (
        needs.with_columns(
            pl.col("stays", "attempt", "fell_short_by").fill_null(0), pl.col("goes", "failed").fill_null(False)
        )
        .with_columns(missing=(pl.col("wanted") - pl.col("stays")).clip(0))
        .filter((pl.col("missing") > 0) | pl.col("goes"))
    )

    histories, jobs = _histories(store, rows, needs.select("entry_id")), []
    for need in needs.iter_rows(named=True):
        entry = entries[need["entry_id"]].entry
        if need["goes"] or need["missing"] > need["fell_short_by"] or need["basis"] != basis(entry):
            past = histories.pop(need["entry_id"], None) or _History()
            sent = replace(entry, extra={}) if entry.extra else entry
            task = Task(sent, need["missing"], need["attempt"], tuple(past.kept), tuple(past.banned))
            jobs.append(Job(need["entry_id"], task, tuple(past.taken_slots), tuple(past.replaces), need["failed"]))
    return jobs


def _histories(store: Store, rows: pl.DataFrame, needy: pl.DataFrame) -> dict[str, _History]:
    """Sorted, since the order in which shards happened to finish must not reach a worker."""
    histories: defaultdict[str, _History] = defaultdict(_History)
    rows = rows.join(needy, on="entry_id", how="semi").sort("slot", "id")
    staying = rows.filter("stays").select("entry_id", "sentence", "slot")
    for entry_id, sentence, slot in staying.iter_rows():
        histories[entry_id].kept.append(sentence)
        histories[entry_id].taken_slots.append(slot)
    for entry_id, example_id in rows.filter("goes").select("entry_id", "id").iter_rows():
        histories[entry_id].replaces.append(example_id)

    # An entry never gets a wording twice: ids follow from it, and a sheet still out may yet reject the first.
    wordings = pl.concat(
        [
            store.examples.select("entry_id", "sentence"),
            store.decisions.select("entry_id", "sentence"),
            store.decisions.select("entry_id", sentence="previous_sentence").drop_nulls(),
        ]
    )
    banned = wordings.join(needy, on="entry_id", how="semi").join(staying, on=["entry_id", "sentence"], how="anti")
    for entry_id, sentence in banned.unique().sort("sentence").iter_rows():
        histories[entry_id].banned.append(sentence)
    return histories


def shards_of(jobs: Sequence[Job], size: int) -> list[Shard]:
    """Cut in order, so that taking whole shards away leaves the others as they were.

    A batch's company can change a sentence in the last bit of a float. Entries that failed before are therefore kept
    apart, or retrying them would shift every shard of a resumed run.
    """
    shards = []
    for failed_before in (False, True):
        tasks = [job.task for job in jobs if job.task.wanted and job.failed_before == failed_before]
        shards += [tasks[start : start + size] for start in range(0, len(tasks), size)]
    return shards
