"""`speak` as a stage: scripts go out in shards, and their recordings come back into the bank."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

from speakeasy_batch.activity import did, phase
from speakeasy_batch.cluster.stage import Failure, Input, Loader, Worker
from speakeasy_batch.speech.script import Script
from speakeasy_batch.speech.voices import Voice, config_of, require_engine, weights_of
from speakeasy_batch.stages.annotating import AnnotatingStage
from speakeasy_batch.stages.loading import GIB
from speakeasy_batch.stages.speak.library import Library
from speakeasy_batch.stages.speak.plan import Clip

SHARD_CLIPS = 16


@dataclass(frozen=True)
class VoiceLoader(Loader):
    voice: Voice
    uses_gpu = False

    def inputs(self) -> dict[str, Input]:
        if (weights := self.voice.own_file) is None:
            return {}
        return {"voice": Input(weights, {Path(file.name): file for file in (weights, config_of(weights))})}

    def memory(self) -> int:
        return GIB

    def load(self, paths: Mapping[str, Path], device: str | None, threads: int | None) -> Worker:
        require_engine()
        from speakeasy_batch.speech.speaker import Speaker

        speaker = Speaker(paths.get("voice") or weights_of(self.voice.name), threads)

        def run(scripts: list[Script]) -> list[bytes | None]:
            phase("speaking", (0.0, 1.0), sum(len(script.text) for script in scripts))
            recordings = []
            for script in scripts:
                recordings.append(speaker.record(script))
                did(len(script.text), "letters")
            return recordings

        return SimpleNamespace(run=run)


class SpeakStage(AnnotatingStage[Script, bytes | None]):
    label, unit = "Recording", "clips"
    shards_without_ray = 20

    def __init__(self, library: Library, clips: Sequence[Clip], voice: Voice) -> None:
        self.loader, self._library = VoiceLoader(voice), library
        self.recorded = 0
        self.left_out: Counter[str] = Counter()
        self._clips: dict[Script, list[Clip]] = {}  # two senses of a word share a recording
        for clip in clips:
            self._clips.setdefault(clip.script, []).append(clip)

    def plan(self) -> list[list[Script]]:
        scripts = list(self._clips)
        return [scripts[start : start + SHARD_CLIPS] for start in range(0, len(scripts), SHARD_CLIPS)]

    def cost(self, task: Script) -> float:
        return len(task.text)

    def store(self, shard: list[Script], results: Sequence[bytes | Failure | None]) -> None:
        for script, result in zip(shard, results, strict=True):
            clips = self._clips[script]
            if isinstance(result, Failure):  # not stored, so the next run tries it again
                self.left_out["error"] += len(clips)
            else:
                self._library.put_spoken(clips, result)
                self.recorded += len(clips) if result else 0
        self.changed()

    def write(self) -> None:
        self._library.write()

    def describe(self, task: Script) -> str:
        return repr(task.text[:60])
