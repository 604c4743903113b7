"""Records those of a bank's sentences and words that are new or changed."""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from speakeasy_batch.bank.entries import some
from speakeasy_batch.bank.manifest import read_manifest
from speakeasy_batch.bank.reader import open_bank
from speakeasy_batch.bank.recordings import OF_SENTENCES, OF_WORDS, Recordings, read_recordings
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.runner import run_stage
from speakeasy_batch.errors import InputError
from speakeasy_batch.plurals import counted
from speakeasy_batch.progress import say
from speakeasy_batch.speech.script import MAX_CHARACTERS
from speakeasy_batch.speech.voices import require_engine, resolve_voice, weights_of
from speakeasy_batch.stages.annotating import resumable, set_aside_if_damaged, standing_sentences
from speakeasy_batch.stages.speak.library import Library
from speakeasy_batch.stages.speak.plan import Clip, wanted_of
from speakeasy_batch.stages.speak.stage import SpeakStage
from speakeasy_batch.storage import Location, redact, writer_lock
from speakeasy_batch.storage.places import fetched

REASONS = {
    "too_long": f"it has more than {MAX_CHARACTERS} characters",
    "nothing_to_say": "it has no word that the voice can read",
    "error": "the worker failed on it, and the next run tries again",
}


@dataclass(frozen=True, kw_only=True)
class SpeechSummary:
    voice: str
    sentences: int  # that have a recording
    words: int
    recorded: int  # by this run
    own: int  # of the sentences and words, those in the team's own recordings
    with_ipa: int  # words that are said as the list's IPA has them
    left_out: dict[str, int]  # by reason, the commonest first

    def lines(self) -> list[str]:
        """The summary as the command prints it."""
        lines = [
            f"{counted(self.sentences, 'sentence')} and {counted(self.words, 'word')} have recordings. "
            f"Recorded now, by {self.voice}: {self.recorded:,}."
        ]
        if self.own or self.with_ipa:
            lines.append(f"Your own recordings: {self.own:,}. Words with your IPA: {self.with_ipa:,}.")
        if self.left_out:
            lines.append(f"Left out: {sum(self.left_out.values()):,}.")
        return lines + [f"  {reason}: {count:,} ({REASONS[reason]})" for reason, count in self.left_out.items()]


def speak(
    bank: Location,
    *,
    voice: str | Path | None = None,
    recordings: Location | None = None,
    cluster: ClusterOptions | None = None,
) -> SpeechSummary:
    """Record each sentence and word that is new or changed, as an MP3 file in the bank's `audio/`.

    `voice` is "cori", "ljspeech", "john" or a Piper voice's .onnx file. The bank remembers it, and without one the
    voice follows the bank's variety of English. `recordings` is the folder of the files that the list's audio column
    names, which are used in place of the voice. A small job runs in this process, unless `cluster` says where.
    """
    asked = None if voice is None else resolve_voice(str(voice))
    english = read_manifest(bank)["runs"][-1]["settings"].get("english", "")  # before the lock makes a folder
    with writer_lock(bank), ExitStack() as copies:
        folder = copies.enter_context(fetched(recordings)) if recordings is not None else None
        if folder and not folder.is_dir():
            raise InputError(f"--recordings takes a folder, and {redact(recordings or '')} is not one.")
        snapshot = open_bank(bank)
        standing = standing_sentences(snapshot, "record")
        for annotation in (OF_SENTENCES, OF_WORDS):
            set_aside_if_damaged(bank, annotation)
        stored = read_recordings(bank) or Recordings()
        choice = asked.name if asked else stored.settings.get("voice")
        speaker = asked or resolve_voice(choice, english)
        if english and speaker.variety not in ("", english):
            say(f"The bank's English is {english.title()}, and the voice {speaker.name} is {speaker.variety.title()}.")

        wanted = wanted_of(snapshot, standing, speaker.variety or english or "american")
        if wanted.bad_ipa:
            say(f"Not IPA, so the voice reads the spelling: the pronunciation of {some(wanted.bad_ipa)}.")
        library = Library(bank, stored, speaker, {"voice": choice})
        to_speak = _without_own(wanted.clips, library, folder)
        fitting = [clip for clip in to_speak if len(clip.script.text) <= MAX_CHARACTERS]
        stage = SpeakStage(library, [clip for clip in fitting if not library.has_spoken(clip)], speaker)
        if stage.plan():
            require_engine()
            if not speaker.own_file:
                weights_of(speaker.name)  # once, and not by every worker of this machine
            with resumable():
                run_stage(stage, cluster or ClusterOptions())
        # A rejected sentence keeps its recording, since a reviewer may take it back.
        library.tidy({*snapshot.sentences["id"], *snapshot.sentences["entry_id"]})

    silent = sum(library.has_spoken(clip) and not library.file_of(clip) for clip in fitting)
    left_out = stage.left_out + Counter(too_long=len(to_speak) - len(fitting), nothing_to_say=silent)
    heard = Counter(clip.is_word for clip in wanted.clips if library.file_of(clip))
    return SpeechSummary(
        voice=Path(speaker.name).name,
        sentences=heard[False],
        words=heard[True],
        recorded=stage.recorded,
        own=len(wanted.clips) - len(to_speak),
        with_ipa=wanted.with_ipa,
        left_out=dict(left_out.most_common()),
    )


def _without_own(clips: list[Clip], library: Library, folder: Path | None) -> list[Clip]:
    """Takes the team's recordings into the bank, and returns what is left for the voice."""
    others = [clip for clip in clips if not library.take_own(clip, folder)]
    if missing := [clip.own for clip in others if clip.own]:
        remedy = "Put them in the folder of --recordings" if folder else "Give their folder with --recordings"
        say(f"Recordings that the list names and the bank lacks: {len(missing):,} ({some(missing, 3)}). {remedy}.")
    return others
