import os
from unittest.mock import patch

import pytest

from speakeasy_batch.cluster import machine


@pytest.mark.parametrize(
    ("cores", "asked", "threads"), [(6, "", 6), (64, "", 16), (6, "2", 2), (6, "9", 6), (6, "0", 6)]
)
def test_a_worker_takes_the_cores_unless_the_user_limits_its_threads(monkeypatch, cores, asked, threads):
    monkeypatch.setattr(machine, "usable_cores", lambda: cores)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert machine.most_threads() == threads


def test_cores_outside_the_affinity_do_not_count():
    with patch.object(os, "cpu_count", lambda: 8), patch.object(os, "sched_getaffinity", lambda _: {5}, create=True):
        assert machine.usable_cores() == 1


def test_the_users_own_way_of_waiting_stands():
    with patch.dict(os.environ, {"OMP_WAIT_POLICY": "ACTIVE"}, clear=True), machine.sleeping_threads():
        assert dict(os.environ) == {"OMP_WAIT_POLICY": "ACTIVE"}
