"""Checks sentences again once the list has corrected their entry."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import polars as pl

from speakeasy_batch.bank import schema
from speakeasy_batch.bank.assessment import Assessment
from speakeasy_batch.bank.entries import BankEntry, some
from speakeasy_batch.bank.schema import APPROVED, KEEP, PENDING, REJECTED, Row
from speakeasy_batch.bank.slots import Slots
from speakeasy_batch.bank.state import IS_LIVE, latest_rows
from speakeasy_batch.bank.store import Store
from speakeasy_batch.models.hub import Revisions
from speakeasy_batch.plurals import counted
from speakeasy_batch.progress import say
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.identity import is_same_cell
from speakeasy_batch.stages.score.stage import assess
from speakeasy_batch.stages.score.stored import scores_of
from speakeasy_batch.words.entry import Entry


def with_another_topic(stored: pl.DataFrame, entries: Mapping[str, BankEntry], *, is_chosen: bool) -> list[str]:
    """A bank from before topics may have had a column of that name all along, which is no change."""
    column = schema.OPTIONAL_FIELDS["topic"]
    if column not in stored.columns and not is_chosen:
        return []
    topics = stored[column] if column in stored.columns else [None] * stored.height
    return [key for key, topic in zip(stored["entry_id"], topics, strict=True) if entries[key].entry.topic != topic]


def recheck(
    store: Store,
    entries: Mapping[str, BankEntry],
    settings: Settings,
    revisions: Revisions,
    also: Sequence[str] = (),
    on_cpu: bool = False,
) -> None:
    """Stage log rows for the sentences whose entry is no longer what they were checked against, or is in `also`."""
    rows, described = latest_rows(store), store.entries
    against = ["entry_id", *schema.CHECKED_AGAINST]
    # What a team approved or added is never dropped: if a slip in the list takes its word, it returns with that.
    is_teams = pl.col("decision").eq_missing(KEEP) | (pl.col("own") & pl.col("decision").is_null())
    outdated = rows.filter(IS_LIVE | is_teams).join(
        described.filter(~pl.col("entry_id").is_in(pl.Series(also, dtype=pl.String).implode())).select(against),
        on=against,
        how="anti",
        nulls_equal=True,
        maintain_order="left",
    )
    if outdated.is_empty():
        return

    # Of two near-duplicates the later one fails, so approved sentences go first.
    old = outdated.sort("entry_id", pl.col("decision").is_null(), maintain_order=True).to_dicts()
    texts = [(entries[row["entry_id"]].entry, row["sentence"]) for row in old]
    assessments = assess(texts, settings, revisions, on_cpu=on_cpu)
    new = [_checked(row, entries[row["entry_id"]].entry, found) for row, found in zip(old, assessments, strict=True)]

    slots = Slots(rows.join(outdated, on="entry_id", how="semi"))
    was_out = {row["id"] for row in old if row["status"] == REJECTED}
    for row in sorted(new, key=lambda row: row["status"] != REJECTED):
        if row["status"] == REJECTED and row["id"] not in was_out:
            slots.free(row["entry_id"], row["slot"])
        elif row["status"] != REJECTED and row["id"] in was_out:
            row["slot"] = slots.take(row["entry_id"], row["slot"])
    _report(new)
    store.scores.stage(scores_of(((row, entries[row["entry_id"]].entry) for row in new), settings))
    time = pl.lit(datetime.now(UTC), schema.DECISIONS["time"])
    store.stage_decisions(schema.table(new, schema.DECISIONS).with_columns(time=time))


def _checked(row: Row, entry: Entry, assessment: Assessment) -> Row:
    checked = row | schema.description_columns(entry) | {"action": "check", "previous_sentence": None}
    checked["concern"] = assessment.rejected
    if assessment.spans:
        checked |= schema.assessment_columns(assessment) | {"sentence": row["sentence"]}
    elif not is_same_cell(row["word"], row["pos"], entry):  # else only the rules changed, and the word is where it was
        checked["spans"] = []
    if row["decision"] == KEEP:
        checked["status"] = APPROVED if checked["spans"] else REJECTED
    elif row["own"]:
        checked["status"] = PENDING if checked["spans"] else REJECTED
    else:
        checked["status"] = REJECTED if assessment.rejected else PENDING
    return checked


def _report(rows: list[Row]) -> None:
    failed = Counter(row["concern"] for row in rows if row["status"] == REJECTED)
    reasons = ", ".join(f"{reason} {count:,}" for reason, count in failed.most_common())
    say(
        f"Checked {counted(len(rows), 'sentence')} of corrected entries; "
        + (f"rejected: {reasons}." if failed else "all stay.")
    )
    if suspect := [row for row in rows if row["status"] == PENDING and row["concern"]]:
        say(f"Added sentences that fail a check, and stay with their concern: {len(suspect):,}.")
    doubts = {
        APPROVED: "Approved sentences that now fail a check, and stay",
        REJECTED: "Approved sentences that lost their word, and are out until it is restored or they are edited",
    }
    for status, doubt in doubts.items():
        if found := [row for row in rows if row["decision"] == KEEP and row["concern"] and row["status"] == status]:
            say(f"{doubt}: " + some(f"{row['id']} ({row['word']}: {row['concern']})" for row in found) + ".")
