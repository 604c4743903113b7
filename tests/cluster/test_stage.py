"""Any stage runs on the pool, and in this process."""

import os
import re
import signal
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import Mock, patch

import pytest

from speakeasy_batch import activity, progress
from speakeasy_batch.cluster import runner
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.runner import run_stage
from speakeasy_batch.cluster.stage import Loader
from speakeasy_batch.stages.loading import TorchLoader
from tests.cluster.squares import Squarer, Squares


def stored(folder):
    lines = (line for path in folder.glob("*.txt") for line in path.read_text().splitlines())
    return sorted(tuple(map(int, line.split())) for line in lines)


class Interrupted(Squares):
    def store(self, shard, results):
        super().store(shard, results)
        if len(self.plan()) <= 4 and (self.folder / "6.txt").exists():
            raise KeyboardInterrupt


def test_a_stage_runs_on_two_workers_survives_a_killed_one_and_resumes(tmp_path, cluster, capsys):
    def meet_and_die_once(shard):
        (tmp_path / f"{os.getpid()}.pid").touch()
        while len(list(tmp_path.glob("*.pid"))) < 2:
            time.sleep(0.05)
        if 6 in shard and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    options = ClusterOptions(workers=2, gpus_per_worker=0)
    with pytest.raises(KeyboardInterrupt):
        run_stage(Interrupted(tmp_path, Squarer(meet_and_die_once)), options)
    assert "Replacing a worker: the worker's process died" in capsys.readouterr().err
    first = stored(tmp_path)
    assert len({pid for _, _, pid in first} - {os.getpid()}) >= 2

    (tmp_path / "0.txt").unlink()  # so that a shard is left, however the workers raced
    run_stage(Squares(tmp_path, Squarer(len)), options)
    assert [row[:2] for row in stored(tmp_path)] == [(number, number * number) for number in range(20)]
    assert set(first[2:]) < set(stored(tmp_path))


def test_a_small_job_stays_in_this_process_and_retries_there(tmp_path):
    faults = [OSError("passing"), OSError("passing")]

    def fail_twice(shard):
        if 6 in shard and faults:
            raise faults.pop()

    stage = Squares(tmp_path, Squarer(fail_twice))
    stage.shards_without_ray = 10
    run_stage(stage, ClusterOptions())
    assert stored(tmp_path) == [(number, number * number, os.getpid()) for number in range(20)]
    assert not faults


class OneShard(Squares):
    def plan(self):
        return [[2, 3]]


class NoPool(Exception):
    pass


@pytest.mark.parametrize(
    ("options", "whole_shards", "variables", "stays"),
    [
        ({}, 0, {}, True),
        ({}, 5, {}, False),  # the last shard of a larger job must get the threads that the others had
        ({"shard_timeout": 60}, 0, {}, False),
        ({}, 0, {"RAY_JOB_CONFIG_JSON_ENV_VAR": "{}"}, False),
    ],
)
def test_a_job_of_one_shard_needs_no_ray_unless_it_asks(tmp_path, monkeypatch, options, whole_shards, variables, stays):
    stage = OneShard(tmp_path, Squarer(len))
    stage.whole_shards = whole_shards
    monkeypatch.setattr(runner, "_is_connected", lambda: False)
    monkeypatch.setattr(runner, "_open_pool", Mock(side_effect=NoPool))
    with patch.dict(os.environ, variables), suppress(NoPool):
        run_stage(stage, ClusterOptions(**options))
    assert stored(tmp_path) == ([(2, 4, os.getpid()), (3, 9, os.getpid())] if stays else [])


def test_a_job_of_one_shard_goes_to_the_callers_own_ray_and_reports_from_there(tmp_path, cluster, monkeypatch):
    def count_until_seen(shard):
        activity.phase("squaring", (0.0, 1.0), 8)
        activity.did(2, "digits")
        while not (tmp_path / "seen").exists():
            time.sleep(0.05)

    def hear(line):
        lines.append(line)
        if "2 digits" in line:
            (tmp_path / "seen").touch()

    lines = []
    monkeypatch.setattr(progress, "LOG_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(progress, "QUIET_START_SECONDS", 0)
    monkeypatch.setattr(progress, "say", hear)
    run_stage(OneShard(tmp_path, Squarer(count_until_seen)), ClusterOptions())
    assert any(re.fullmatch(r"Working: 0/2 tasks, 25% done, \S+ left. Squaring \(2 digits\).", line) for line in lines)
    assert {pid for _, _, pid in stored(tmp_path)} - {os.getpid()}


def test_a_worker_in_this_process_leaves_it_as_it_was(tmp_path, monkeypatch):
    import torch
    import transformers

    class Probe(TorchLoader):
        def make_worker(self, paths, device):
            seen.extend([torch.get_num_threads(), os.environ["OMP_WAIT_POLICY"]])
            return Squarer(len).load(paths, device, None)

    def state():
        logging = transformers.logging
        return dict(os.environ), torch.get_num_threads(), logging.get_verbosity(), logging.is_progress_bar_enabled()

    for name in ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "THP_MEM_ALLOC_ENABLE"):
        monkeypatch.delenv(name, raising=False)
    seen, before = [], state()
    monkeypatch.setattr(runner, "most_threads", lambda: before[1] + 1)
    run_stage(OneShard(tmp_path, Probe()), None)
    assert seen == [before[1] + 1, "PASSIVE"]
    assert state() == before


class Asking(Squares):
    """Its workers cannot square, so they ask the driver, which stops after three shards."""

    def __init__(self, folder, before_each_number):
        def run(shard):
            lines = []
            for number in shard:
                before_each_number(number)
                lines.append(f"{number} {(yield number)} {os.getpid()}")
            return lines

        class Asker(Loader):
            def load(self, paths, device, threads):
                return SimpleNamespace(run=run)

        super().__init__(folder, Asker())
        self.asked = []

    def answer(self, question):
        self.asked.append(question)
        answer = Future()
        threading.Timer(0.01, answer.set_result, [question**2]).start()
        return answer

    def wants_more(self):
        return 5 not in self.asked


def test_the_driver_answers_a_workers_questions_and_may_stop_early(tmp_path):
    stage = Asking(tmp_path, abs)
    run_stage(stage, None)
    assert stored(tmp_path) == [(number, number * number, os.getpid()) for number in range(6)]


def test_a_worker_that_dies_between_questions_starts_its_shard_again(tmp_path, cluster):
    def die_once(number):
        if number == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    stage = Asking(tmp_path, die_once)
    run_stage(stage, ClusterOptions(workers=1, gpus_per_worker=0))
    assert stage.asked == [0, 1, 2, 2, 3, 4, 5]
    assert [row[:2] for row in stored(tmp_path)] == [(number, number * number) for number in range(6)]
