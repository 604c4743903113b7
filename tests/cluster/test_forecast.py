"""The time left, against values worked by hand."""

import pytest

from speakeasy_batch.activity import Report
from speakeasy_batch.cluster.backlog import Backlog
from speakeasy_batch.cluster.forecast import Forecast


def started(*shards, running):
    """Each task is its own cost."""
    backlog = Backlog(shards)
    return Forecast(backlog, float), [backlog.take() for _ in range(running)]


def test_a_last_shard_that_leaves_a_worker_idle_takes_its_whole_time():
    forecast, (first, second) = started([10], [10], [10], running=2)
    outlook = forecast.outlook([(first, Report(share=0.5, seconds=50)), (second, Report(share=0.25, seconds=25))])
    assert outlook.share == 0.25
    assert outlook.seconds_left == pytest.approx(50 + 100)


def test_a_worker_that_cannot_tell_its_share_goes_by_the_finished_shards_and_their_cost():
    forecast, (first, second) = started([1, 1], [4], [6], running=2)
    assert forecast.outlook([(first, Report(seconds=9)), (second, Report(seconds=9))]).seconds_left is None
    forecast.finished(first, 20)
    assert forecast.outlook([(second, Report(seconds=15))]).seconds_left == 25 + 60
    assert forecast.outlook([(second, Report(seconds=15))], free=[Report()]).seconds_left == 60
    assert forecast.outlook([(second, Report(seconds=500))]).seconds_left == 2 + 60


def test_the_first_moments_give_no_time_and_the_share_never_falls():
    forecast, [only] = started([1], running=1)
    assert forecast.outlook([(only, Report(share=0.02, seconds=9))]).seconds_left is None
    forecast.outlook([(only, Report(share=0.5, seconds=30))])
    later = forecast.outlook([(only, Report(share=0.4, seconds=40))])
    assert (later.share, later.seconds_left) == (0.5, pytest.approx(60))
