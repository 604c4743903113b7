from pathlib import Path

import pytest

from speakeasy_batch.errors import InputError
from speakeasy_batch.storage import is_uri, join, open_location, redact, refuse_vanishing_output


@pytest.mark.parametrize(
    ("location", "shown"),
    [
        ("s3://KEY:se/cr+et@bucket/a/b", "s3://bucket/a/b"),
        ("s3://KEY:se@cret@bucket/a", "s3://bucket/a"),
        ("s3://bucket/a?access_key=KEY&secret_key=secret", "s3://bucket/a"),
        ("gs://bucket/lists/me@work.csv", "gs://bucket/lists/me@work.csv"),
        ("lists/what?.csv", "lists/what?.csv"),
    ],
)
def test_redact_leaves_no_credential(location, shown):
    assert redact(location) == shown


def test_an_unknown_scheme_is_named_without_its_credentials():
    with pytest.raises(InputError, match="Cannot open nope://bucket/a") as caught:
        open_location("nope://KEY:hush@bucket/a?token=hush")
    assert "hush" not in str(caught.value)


def test_join_keeps_the_query():
    assert join("s3://bucket/bank/?region=x", "examples", "a") == "s3://bucket/bank/examples/a?region=x"
    assert join("bank", "a") == Path("bank/a")
    assert not is_uri("C://banks")


def test_a_file_uri_is_a_path(tmp_path):
    assert open_location((tmp_path / "a b").as_uri())[1] == f"{tmp_path}/a b"


@pytest.mark.parametrize("out", ["bank", "/tmp/ray/session/runtime_resources/working_dir_files/x/bank"])
def test_only_a_submitted_job_refuses_its_working_folder(out, monkeypatch):
    refuse_vanishing_output(out)
    monkeypatch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", "{}")
    refuse_vanishing_output("/data/bank")
    refuse_vanishing_output("s3://bucket/bank")
    with pytest.raises(InputError, match="would vanish"):
        refuse_vanishing_output(out)
