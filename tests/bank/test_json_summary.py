"""`generate --json`."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

from testbed.banks import StandIn, without_models
from testbed.command_line import speakeasy

ROOT = Path(__file__).parents[2]


class Uneven(StandIn):
    """Café has one sentence, and owl fails. It chatters on standard output, as a library may."""

    def __init__(self):
        super().__init__({"café": ["The café is shut today."], "owl": []})

    def run_shards(self, shards, settings):
        print("Loading")
        for shard, outcomes in super().run_shards(shards, settings):
            for task, outcome in zip(shard, outcomes, strict=True):
                outcome.error = "It broke.\nBadly." if task.entry.word == "owl" else None
            yield shard, outcomes


def generate(bank, words, *more):
    with without_models(Uneven()):
        return speakeasy("generate", "--words", words, "-n", 2, "--out", bank, "--json", *more)


def test_a_script_can_tell_a_shortfall_from_a_failure(tmp_path):
    status, out, err = generate(tmp_path, "cat,café,owl")
    assert (status, out.count("\n"), out.isascii()) == (0, 1, True)
    assert "Kept 3 sentences for 3 entries." in err
    summary = json.loads(out)
    assert summary.pop("seconds") >= 0
    assert all(short.pop("entry_id") for short in summary["shortfalls"])
    assert summary == {
        "format_version": 1,
        "entries": 3,
        "kept": 3,
        "short": 2,
        "failed": 1,
        "stopped": False,
        "made": 3,
        "replaced": 0,
        "forced": 0,
        "rejected": {"missing_word": 6},
        "escalation": None,
        "shortfalls": [
            {"word": "café", "wanted": 2, "kept": 1, "error": None},
            {"word": "owl", "wanted": 2, "kept": 0, "error": "It broke.\nBadly."},
        ],
    }


def test_the_job_script_gives_a_finished_banks_summary_with_the_documented_keys(tmp_path, monkeypatch, capsys):
    generate(tmp_path, "cat,café")
    monkeypatch.setattr(sys, "argv", ["build_bank.py", "--out", str(tmp_path), "--json"])
    with without_models(), pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / "jobs/build_bank.py"), run_name="__main__")
    summary = json.loads(capsys.readouterr().out)
    assert [summary[key] for key in ("entries", "kept", "short", "made", "rejected")] == [2, 3, 1, 0, {}]

    section = (ROOT / "docs/cluster.md").read_text(encoding="utf-8").split("## A summary for scripts")[1]
    first_cells = re.findall(r"^\| (`.*?) \|", section.split("\n## ")[0], re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(first_cells))) == set(summary)


@pytest.mark.parametrize(("words", "more", "status"), [("cat", ["--preview"], 2), ("owl", [], 1)])
def test_an_error_prints_no_json(tmp_path, words, more, status):
    result = generate(tmp_path, words, *more)
    assert (result.status, result.out, "Error: " in result.err) == (status, "", True)
