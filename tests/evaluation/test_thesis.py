"""The thesis's experiment and its differences, with scripted models, and first drafts with the real ones."""

import json
import runpy
import sys
from pathlib import Path

import polars as pl
import pytest

from speakeasy_batch import InputError, Settings
from speakeasy_batch.bank import open_bank
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.corpus.fingerprints import fingerprint, normalise
from speakeasy_batch.corpus.index import INDEX_FILES
from speakeasy_batch.research.evaluation.comparison import compare
from speakeasy_batch.research.thesis import models
from speakeasy_batch.research.thesis.drafting import DraftingWorker
from speakeasy_batch.research.thesis.first_drafts import SCHEMA, DraftStage, draft_sample, first_drafts
from speakeasy_batch.stages.generate.bank_settings import recorded_settings
from speakeasy_batch.stages.generate.messages import Task
from speakeasy_batch.stages.generate.worker import Worker
from speakeasy_batch.training import prepare
from speakeasy_batch.words.entry import Entry
from testbed.banks import StandIn, rows_of, without_models, write_rows

JOBS = Path(__file__).parents[2] / "jobs"


def draft(word, sentence, perplexity=50.0, **flags):
    own = word if word in sentence else ""
    row = {"entry_id": word, "word": word, "sentence": sentence, "own": own, "n_words": len(sentence.split())}
    return row | {"ended": True, "copy": False, "forced": False, "perplexity": perplexity, **flags}


class Drafter(StandIn):
    """Remembers the settings that it drafted with."""

    def __init__(self):
        super().__init__()
        self.drafted = []

    def results(self, stage, shards):
        if not isinstance(stage, DraftStage):
            yield from super().results(stage, shards)
            return
        self.drafted.append(stage.loader.settings)
        for shard in shards:
            yield shard, [[draft(task.entry.word, f"Say {task.entry.word} again.")] * task.wanted for task in shard]


@pytest.fixture
def run_job(tmp_path, monkeypatch):
    """Gives the exit status, and the settings of the drafts that were written."""
    ranks = {"the": 1, "river": 500, "cheap": 501, "decide": 1000, "yak": 1001}
    listing = write_rows(tmp_path / "list.csv", [{"rank": rank, "word": word} for word, rank in ranks.items()])

    def run(job, *arguments):
        monkeypatch.setattr(sys, "argv", [job, *map(str, (listing, *arguments, "--out", tmp_path / "out"))])
        with without_models(drafter := Drafter()), pytest.raises(SystemExit) as stopped:
            runpy.run_path(str(JOBS / job), run_name="__main__")
        return stopped.value.code or 0, drafter.drafted

    return run


def test_the_experiment_compares_banks_and_first_drafts_of_the_theses_ranks_and_resumes(run_job, tmp_path, capsys):
    presets = {name: Settings.preset(name) for name in ("thesis-finetune", "thesis-k2t", "thesis")}
    unaided = [Settings.preset(name, guarantee=False) for name in ("thesis-k2t", "thesis")]
    assert run_job("thesis_experiment.py") == (0, [*presets.values(), *unaided])
    tables, out = capsys.readouterr().out, tmp_path / "out"
    for name, settings in presets.items():
        assert recorded_settings(open_bank(out / "banks" / name).manifest["runs"][0]) == settings
        words = pl.read_parquet(out / "drafts" / f"{name}.parquet")["word"].to_list()
        assert [row["word"] for row in rows_of(out / "banks" / name)] == words == ["cheap"] * 3 + ["decide"] * 3
        assert all(f"\n| {name} " in part for part in tables.split("# All first drafts"))
    assert (out / "length.png").exists()
    assert (out / "first-drafts" / "length.png").exists()
    assert run_job("thesis_experiment.py") == (0, [])


