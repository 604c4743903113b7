"""What a run of `generate` did."""

from dataclasses import dataclass

import polars as pl

from speakeasy_batch.bank.entries import label
from speakeasy_batch.bank.schema import Row
from speakeasy_batch.plurals import counted
from speakeasy_batch.settings import SERVED

JSON_VERSION = 1  # raised only when a key goes or changes its meaning
_SHORTFALLS_SHOWN = 50


@dataclass(frozen=True)
class Summary:
    """`entries`, `kept` and `shortfalls` are about the entries asked for, whichever run made their sentences."""

    entries: int
    kept: int
    shortfalls: pl.DataFrame  # rows of words/
    made: int
    replaced: int
    forced: int
    rejected: dict[str, int]  # candidates, by reason
    seconds: float
    stopped: bool = False  # by `max_requests`, with work left
    notes: tuple[str, ...] = ()  # on the server and the escalation, for people
    escalation: Row | None = None  # `escalation_counts`, if a stronger writer had its turn

    @property
    def failed(self) -> int:
        """Entries that are short because of an error, and that the next run tries again."""
        return self.shortfalls["error"].count()

    def as_dict(self) -> Row:
        """What `--json` prints. docs/cluster.md explains each key."""
        return {
            "format_version": JSON_VERSION,
            "entries": self.entries,
            "kept": self.kept,
            "short": self.shortfalls.height,
            "failed": self.failed,
            "stopped": self.stopped,
            "made": self.made,
            "replaced": self.replaced,
            "forced": self.forced,
            "rejected": self.rejected,
            "seconds": round(self.seconds, 3),
            "escalation": self.escalation,
            "shortfalls": self.shortfalls.select("entry_id", "word", "wanted", "kept", "error").to_dicts(),
        }

    def lines(self) -> list[str]:
        lines = [f"Kept {counted(self.kept, 'sentence')} for {counted(self.entries, 'entry', 'entries')}."]
        if self.made or self.rejected:
            lines.append(
                f"Made {self.made:,} in {self.seconds:,.1f} s, {self.made / max(self.seconds, 1e-3):,.2f} sentences a "
                f"second; {self.forced:,} forced."
            )
        elif not (self.failed or self.stopped):
            lines.append("Nothing was left to make.")
        if self.replaced:
            lines.append(f"Replaced {counted(self.replaced, 'pending sentence')} from earlier settings.")
        if self.rejected:
            reasons = ", ".join(f"{reason} {count:,}" for reason, count in self.rejected.items())
            lines.append(f"Rejected {sum(self.rejected.values()):,} candidates: {reasons}.")
        lines += self.notes
        lines.append(f"Short: {self.shortfalls.height:,} of the entries.")
        shown = self.shortfalls.sort(pl.col("error").is_null(), maintain_order=True).head(_SHORTFALLS_SHOWN)
        lines += map(_shortfall_line, shown.iter_rows(named=True))
        if (more := self.shortfalls.height - shown.height) > 0:
            lines.append(f"  and {more:,} more: the rows of words/ where kept < wanted.")
        if self.shortfalls.height > self.failed and self.rejected.get("low_quality"):
            lines.append("A sense or a topic helps a short entry. A lower min_quality lets weaker sentences fill it.")
        if self.failed:
            lines.append(f"Failed with an error: {self.failed:,} of those. The next run tries them again.")
        if self.stopped:
            lines.append("Stopped at --max-requests. What was finished is stored, and the same command goes on.")
        return lines


def escalation_counts(model: str, attempts: Row) -> Row:
    return {
        "model": model.removeprefix(SERVED),
        "entries": attempts["entries"],
        "filled": attempts["made"] - attempts["replaced"],
        "replaced": attempts["replaced"],
        "failed": attempts["errors"],
    }


def escalation_line(counts: Row) -> str:
    if not counts["entries"]:
        return "No entry was escalated."
    failed = f" {counts['failed']:,} failed, and the next --escalate tries them again." if counts["failed"] else ""
    return (
        f"Escalated {counted(counts['entries'], 'entry', 'entries')} to {counts['model']}, "
        f"which filled {counted(counts['filled'], 'gap')} and "
        f"replaced {counted(counts['replaced'], 'doubtful sentence')}.{failed}"
    )


def _shortfall_line(word: Row) -> str:
    reasons = ", ".join(f"{each['reason']} {each['count']:,}" for each in word["rejections"][:3])
    why = f"error: {word['error'].splitlines()[0]}" if word["error"] else reasons
    line = f"  {label(word['word'], word['pos'], word['sense'])}: {word['kept']} of {word['wanted']}"
    return f"{line} ({why})" if why else line
