"""`generate --escalate`. The first writer is scripted, and a sentence's number is its quality in hundredths."""

import json
from dataclasses import replace

import pytest

from speakeasy_batch.cluster.backlog import Backlog
from speakeasy_batch.cluster.local import LocalWorker
from testbed.banks import ScriptedWorker, StandIn, decide, rows_of, without_models, write_rows
from testbed.chat_server import error
from testbed.command_line import speakeasy

FIRST = {"apple": (90, 80), "bridge": (85,), "candle": (70, 60), "desert": (95, 72)}
STRONG = {"bridge": (88, 66), "candle": (92, 65), "desert": (71,)}


def sentences(word, qualities, frames):
    return [frame.format(word, quality) for frame, quality in zip(frames, qualities, strict=False)]


def first(word):
    return sentences(word, FIRST[word], ["We saw the {} on day {}.", "Her {} cost {} pounds last year."])


def strong(word):
    return sentences(word, STRONG.get(word, ()), ["That {} is {} years old.", "Is your {} in box number {} now?"])


class Writers(StandIn):
    """A server's model goes through the real worker."""

    def results(self, stage, shards):
        settings = stage.loader.settings
        if settings.is_served:
            yield from LocalWorker(stage.loader).run(Backlog(shards), stage)
            return
        write = strong if settings.model == "team/strong" else first
        for shard in shards:
            outcomes = ScriptedWorker(settings, {word: write(word) for word in FIRST}).run(shard)
            for outcome in outcomes:
                scored = [replace(one, quality=number_in(one.sentence) / 100) for one in outcome.sentences]
                outcome.sentences = scored
            yield shard, outcomes


def number_in(sentence):
    return int("".join(filter(str.isdigit, sentence)))


@pytest.fixture
def run(server, tmp_path):
    server.script = lambda request: "\n".join(strong(request.word))

    def generate(*more):
        with without_models(Writers()):
            return speakeasy("generate", "--words", ",".join(FIRST), "-n", 2, "--out", tmp_path, *more)

    return generate


def authors(bank):
    """Of each word's sentences: the quality, and the model that its run names."""
    runs = json.loads((bank / "manifest.json").read_text())["runs"]
    models = {run["run"]: run.get("escalation", run["settings"])["model"] for run in runs}
    return {
        word: {number_in(row["sentence"]): models[row["run"]] for row in rows_of(bank, word=word)} for word in FIRST
    }


def expected(stronger):
    own = "speakeasy-smollm2"
    return {
        "apple": {90: own, 80: own},
        "bridge": {85: own, 88: stronger},
        "candle": {70: own, 92: stronger},
        "desert": {95: own, 72: own},
    }


def test_only_short_and_doubtful_entries_reach_the_server_and_only_once(run, server, tmp_path):
    options = ("--escalate", "strong", "--endpoint", server.url)
    done = run(*options)
    assert "Escalated 3 entries to strong, which filled 1 gap and replaced 1 doubtful sentence." in done.out
    assert "earlier settings" not in done.out + done.err
    assert authors(tmp_path) == expected("server:strong")
    assert sorted(server.words) == ["bridge", "candle", "desert"]
    assert sorted(row["slot"] for row in rows_of(tmp_path, word="candle")) == [1, 2]
    assert "server:strong" in (tmp_path / "README.md").read_text()

    assert "No entry was escalated" in run(*options).out
    assert run().status == 0
    refused = run("--escalate", "strong")
    assert refused.status == 2 and "--endpoint" in refused.err
    assert (len(server.requests), authors(tmp_path)) == (4, expected("server:strong"))


def test_a_local_model_may_be_the_stronger(run, server, tmp_path):
    assert run("--escalate", "team/strong").status == 0
    assert authors(tmp_path) == expected("team/strong")
    assert not server.requests


def test_a_finished_bank_is_escalated_in_steps_and_keeps_what_reviewers_approved(run, server, tmp_path):
    run()
    with without_models():
        decide(tmp_path, {row["id"]: "keep" for row in rows_of(tmp_path, word="desert")})
    options = ("--escalate", "strong", "--endpoint", server.url)
    shown = run(*options, "--preview").out
    assert strong("candle")[0] in shown and "Estimated requests to the server: 2," in shown

    server.requests.clear()
    assert "Stopped at --max-requests" in run(*options, "--max-requests", 2).out
    assert run(*options).status == 0
    assert server.words == ["bridge", "candle"]
    assert authors(tmp_path) == expected("server:strong")
    assert {row["run"] for row in rows_of(tmp_path)} == {1, 2}


def test_a_teams_own_sentence_is_never_doubtful(run, server, tmp_path, tmp_path_factory):
    table = write_rows(tmp_path_factory.mktemp("own") / "own.csv", [{"word": "apple", "sentence": "I ate 1 apple."}])
    options = ("--set", "quality_target=1")
    with without_models():
        assert speakeasy("add", tmp_path, table, *options).status == 0
    server.script = lambda request: f"That {request.word} is 99 years old.\nIs your {request.word} in box 100 now?"
    run("--escalate", "strong", "--endpoint", server.url)
    assert {number_in(row["sentence"]) for row in rows_of(tmp_path, word="apple")} == {1, 100}


def test_a_failed_escalation_loses_no_sentence_and_is_tried_again(run, server, tmp_path):
    sound, options = server.script, ("--escalate", "strong", "--endpoint", server.url)
    server.script = lambda request: error(500, "down") if request.word == "candle" else sound(request)
    assert "1 failed, and the next --escalate tries them again" in run(*options).out
    assert set(authors(tmp_path)["candle"]) == {70, 60}
    server.script, server.requests = sound, []
    run(*options)
    assert (server.words, authors(tmp_path)) == (["candle"], expected("server:strong"))


def test_json_shows_a_failed_escalation_though_no_entry_is_short(run, server):
    sound = server.script
    server.script = lambda request: error(500, "down") if request.word == "candle" else sound(request)
    summary = json.loads(run("--escalate", "strong", "--endpoint", server.url, "--json").out)
    assert (summary["kept"], summary["short"], summary["failed"]) == (8, 0, 0)
    assert summary["escalation"] == {"model": "strong", "entries": 3, "filled": 1, "replaced": 0, "failed": 1}


def test_json_shows_a_stop_at_the_limit_of_requests(run, server):
    summary = json.loads(run("--escalate", "strong", "--endpoint", server.url, "--max-requests", 2, "--json").out)
    assert summary["stopped"] is True


def test_a_wrong_stronger_model_fails_before_the_first_writes(run, server, tmp_path):
    assert run("--escalate", "absent", "--endpoint", server.url).status == 2
    assert not list(tmp_path.iterdir())


def test_a_preview_counts_the_share_that_would_be_escalated(run, server):
    shown = run("--escalate", "strong", "--endpoint", server.url, "--preview").out
    assert "Estimated requests to the server: 3, with 600 tokens in and 150 out." in shown
    assert "for 4 sentences of 3 entries" in shown
