"""Records a returned sheet in the bank's log."""

import getpass
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from speakeasy_batch.bank import Bank, schema
from speakeasy_batch.bank.assessment import Assessment
from speakeasy_batch.bank.log import AGREE, CHECK
from speakeasy_batch.bank.manifest import read_manifest
from speakeasy_batch.bank.overview import write_overview
from speakeasy_batch.bank.reader import open_store
from speakeasy_batch.bank.schema import APPROVED, KEEP, REJECT, REJECTED, Row
from speakeasy_batch.bank.slots import Slots
from speakeasy_batch.bank.state import conflicts, describe_conflicts
from speakeasy_batch.bank.translations import CORRECTIONS
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.hub import Revisions
from speakeasy_batch.progress import listed, say
from speakeasy_batch.reviewing.corrections import Corrections
from speakeasy_batch.reviewing.ledger import Ledger
from speakeasy_batch.reviewing.marks import one_line, read_sheet
from speakeasy_batch.reviewing.other_columns import sheet_names, unrecorded
from speakeasy_batch.reviewing.spot_check import settle, summaries, undo
from speakeasy_batch.reviewing.spot_summary import SpotCheckSummary
from speakeasy_batch.reviewing.translation_columns import returned_cells
from speakeasy_batch.reviewing.verdicts import Change, Verdicts, weigh
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.bank_settings import recorded_revisions, recorded_settings
from speakeasy_batch.stages.score.stage import assess, for_scoring_a_bank
from speakeasy_batch.stages.score.stored import scores_of
from speakeasy_batch.storage import Location, redact, writer_lock

_MISALIGNED = (
    " Some do not match their ids. Was one column sorted, shifted or pasted over by itself? "
    "Undo that, or copy your decisions to a fresh sheet."
)


@dataclass(frozen=True)
class ReviewSummary:
    kept: int
    rejected: int
    edited: int
    added: int
    already: int  # rows that said what the bank had on record
    blank: int
    conflicts: list[str]  # rows that were not recorded, since someone has decided otherwise since the sheet was made
    warnings: list[str]
    agreed: int = 0  # those of `already` that came from another reviewer, who is now on record too
    unsettled: list[str] = field(default_factory=list)  # sentences on which synced copies of the bank still differ
    spot_checks: list[SpotCheckSummary] = field(default_factory=list)
    has_sheet: bool = True
    translations: int = 0  # written, corrected, kept or rejected

    def lines(self) -> list[str]:
        of_checks = [line for check in self.spot_checks for line in check.lines()]
        return self._of_sheet() + of_checks if self.has_sheet else of_checks or ["The bank has had no spot check."]

    def _of_sheet(self) -> list[str]:
        lines = [
            f"Recorded: {self.kept:,} kept, {self.rejected:,} rejected, {self.edited:,} edited, {self.added:,} added. "
            f"Already on record: {self.already:,}. Blank: {self.blank:,}."
        ]
        if self.translations:
            lines.append(f"Translations recorded: {self.translations:,}.")
        if self.agreed:
            lines.append(f"Agreements with another reviewer, now on record: {self.agreed:,}.")
        if self.conflicts:
            lines.append(
                f"Conflicts, not recorded: {len(self.conflicts):,}. These rows are older than a contrary decision. "
                "To overrule one, decide on a fresh sheet from `review BANK --all --out FILE`."
            )
            lines += listed(self.conflicts)
        if self.unsettled:
            lines.append(
                f"Conflicts between copies of the bank: {len(self.unsettled):,}. "
                "Settle them on a fresh sheet from `review BANK --out FILE`."
            )
            lines += listed(self.unsettled)
        if self.warnings:
            lines += [f"Warnings: {len(self.warnings):,}.", *listed(self.warnings)]
        return lines


