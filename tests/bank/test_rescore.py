"""`rescore`, with a scripted checker in place of a newer one."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import pytest

from speakeasy_batch import InputError, SpeakeasyError, export_bank, read_bank, rescore
from speakeasy_batch.bank import open_bank
from speakeasy_batch.bank.manifest import read_manifest
from speakeasy_batch.cluster.stage import Failure
from speakeasy_batch.settings import GATES
from speakeasy_batch.stages.rescore import job
from speakeasy_batch.stages.score import stage, stored
from testbed.banks import (
    Checker,
    build_bank,
    decide,
    files_of,
    fresh_sheet,
    rows_of,
    scored,
    send_back,
    without_models,
)
from testbed.command_line import speakeasy

RELEASED = Path(__file__).parents[1] / "release" / "f9ea32d" / "bank"
CALM, FOG, EDIT = "The harbour is calm.", "Fog hid the harbour.", "Our harbour is deep."
GOOD = "quality > 0.5"


@contextmanager
def newer(checker, name="newer"):
    with (
        without_models(checker),
        patch.object(job, "ranker_id", lambda: name),
        patch.object(stored, "ranker_id", lambda: name),
    ):
        yield checker


def run(bank, name="newer", verdicts=None, **others):
    with newer(Checker(verdicts, **others), name):
        return rescore(bank)


def but_for_scores(bank):
    return read_bank(bank).drop("quality", "sense_fit", "position").sort("id").collect()


@pytest.fixture
def harbour(out):
    """A bank whose two sentences have a quality of 0.9, and their ids."""
    build_bank(out, ["harbour"], sentences={"harbour": [CALM, FOG]}, n=2)
    run(out, "first", quality=0.9)
    return out, *(rows_of(out, sentence=text)[0]["id"] for text in (CALM, FOG))


def test_a_released_bank_gets_scores_and_nothing_else_changes(out):
    shutil.copytree(RELEASED, out)
    before, files = but_for_scores(out), files_of(out)
    with newer(Checker(quality=0.25, sense_fit=0.75)) as checker:
        result = speakeasy("rescore", out)
    assert (result.status, result.out.split(".")[0]) == (0, f"Scored {before.height} of {before.height} sentences")
    assert {(row["quality"], row["sense_fit"]) for row in rows_of(out)} == {(0.25, 0.75)}
    assert but_for_scores(out).equals(before)
    assert {path.name for path, data in files.items() if path.read_bytes() != data} == {"manifest.json"}
    assert read_manifest(out)["format_version"] == 1
    assert checker.settings.ranking

    files = files_of(out)
    with newer(Checker()) as checker:
        assert "already have" in speakeasy("rescore", out).out
    assert (files_of(out), checker.asked) == (files, [])


def test_what_todays_checker_scored_is_left_until_the_brief_changes(out):
    build_bank(out, ["harbour"], topic="sailing")
    decide(out, {rows_of(out)[0]["id"]: ("keep", EDIT)})
    with without_models(checker := Checker()):
        assert rescore(out).scored == 0
    build_bank(out, topic="fishing", english="british", regenerate=True)
    with without_models(checker):
        rescore(out)
    assert [(entry.topic, entry.english, text) for entry, text in checker.asked] == [("fishing", "british", EDIT)]


def test_a_new_gate_gives_a_doubt_and_the_best_sentence_comes_first(out, monkeypatch):
    build_bank(out, ["harbour"], sentences={"harbour": [CALM, FOG]}, n=2, gates=["unsafe", "near_duplicate"])
    monkeypatch.setattr(job, "_FIRST_GATES", [gate for gate in GATES if gate != "wrong_pos"])
    verdicts = {CALM: {"quality": 0.1, "rejected": "wrong_pos", "doubt": "stilted"}}
    with newer(Checker(verdicts, quality=0.9, doubt=None)) as checker:
        assert rescore(out).doubted == {"wrong_pos": 1}
    assert checker.settings.gates == ("unsafe", "wrong_pos")
    assert open_bank(out).sentences["sentence", "status", "concern", "doubt"].rows() == [
        (FOG, "pending", None, None),
        (CALM, "pending", None, "fails a check: wrong pos; stilted"),
    ]


def test_an_edit_has_its_own_scores_and_an_approval_keeps_the_rescore(harbour):
    bank, calm, fog = harbour
    decide(bank, {calm: ("keep", EDIT), fog: "keep"})
    assert {row["sentence"]: row["quality"] for row in rows_of(bank)} == {EDIT: scored(EDIT, ()).quality, FOG: 0.9}


def test_sheets_from_before_and_after_are_both_taken(harbour):
    bank, calm, fog = harbour
    before = fresh_sheet(bank)[calm]
    run(bank, quality=0.2)
    rows = [row | {"sentence": "", "decision": "keep"} for row in (before, fresh_sheet(bank)[fog])]
    with pytest.raises(InputError, match="its quality is another sentence's"):
        send_back(bank, [rows[0] | {"quality": "0.55"}])
    assert send_back(bank, rows).kept == 2


@pytest.mark.parametrize("cards", ["cloze", "word"])
def test_a_lower_score_withdraws_no_card(harbour, cards):
    bank, calm, fog = harbour
    export_bank(bank, bank.parent / "deck.tsv", where=GOOD, cards=cards)
    decide(bank, {calm: ("keep", EDIT)}, stand_in=Checker(quality=0.9))
    run(bank, quality=0.2)
    summary = export_bank(bank, bank.parent / "deck.tsv", where=GOOD, cards=cards)
    # The edit must still overwrite its old wording. The other cloze card stays with learners as it is.
    assert (summary.withdrawn, summary.spared) == (0, 1 if cards == "cloze" else 2)
    assert "is deep" in (bank.parent / "deck.tsv").read_text()
    with pytest.raises(InputError, match="selects none"):
        export_bank(bank, bank.parent / "new.tsv", where=GOOD, cards=cards, withdrawn=False)

    decide(bank, {calm: "reject", fog: "reject"})
    summary = export_bank(bank, bank.parent / "deck.tsv", where=GOOD, cards=cards)
    assert (summary.withdrawn, summary.sentences) == (2 if cards == "cloze" else 1, 0)


def test_a_rejected_sentence_is_withdrawn_by_the_scores_that_it_had_in_use(out):
    assert scored(CALM, ()).quality != scored(FOG, ()).quality
    build_bank(out, ["harbour"], sentences={"harbour": [CALM, FOG]}, n=2)
    worse, better = sorted(rows_of(out), key=lambda row: row["quality"])
    export_bank(out, out.parent / "all.tsv")
    decide(out, {worse["id"]: "reject", better["id"]: "reject"})
    where = f"quality > {worse['quality']}"
    export_bank(out, out.parent / "before.tsv", where=where)
    run(out, verdicts={worse["sentence"]: {"quality": 1.0}}, quality=0.0)
    assert export_bank(out, out.parent / "after.tsv", where=where).withdrawn == 1
    assert (out.parent / "after.tsv").read_text() == (out.parent / "before.tsv").read_text()


class Faulty(Checker):
    def assess(self, rows, settings):
        if len(self.asked) >= 3:
            if self.others:
                raise KeyboardInterrupt
            return [Failure("it broke")] * len(rows)
        return super().assess(rows, settings)


def test_it_goes_on_after_an_interruption_and_after_errors(out, monkeypatch):
    build_bank(out, ["harbour", "borrow", "tidy"])
    monkeypatch.setattr(stage, "SHARD_ROWS", 3)
    with newer(Faulty(quality=0.5)), pytest.raises(KeyboardInterrupt):
        rescore(out)
    with newer(faulty := Faulty()):
        summary = rescore(out)
        assert (summary.scored, summary.failed) == (3, 3)
        with pytest.raises(SpeakeasyError, match=r"Every sentence failed.*it broke"):
            rescore(out)
    assert len(faulty.asked) == run(out).scored == 3


@pytest.mark.parametrize("harm", [lambda path: path.write_bytes(b"junk"), Path.unlink])
def test_damaged_scores_stop_readers_and_are_made_again(harbour, harm):
    bank, *_ = harbour
    harm(max((bank / "scores").iterdir()))
    with pytest.raises(InputError, match="Run `speakeasy rescore`"):
        read_bank(bank)
    assert run(bank, "first", quality=0.9).scored == 2
    assert [row["quality"] for row in rows_of(bank)] == [0.9, 0.9]


def test_a_mistyped_bank_is_refused_and_not_made(out):
    assert speakeasy("rescore", out).status == 2
    assert not out.exists()


@pytest.mark.parametrize("precision", ["int8", "float16", "float32"])
def test_the_writers_precision_is_not_forced_on_the_machine_that_scores(out, precision):
    build_bank(out, ["harbour"], precision=precision)
    with newer(Checker()) as checker:
        rescore(out)
    assert checker.settings.precision == "auto"
