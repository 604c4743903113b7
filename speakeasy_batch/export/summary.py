"""What an export did."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from speakeasy_batch.bank import Bank
from speakeasy_batch.bank.entries import some
from speakeasy_batch.bank.state import IS_SUSPECT, describe_conflicts
from speakeasy_batch.export.audio import Audio
from speakeasy_batch.export.layout import Layout
from speakeasy_batch.export.published import Changes
from speakeasy_batch.export.selection import Selection
from speakeasy_batch.plurals import counted
from speakeasy_batch.progress import listed
from speakeasy_batch.storage import Location, redact
from speakeasy_batch.words.entry import POS_NAMES

MAX_NAMED = 100


@dataclass(frozen=True, kw_only=True)
class ExportSummary:
    file: str
    unit: str  # "note", "card", "question" or "row"
    written: int  # not counting the withdrawn notes
    sentences: int
    withdrawn: int
    rejected: int  # sentences left out because a review rejected them
    without_card: list[str]  # entries, such as "book (verb)"
    without_options: int = 0  # sentences left out of multiple-choice cards
    untried: int = 0  # those of them that are new or changed since `distractors` last ran
    conflicts: list[str] = field(default_factory=list)  # sentences on which synced copies of the bank differ
    cleared_left_out: int = 0  # sentences that the condition would select if they were approved
    spared: int = 0  # sentences that the condition let through before a rescore, and that keep a card from withdrawal
    suspect: int = 0  # exported sentences that fail a check, and that nobody has reviewed
    columns: list[str] = field(default_factory=list)  # of the list, on the cards' backs
    has_picked_columns: bool = False
    remembered: str = ""  # the options that were taken from an earlier export
    units: list[str] = field(default_factory=list)
    without_unit: int = 0  # sentences
    without_hint: int = 0  # sentences
    changes: Changes | None = None  # None for a deck's first export
    presumed: int = 0  # those of `withdrawn` that no export on record held
    why_presumed: str = ""
    unrecorded: str = ""  # why the bank could not record this export
    annotations: list[str] = field(default_factory=list)  # what it says of translations and recordings

    def lines(self) -> list[str]:
        """The summary as the command prints it."""
        made_of = f" with {counted(self.sentences, 'sentence')}" if self.sentences != self.written else ""
        lines = [f"Wrote {counted(self.written, self.unit)}{made_of} to {self.file}."]
        lines += self._of_layout() + self.annotations + self._of_history()
        if self.rejected:
            lines.append(f"Left out {counted(self.rejected, 'rejected sentence')}.")
        if self.cleared_left_out:
            lines.append(
                f"Left out {counted(self.cleared_left_out, 'sentence')} that a spot check cleared. "
                "To include such sentences, select status IN ('approved', 'cleared')."
            )
        if self.without_options:
            advice = f" For the {self.untried:,} new or changed, run `speakeasy distractors`." if self.untried else ""
            lines.append(f"Left out {counted(self.without_options, 'sentence')} without options.{advice}")
        if self.withdrawn:
            lines.append(
                f"Added {counted(self.withdrawn, 'note')} tagged withdrawn, to overwrite what learners may have. "
                "For new learners, --no-withdrawn leaves such notes out."
            )
        if self.presumed:
            lines.append(
                f"Of those, {self.presumed:,} may never have reached a learner. The bank cannot tell, since "
                f"{self.why_presumed}."
            )
        if self.suspect:
            lines.append(
                f"Exported, though they fail a check and are not reviewed: {counted(self.suspect, 'sentence')}. "
                '--where "concern IS NULL" leaves them out.'
            )
        if self.spared:
            lines.append(
                f"Kept {counted(self.spared, 'sentence')} that met the condition before a rescore, so that no card is "
                "withdrawn for it. For new learners, --no-withdrawn leaves such sentences out."
            )
        if self.without_card:
            entries = counted(len(self.without_card), "entry has", "entries have")
            more = len(self.without_card) - MAX_NAMED
            names = ", ".join(self.without_card[:MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")
            lines.append(f"{entries} no {'row' if self.unit == 'row' else 'card'}: {names}.")
        if self.conflicts:
            lines.append(
                f"Reviewers' decisions conflict on {counted(len(self.conflicts), 'sentence')}. "
                "Settle them on a sheet from `speakeasy review BANK --out FILE`."
            )
            lines += listed(self.conflicts)
        return lines

    def _of_layout(self) -> list[str]:
        lines = [f"As the bank remembers: {self.remembered}."] if self.remembered else []
        if self.columns:
            advice = "" if self.has_picked_columns else " To choose among them, use --columns."
            lines.append(f"Learners see these columns of your list: {', '.join(map(repr, self.columns))}.{advice}")
        if self.units:
            lines.append(f"{counted(len(self.units), 'unit')}: {some(self.units)}.")
        if self.without_unit:
            lines.append(f"In no unit, as the cell is empty: {counted(self.without_unit, 'sentence')}.")
        if self.without_hint:
            lines.append(
                f"With no hint, as the cell is empty or is the answer: {counted(self.without_hint, 'sentence')}."
            )
        return lines

    def _of_history(self) -> list[str]:
        lines = []
        if changes := self.changes:
            left = f" No longer selected, and left as they were: {changes.left:,}." if changes.left else ""
            lines.append(
                f"Since {changes.since}: {changes.new:,} new, {changes.changed:,} changed, "
                f"{changes.withdrawn:,} withdrawn.{left}"
            )
        if self.unrecorded:
            lines.append(
                f"The bank could not record this export or its choices: {self.unrecorded}. If learners are to get it, "
                "export it again with the right to write to the bank, so that later decks can withdraw its notes."
            )
        return lines


def summarise(file: Location, unit: str, bank: Bank, selection: Selection, key: Sequence[str] = ()) -> ExportSummary:
    """What holds for any format. `key` is what makes one card."""
    rows = selection.sentences
    return ExportSummary(
        file=redact(file),
        unit=unit,
        written=rows.n_unique(key) if key else rows.height,
        sentences=rows.height,
        withdrawn=0,
        rejected=selection.rejected.height,
        without_card=[_label(*entry) for entry in selection.entries_left_out()["word", "pos", "sense"].iter_rows()],
        without_options=selection.without_options.height,
        untried=selection.untried,
        suspect=rows.filter(IS_SUSPECT).height,
        conflicts=describe_conflicts(bank.conflicts),
        cleared_left_out=selection.cleared_left_out,
    )


def annotation_lines(bank: Bank, layout: Layout, rows: pl.DataFrame, audio: Audio, audio_place: str) -> list[str]:
    """Which translations and recordings went out, and how to get those that did not."""
    lines = []
    for language, name in bank.translation_columns.items():
        if language not in layout.translations:
            is_the_hint = layout.front and layout.front.name == name
            lines += [] if is_the_hint else [f"Left out {name}. To show it, add it to --columns."]
        elif lacking := rows[name].null_count():
            lines.append(
                f"With no {name}: {lacking:,} of {counted(rows.height, 'sentence')}. "
                f"`speakeasy translate BANK --to {language}` adds it, or says why."
            )
        else:
            lines.append(f"Every sentence has its {name}.")
    if audio.files:
        lines.append(f"{counted(len(audio.files), 'recording is', 'recordings are')} in {audio_place}.")
    if audio.unrecorded:
        lines.append(f"With no recording: {counted(audio.unrecorded, 'sentence')}. `speakeasy speak` adds them.")
    elif bank.recordings and not audio.files and rows.height:
        lines.append("This format cannot hold the bank's recordings, so the device's voice reads. An .apkg file can.")
    return lines


def _label(word: str, pos: str | None, sense: str | None) -> str:
    details = ", ".join(filter(None, (POS_NAMES.get(pos or ""), sense)))
    label = f"{word} ({details})" if details else word
    return label if label.isprintable() else repr(label)  # a terminal would obey control characters