def test_each_difference_changes_one_setting_and_no_model_is_trained_twice(run_job, tmp_path, monkeypatch):
    trainings = []

    def finetune(corpus, folder, **options):
        trainings.append(options)
        Path(folder).mkdir(parents=True)
        Path(folder, "speakeasy.json").touch()

    def write_files(folder, sentences, splits):
        for name in INDEX_FILES:
            (folder / name).touch()
        pl.DataFrame({"sentence": splits["heldout"][:5]}).write_parquet(folder / "heldout.parquet")
        return {}

    monkeypatch.setattr(models, "finetune", finetune)
    monkeypatch.setattr(prepare, "_write_files", write_files)
    monkeypatch.setattr("speakeasy_batch.research.thesis.differences.choose_reference", lambda *_: None)
    source, vectors = tmp_path / "sentences.txt", tmp_path / "vectors.txt"
    source.write_text("".join(f"The train leaves at {number}.\n" for number in range(100)))
    arguments = "thesis_differences.py", source, vectors, "--further", 30, "--afresh", 20
    assert run_job(*arguments) == (2, [])  # there are no vectors yet
    assert not trainings

    vectors.write_text("cheap 1 0\ndecide 0 1\n")
    status, (base, *others) = run_job(*arguments)
    assert (status, base) == (0, Settings.preset("thesis", guarantee=False))
    changed = [[name for name, value in one.as_dict().items() if value != base.as_dict()[name]] for one in others]
    assert changed == [["seed"], ["guarantee"], ["vectors"], ["model"], ["model"], ["model"]]
    rows = (tmp_path / "out" / "differences" / "results.jsonl").read_text().splitlines()
    assert [json.loads(row)["bank"] for row in rows[4:]] == "further-30 lora-20 full-20 kept-sentences Tatoeba".split()
    assert run_job(*arguments) == (0, [])
    assert [options["limit"] for options in trainings] == [30, 20, 20]
    assert run_job(*arguments, "--further", 31) == (2, [])  # more than were prepared


def test_stored_drafts_serve_only_their_own_entries_and_settings(tmp_path):
    with without_models(drafter := Drafter()):
        for word, seed in [("cat", 0), ("cat", 0), ("cat", 1), ("owl", 1)]:
            sample = first_drafts("one", [Entry(word)], Settings.preset("thesis", seed=seed), tmp_path, Runner(None))
            assert set(sample.sentences["word"]) == {word}
    assert [settings.seed for settings in drafter.drafted] == [0, 1, 1]


def test_every_draft_is_scored_whether_or_not_a_bank_would_keep_it():
    drafts = [
        draft("cat", "The cat sat.", 10.0, copy=True),
        draft("cat", "The dog sat on it.", 20.0),
        draft("owl", "It was late and so owl", 90.0, forced=True, ended=False),
        draft("owl", "", None),
    ]
    row = compare([draft_sample("drafts", pl.DataFrame(drafts, SCHEMA))], None).rows[0]
    assert (row["keyword_rate"], row["copy_rate"], row["sentences"]) == (2 / 4, 1 / 4, 3)
    assert (row["perplexity_mean"], row["perplexity_median"]) == (40, 20)
    assert (row["length"], row["forced_rate"]) == pytest.approx((14 / 3, 1 / 3), abs=1e-6)
    assert (row["filled_rate"], row["drafts_per_sentence"]) == (None, None)


def test_no_sentence_is_trained_on_that_is_held_out_or_that_the_shipped_model_has_seen():
    def place(sentence):
        return fingerprint(normalise(sentence))

    usable = sorted((f"Sentence {number}." for number in range(200_000)), key=place)
    splits = models.unseen_splits(usable, 5000)
    assert splits["heldout"] == usable[:10_000]
    assert splits["validation"] == usable[10_000:11_000]
    # The shipped model's sentences lie between 2.37% and 10.86% of the way through the fingerprints.
    assert len(splits["train"]) == 5000
    assert place(usable[11_000]) / 2**48 < 0.1085 < place(splits["train"][0]) / 2**48 < 0.1087
    with pytest.raises(InputError, match="200,000 are needed"):
        models.unseen_splits(usable, 200_000)


def test_first_drafts_are_those_of_a_banks_first_round(real_scorers):
    settings = Settings.preset("thesis", rounds=1, push=False, precision="float32")
    worker, tasks = Worker(settings), [Task(Entry(word), 3) for word in ("river", "particularly")]
    for rows, outcome in zip(DraftingWorker(worker, settings).run(tasks), worker.run(tasks), strict=True):
        assert len(rows) == outcome.first_round_drawn == 3
        assert sum(bool(row["own"]) for row in rows) == outcome.first_round_with_keyword
        scored = {row["sentence"]: (row["perplexity"], row["forced"]) for row in rows}
        assert outcome.sentences
        for kept in outcome.sentences:
            assert scored[kept.sentence] == (pytest.approx(kept.perplexity, rel=1e-3), kept.forced)
