"""A course's brief, through the commands."""

import json

import polars as pl
import pytest

from speakeasy_batch import export_bank, read_bank
from speakeasy_batch.bank.manifest import read_manifest
from testbed.banks import StandIn, build_bank, decide, files_of, rows_of, without_models, write_rows
from testbed.command_line import speakeasy

SYLLABUS = [
    {"Unit": "2 Money", "word": "branch", "pos": "noun"},
    {"Unit": "1 Email", "word": "invoice", "pos": "noun"},
]
SENTENCES = {"branch": ["Our branch sent the invoices late."], "invoice": ["Send the invoice to our branch."]}


@pytest.fixture
def generate(out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "list.csv", SYLLABUS)
    (tmp_path / "known.txt").write_text("#separator:tab\n#html:true\nsend\tenviar\n<b>early</b>\ttemprano\n")

    def run(*arguments):
        with without_models(stand_in := StandIn(SENTENCES)):
            result = speakeasy("generate", "list.csv", "-n", 1, "--out", out, *arguments)
        return result, [task.entry for shard in stand_in.shards for task in shard]

    return run


def test_a_topic_reaches_the_worker_stays_a_column_and_is_no_part_of_an_id(generate, out, tmp_path):
    _, entries = generate("--column", "topic=Unit", "--topic", " At  work ", "--english", "British")
    assert [entry.topic for entry in entries] == ["2 Money", "1 Email"]
    settings = read_manifest(out)["runs"][0]["settings"]
    assert (settings["topic"], settings["english"]) == ("At work", "british")
    plain = build_bank(tmp_path / "plain", tmp_path / "list.csv", sentences=SENTENCES, n=1)
    assert read_bank(out).collect().equals(read_bank(plain).collect())
    assert "topic" not in read_manifest(plain)["runs"][0]["settings"]

    assert generate()[0].status == 0
    refused, _ = generate("--english", "american")
    assert refused.status == 2
    assert "english british, now american" in refused.err


def test_a_changed_topic_rechecks_its_entry_alone_and_once(generate, out, tmp_path):
    generate("--column", "topic=Unit")
    [branch] = rows_of(out, word="branch")
    decide(out, {branch["id"]: "keep"})
    write_rows(tmp_path / "list.csv", [SYLLABUS[0] | {"Unit": "2 Trees"}, SYLLABUS[1]])
    assert "Checked 1 sentence of corrected entries" in generate()[0].err
    assert [(row["id"], row["status"], row["Unit"]) for row in rows_of(out, word="branch")] == [
        (branch["id"], "approved", "2 Trees")
    ]
    assert "Checked" not in generate()[0].err


def test_new_words_follow_the_known_list_and_the_units_as_they_now_stand(generate, out, tmp_path):
    def new_words():
        return dict(read_bank(out).select("word", "new_words").collect().iter_rows())

    generate()
    assert new_words() == {"branch": None, "invoice": None}
    generate("--known", "known.txt")
    assert new_words() == {"branch": ["invoices", "late"], "invoice": ["branch"]}
    generate("--known-before", "unit")
    assert new_words() == {"branch": ["late"], "invoice": ["branch"]}
    (tmp_path / "more.txt").write_text("late\n")
    generate("--known", "known.txt", "--known", "more.txt")
    assert new_words() == {"branch": [], "invoice": ["branch"]}

    export_bank(out, tmp_path / "new.csv", where="ARRAY_LENGTH(new_words) > 0")
    assert pl.read_csv(tmp_path / "new.csv")["word", "new_words"].rows() == [("invoice", "branch")]


def test_a_lists_own_new_words_column_keeps_its_name(generate, out, tmp_path):
    write_rows(tmp_path / "list.csv", [SYLLABUS[1] | {"new_words": "ours"}])
    generate("--known", "known.txt")
    assert read_bank(out).select("new_words", "speakeasy_new_words").collect().rows() == [("ours", ["branch"])]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--topic", "x" * 201], "has 201 characters, and the limit is 200"),
        (["--english", "scots"], "Choose from british, american"),
        (["--known", "empty.txt"], "--known: empty.txt"),
        (["--known", "absent.txt"], "absent.txt"),
        (["--known-before", "Week"], "no column 'Week' for --known-before. Choose from 'Unit'"),
        (["--column", "topic=Theme"], "no column 'Theme'"),
        (["long.csv", "--column", "topic=Unit"], "The topic of row 2 has 300 characters"),
    ],
)
def test_a_bad_brief_is_refused_before_any_work(generate, out, tmp_path, arguments, message):
    (tmp_path / "empty.txt").write_text("")
    write_rows(tmp_path / "long.csv", [{"word": "desk", "Unit": "x" * 300}])
    result, entries = generate(*arguments)
    assert (result.status, entries, out.exists()) == (2, [], False)
    assert message in result.err


def test_ambiguous_entries_are_named_until_they_have_a_topic(generate):
    assert "branch" in speakeasy("words", "list.csv").err
    assert "branch" not in speakeasy("words", "list.csv", "--column", "topic=Unit").err
    assert "branch" in generate("--preview")[0].err
    assert "branch" not in generate("--preview", "--topic", "At work")[0].err


def test_a_bank_goes_on_with_a_newer_built_in_model_and_says_so(bank, capsys):
    manifest = read_manifest(bank)
    manifest["runs"][0]["fingerprints"]["model"] = "an older adapter"
    (bank / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")
    old, before = {row["id"] for row in rows_of(bank)}, files_of(bank)
    build_bank(bank)
    assert files_of(bank) == before

    build_bank(bank, n=4)
    assert "The built-in model is newer" in capsys.readouterr().err
    assert old == {row["id"] for row in rows_of(bank, run=1)}
    assert len(rows_of(bank, run=2)) == 2
    build_bank(bank, regenerate=True)
    assert not old & {row["id"] for row in rows_of(bank)}
