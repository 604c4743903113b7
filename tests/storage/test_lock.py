import os
import subprocess
import sys
import time

import pytest

from speakeasy_batch.errors import InputError, SpeakeasyError
from speakeasy_batch.storage import LOCK_NAME, lease, write_atomic, writer_lock

HOLD = """
import sys
from speakeasy_batch.storage import writer_lock
with writer_lock(sys.argv[1]):
    print("held", flush=True)
    sys.stdin.read()
"""


def test_a_live_writer_blocks_and_a_killed_one_does_not(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", HOLD, tmp_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        assert other.stdout.readline() == b"held\n"
        with pytest.raises(InputError, match="Another run is writing"), writer_lock(tmp_path):
            pass
        (tmp_path / ".half.speakeasy-tmp").touch()
        other.kill()
    with writer_lock(tmp_path):
        assert [path.name for path in tmp_path.iterdir()] == [LOCK_NAME]


@pytest.fixture
def leases(store, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.05)
    (store / "bank" / LOCK_NAME).mkdir(parents=True)
    return store / "bank" / LOCK_NAME


def test_a_live_writer_to_a_store_blocks_until_it_ends(leases):
    with writer_lock("s3://bucket/bank"):
        with pytest.raises(InputError, match="Another run is writing to s3://bucket/bank"):
            writer_lock("s3://key:secret@bucket/bank").__enter__()
        assert len(list(leases.iterdir())) == 1
    assert not list(leases.iterdir())


def test_a_dead_writers_lease_is_waited_out(leases):
    (leases / "dead").touch()
    expires = time.time() + 0.3
    os.utime(leases / "dead", (expires - lease.EXPIRY_SECONDS,) * 2)
    with writer_lock("s3://bucket/bank"):
        assert time.time() >= expires
        assert not (leases / "dead").exists()


def test_a_writer_that_was_taken_for_dead_writes_no_more(leases, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_SECONDS", 600)
    with writer_lock("s3://bucket/bank"):
        next(leases.iterdir()).unlink()
        monkeypatch.setattr(lease, "EXPIRY_SECONDS", 0)
        with pytest.raises(SpeakeasyError, match="took over"):
            write_atomic("s3://bucket/bank/manifest.json", b"stale")
    assert not (leases.parent / "manifest.json").exists()
