"""What a log and a terminal are told. The clock is the test's own."""

import io
import sys
from types import SimpleNamespace

import pytest

from speakeasy_batch import activity, progress
from speakeasy_batch.activity import Report, did, doing, phase, report
from speakeasy_batch.models.downloads import downloading
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.workload import Workload


@pytest.fixture
def clock(monkeypatch):
    """With a shard begun at 100 seconds."""
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(activity, "time", clock)
    monkeypatch.setattr(progress, "time", clock)
    monkeypatch.setattr(progress._Meter, "last_said", 100.0)
    monkeypatch.setattr(activity, "_open", [])
    monkeypatch.setattr(activity, "_shards", [activity._Shard(began=100.0)])
    return clock


def test_loading_is_no_part_of_a_shards_time_or_its_counts(clock):
    phase("writing", (0.0, 0.4), expected=200)
    did(50, "tokens")
    clock.now = 110
    with doing("loading", loading=True):
        clock.now = 115
        with doing("downloading", loading=True):
            did(3, "MB", of=9)
            clock.now = 170
            assert report() == Report("downloading", 3, "MB", 9, share=0.1, seconds=10)
    clock.now = 175
    assert report() == Report("writing", 50, "tokens", share=0.1, seconds=15)


def test_a_part_with_nothing_to_count_goes_at_the_shards_pace_as_far_as_its_end(clock):
    clock.now = 140
    phase("checking", (0.4, 0.6))
    clock.now = 150
    assert report().share == 0.5
    clock.now = 900
    assert report().share == 0.6


@pytest.mark.parametrize(
    ("preset", "width", "entries", "drafts"),
    [("default", 2048, 50, [450, 300, 120, 60, 40, 30]), ("thesis", 768, 256, [768, 285, 110, 50, 25, 12, 8, 5])],
)
def test_the_share_before_each_early_round_gives_the_time_left_within_a_third(clock, preset, width, entries, drafts):
    """In docs/speed.md, the final scores take about 2% of the time of `default`'s rounds, and 85% of `thesis`'s."""
    workload = Workload(Settings.preset(preset), 3 * entries, width, is_critic=preset == "default")
    whole = sum(drafts) * {"default": 1.02, "thesis": 1.85}[preset]
    for number, count in enumerate(drafts[:3]):
        workload.writing(number, entries, count)
        did(5 * count, "tokens")
        share, done = report().share, sum(drafts[:number]) + count / 2
        assert done * (1 - share) / share == pytest.approx(whole - done, rel=1 / 3)
        did(5 * count, "tokens")
        workload.checking()


def test_a_log_has_a_line_every_ten_seconds_which_says_if_nothing_moved(clock, capsys):
    meter = progress._Meter("Sorting", 8, "cards", started=100.0)
    phase("cutting")
    for clock.now in range(101, 141):
        if clock.now == 104:
            did(5, "cuts")
            meter.advance(2)
        if clock.now == 135:
            did(1, "cuts")
        meter.log(clock.now)
    meter.advance(6)
    standing = "Sorting: 2/8 cards, 25% done, 0.5 a second, 0:00:12 left."
    assert capsys.readouterr().err.splitlines() == [
        f"{standing} Cutting (5 cuts).",
        f"{standing} Cutting (5 cuts). Nothing has moved for 0:00:10.",
        f"{standing} Cutting (5 cuts). Nothing has moved for 0:00:20.",
        f"{standing} Cutting (6 cuts).",
        "Sorting: 8/8 cards, 0.2 a second, in 0:00:40.",
    ]


def test_workers_that_do_the_same_are_told_together():
    reports = [Report("checking"), Report("loading", 3, "layers", 24), Report("loading", 9.5, "layers", 24), Report()]
    assert progress.describe(reports) == "Loading (2 workers, 12 of 48 layers); checking"


def test_a_terminal_gets_a_bar_with_the_activity_under_it(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with doing("cutting [b]"), progress.narrating(), progress.progress("Sorting [red]", 8, "cards") as advance:
        did(5, "cuts")
        advance(2)
        progress.say("A card is torn.")
    for text in ("Sorting [red]", "25%", "2/8 cards", "Cutting [b] (5 cuts)", "A card is torn."):
        assert text in screen.getvalue()
    assert sys.stderr is screen


def test_a_download_counts_its_megabytes_once(capsys):
    with downloading("team/model") as bar:
        arriving, written, files = bar(unit="B", total=9e6), bar(unit="B", total=9e6), bar(total=3)
        arriving.update(4e6)
        written.update(3e6)
        files.update(1)
        assert progress.describe([report()]) == "Downloading team/model (4 of 9 MB)"
    assert not capsys.readouterr().err