def review(
    bank: Location,
    sheet: Location | None = None,
    *,
    reviewer: str | None = None,
    spot_check: bool = False,
    undo_spot_check: bool = False,
) -> ReviewSummary:
    """Record a sheet's decisions: all of them, or none if any row cannot be understood.

    Conflicts are left out and reported. Only edited and added sentences need models. `reviewer` is by default the
    sheet's column of that name, or else the login name. The sheet that completes a spot check's sample decides it.
    With no sheet, `spot_check` tells where the bank's spot checks stand, and `undo_spot_check` takes the latest back.
    """
    if undo_spot_check and (sheet is not None or spot_check):
        raise InputError("--undo-spot-check goes by itself, with no sheet and no --spot-check.")
    if sheet is None and not (spot_check or undo_spot_check):
        raise InputError("Give either a SHEET to record, or --out FILE to write one.")
    read_manifest(bank)  # before the lock, which would make a folder of a mistyped name
    return _without_sheet(bank, undo_spot_check) if sheet is None else _record(bank, sheet, reviewer)


def _without_sheet(bank: Location, undo_spot_check: bool) -> ReviewSummary:
    with writer_lock(bank):
        store = open_store(bank)
        # A sample may have come back through a synced copy, or through a release that knows no spot checks.
        changed = undo(store) if undo_spot_check else settle(store)
        if changed:
            write_overview(store)
    checks = changed if undo_spot_check else summaries(store)
    return ReviewSummary(0, 0, 0, 0, 0, 0, [], [], spot_checks=checks, has_sheet=False)


def _record(bank: Location, sheet: Location, reviewer: str | None) -> ReviewSummary:
    returned = read_sheet(sheet)
    for note in returned.notes:
        say(f"{redact(sheet)}: {note}")

    with writer_lock(bank):
        store = open_store(bank)
        settings = recorded_settings(store.manifest["runs"][-1])
        ledger = Ledger(store, returned)
        verdicts = weigh(returned, ledger, inflect=settings.inflect)
        snapshot = Bank(store)
        translations = returned_cells(returned, sheet_names(snapshot.own_columns).values())
        corrected: list[Row] = []
        if translations.rows:
            corrected = Corrections(snapshot, store.corrections.rows, ledger, verdicts).weigh(returned, translations)
        if verdicts.problems:
            heading = f"Nothing in {redact(sheet)} was recorded. Rows to mend: {len(verdicts.problems):,}."
            cause = _MISALIGNED if verdicts.is_misaligned else ""
            raise InputError("\n".join([heading + cause, *listed(verdicts.problems)]))

        passed_over = list(unrecorded(returned, snapshot, translations.columns))
        scores = _assess(verdicts.changes, ledger, for_scoring_a_bank(settings), recorded_revisions(store.manifest))
        time = datetime.now(UTC)
        # Written down, so that a moved sentence keeps its card when the one that crowded it out is rejected.
        log = [row | {"action": CHECK, "previous_sentence": None, "time": time} for row in ledger.moved()]
        log += _log_rows(verdicts.changes, scores, ledger, reviewer, time)
        log += _agreements(verdicts, log, ledger, reviewer, time)
        store.scores.stage(scores_of(((row, ledger.entry(row)) for row in log), settings))
        signed = (row | {"reviewer": reviewer or row["reviewer"] or _login(), "time": time} for row in corrected)
        store.corrections.stage(schema.table(signed, CORRECTIONS))
        store.stage_decisions(schema.table(log, schema.DECISIONS))
        store.commit_decisions()
        checks = settle(store)
        write_overview(store)

    doubts = [
        f"{place}: recorded as you wrote it, though it fails the check {assessment.rejected!r}"
        for place, assessment in scores.items()
        if assessment.rejected
    ]
    actions = Counter(row["action"] for row in log)
    return ReviewSummary(
        kept=actions[KEEP],
        rejected=actions[REJECT],
        edited=actions["edit"],
        added=actions["add"],
        already=verdicts.already,
        blank=verdicts.blank,
        conflicts=verdicts.conflicts,
        warnings=passed_over + verdicts.warnings + doubts,
        agreed=actions[AGREE],
        unsettled=describe_conflicts(conflicts(store)),
        spot_checks=checks,
        translations=len(corrected),
    )


