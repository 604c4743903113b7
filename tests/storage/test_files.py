import errno
import os

import pytest

from speakeasy_batch.errors import InputError
from speakeasy_batch.storage import local_copy, local_output, read_bytes, write_atomic


def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_atomic(tmp_path / "manifest.json", b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*manifest\.json"):
        write_atomic(tmp_path / "manifest.json", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("manifest.json", b"old")]


def test_a_staged_write_never_shows_in_the_folder_of_parts(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append(list((tmp_path / "parts").iterdir())))
    write_atomic(tmp_path / "parts" / "a.parquet", b"rows", staging=tmp_path)
    assert seen == [[]]
    assert read_bytes(tmp_path / "parts" / "a.parquet") == b"rows"


def test_a_suffix_does_not_compress(store):
    write_atomic("s3://bucket/a.gz", b"as it is")
    assert (store / "a.gz").read_bytes() == read_bytes("s3://bucket/a.gz") == b"as it is"


def test_a_remote_folder_is_fetched_and_then_removed(store):
    (store / "model" / "inner").mkdir(parents=True)
    (store / "model" / "inner" / "a.txt").write_text("weights")
    with local_copy("s3://bucket/model/") as copy:
        assert (copy.name, (copy / "inner" / "a.txt").read_text()) == ("model", "weights")
    assert not copy.exists()


def test_a_missing_remote_file_is_bad_input(store):
    with pytest.raises(InputError, match=r"read s3://bucket/a\.csv: it does"), local_copy("s3://k:s@bucket/a.csv"):
        pass


def test_output_is_uploaded_only_after_success(store):
    with pytest.raises(KeyError), local_output("s3://bucket/deck.tsv") as path:
        path.write_text("half")
        raise KeyError
    assert not list(store.iterdir())
    with local_output("s3://bucket/deck.tsv") as path:
        path.write_text("whole")
    assert (store / "deck.tsv").read_text() == "whole"


def test_a_missing_bucket_is_found_before_the_work(store):
    with pytest.raises(InputError, match="bucket does not exist"), local_output("s3://typo/model"):
        pytest.fail("the work began")