def _assess(changes: list[Change], ledger: Ledger, settings: Settings, revisions: Revisions) -> dict[str, Assessment]:
    """By the row's place. Of two near-duplicates the later one fails, so the sentences that stay go first."""
    texts = {change.mark.place: (ledger.entry(change.row), change.sentence) for change in changes if change.sentence}
    if not texts:
        return {}
    beside = [(ledger.entry(row), row["sentence"]) for row in _staying(changes, ledger)]
    return dict(zip(texts, assess([*beside, *texts.values()], settings, revisions)[len(beside) :], strict=True))


def _staying(changes: list[Change], ledger: Ledger) -> Iterator[Row]:
    """The sentences that will stand unchanged beside the new ones."""
    stays = {change.row["id"]: change.decision == KEEP and not change.sentence for change in changes}
    for entry_id in dict.fromkeys(change.row["entry_id"] for change in changes if change.sentence):
        for row in ledger.rows_of(entry_id):
            if stays.get(row["id"], row["status"] != REJECTED and not row["replaced"]):
                yield row


def _agreements(verdicts: Verdicts, log: list[Row], ledger: Ledger, reviewer: str | None, time: datetime) -> list[Row]:
    """Only a named reviewer agrees. A login name may be that of someone who merely applied the sheet again."""
    just_logged = {row["id"]: row for row in log}
    agreements = {}
    for mark, key in verdicts.seconded:
        name, row = reviewer or mark.reviewer, just_logged.get(key) or ledger.rows[key]
        is_alike = row["decision"] == (mark.decision or "").lower() and mark.sentence in (
            None,
            one_line(row["sentence"]),
        )
        if name and is_alike and name.casefold() != row["reviewer"].casefold() and not ledger.has_said(name, row):
            noted = {"action": AGREE, "reviewer": name, "reason": mark.reason, "previous_sentence": None, "time": time}
            agreements[key, name.casefold()] = row | noted
    return list(agreements.values())


def _log_rows(
    changes: list[Change], scores: dict[str, Assessment], ledger: Ledger, reviewer: str | None, time: datetime
) -> Iterator[Row]:
    slots, login = Slots(ledger.frame), _login()
    # Rejections go first and new sentences last, so that each takes over a card that the same sheet has freed.
    for change in sorted(changes, key=lambda change: (change.decision == KEEP, "status" not in change.row)):
        old = change.row
        is_added = "status" not in old
        stands = not is_added and old["status"] != REJECTED and not old["replaced"]
        row: Row = old | {
            "status": APPROVED if change.decision == KEEP else REJECTED,
            "decision": change.decision,
            "action": change.decision,
            "revision": old.get("revision", 0) + 1,
            "reviewer": reviewer or change.mark.reviewer or login,
            "reason": change.mark.reason,
            "previous_sentence": None,
            "time": time,
        }
        if change.decision == REJECT and stands:
            slots.free(row["entry_id"], row["slot"])
        elif change.decision == KEEP and not stands:
            row["slot"] = slots.take(row["entry_id"], old.get("slot"))
        if change.sentence:
            assessment = replace(scores[change.mark.place], sentence=change.sentence, spans=change.spans)
            row |= schema.description_columns(ledger.entry(old)) | schema.assessment_columns(assessment)
            row["concern"] = assessment.rejected
            if change.sentence != old["sentence"]:
                row |= {"action": "add" if is_added else "edit", "edited": True, "forced": False}
                row["previous_sentence"] = old["sentence"] or None
        yield row


def _login() -> str:
    with suppress(OSError, KeyError):  # a container's user may have no name
        return getpass.getuser()
    return "unknown"
