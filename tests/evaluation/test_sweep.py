"""Sweeps on a real Ray."""

import json
import shutil
from pathlib import Path

import pytest

from speakeasy_batch import ClusterOptions, InputError, Settings
from speakeasy_batch.research.grid import read_grid_file
from speakeasy_batch.research.sweep import run_sweep
from speakeasy_batch.stages.generate.listing import ListRequest
from testbed.banks import files_of
from testbed.command_line import speakeasy
from testbed.faulty_worker import generating_with
from testbed.tunable_worker import TunableWorker

JOBS = Path(__file__).parents[2] / "jobs"


@pytest.fixture
def two_workers(cluster):
    return ClusterOptions(workers=2, gpus_per_worker=0, start_timeout=300)


def grid_file(folder, text):
    (folder / "grid.toml").write_text(text, encoding="utf-8")
    return folder / "grid.toml"


def test_one_pool_serves_every_point_and_a_second_run_makes_only_what_is_missing(tmp_path, two_workers):
    worker, out = TunableWorker(tmp_path), tmp_path / "out"

    def sweep(text):
        grid = read_grid_file(grid_file(tmp_path, f"n = 1\nshard_size = 1\n{text}"))
        with generating_with(worker):
            return run_sweep(grid, ListRequest(words=["cat", "owl", "ox"]), out, two_workers)

    rows = sweep("[grid]\nk2t_lambda = [2, 0]\ntemperature = [0.5, 1.5]")
    assert [row["perplexity_mean"] for row in rows] == [20.5, 21.5, 0.5, 1.5]
    assert [row["difference"]["perplexity_mean"] for row in rows[1:]] == [1, -20, -19]
    assert len(worker.events("load")) <= 2
    assert sorted(path.name for path in out.iterdir()) == ["banks", "results.jsonl", "results.md", "sweep.png"]

    lost, kept = (out / "banks" / row["bank"] for row in rows[:2])
    shutil.rmtree(lost)
    before, runs = files_of(kept), len(worker.events("run"))
    assert sweep("[grid]\nk2t_lambda = [2, 0]\ntemperature = [0.5, 1.5]\ntypical_p = 0.9") == rows
    assert (files_of(kept), len(worker.events("run"))) == (before, runs + 3)

    with pytest.raises(InputError, match="other settings: seed 0, now 1"):
        sweep("seed = 1\n[grid]\ntemperature = [0.5]")


def test_a_worker_that_replaces_another_gets_the_points_settings(tmp_path, two_workers):
    worker = TunableWorker(tmp_path, crash_at=1.5)
    grid = read_grid_file(grid_file(tmp_path, "[grid]\ntemperature = [0.5, 1.5]"))
    with generating_with(worker):
        rows = run_sweep(grid, ListRequest(words=["cat", "owl"]), tmp_path / "out", two_workers)
    assert [row["perplexity_mean"] for row in rows] == [20.5, 21.5]
    assert len(worker.events("load")) == 2


def test_the_real_model_follows_each_points_settings(tmp_path, two_workers):
    grid = grid_file(tmp_path, 'preset = "thesis"\nn = 4\nrounds = 1\n[grid]\nk2t_lambda = [0, 12]')
    words = "although,whereas,upon,than,house"
    result = speakeasy("sweep", grid, "--words", words, "--out", tmp_path / "out", "--json", "--gpus-per-worker", 0)
    assert result.status == 0, result.err
    off, strong = map(json.loads, result.out.splitlines())
    assert (off["settings"]["k2t_lambda"], strong["settings"]["k2t_lambda"]) == (0, 12)
    assert off["keyword_rate"] < 0.7 < 0.9 < strong["keyword_rate"]
    assert result.err.count("Starting 1 worker") == 1
    assert "less the first" in (tmp_path / "out" / "results.md").read_text(encoding="utf-8")


def test_the_shipped_grid_starts_from_default_and_turns_each_part_off():
    points = read_grid_file(JOBS / "sweep.toml").points
    assert points[0] == Settings()
    assert [(point.k2t_lambda > 0, point.typical_p < 1) for point in points] == [(1, 1), (1, 0), (0, 1), (0, 0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("temperature = [1, 2]", "A [grid] table is needed"),
        ("[grid]\ntemperature = [0,5; 1]", "line 2"),
        ("[grid]\nmodel = ['a', 'b']", "can vary k2t_lambda, k2t_growth, typical_p, temperature, but not 'model'"),
        ("[grid]\ntemperature = []", "temperature has no values"),
        ("[grid]\ntemperature = [1, 1.0]", "the same value twice"),
        ("[grid]\ntemperature = ['0,5']", "temperature must be a number"),
        ("[grid]\ntemperature = [[1], 2]", "temperature must be a number"),
        ("[grid]\ntypical_p = [0.5, 90]", "typical_p must be between"),
        ("temperature = 1\n[grid]\ntemperature = [2]", "given twice"),
        ("preset = 'fast'\n[grid]\ntemperature = [2]", "Unknown preset 'fast'"),
        ("sed = 1\n[grid]\ntemperature = [2]", "Did you mean seed?"),
        (f"[grid]\nk2t_lambda = {list(range(100))}\nk2t_growth = {list(range(6))}", "600 points, and the limit is 500"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_made(tmp_path, text, message):
    result = speakeasy("sweep", grid_file(tmp_path, text), "--words", "cat", "--out", tmp_path / "out")
    assert result.status == 2
    assert message in result.err
    assert not (tmp_path / "out").exists()


def test_a_bad_corpus_is_refused_before_anything_is_made(tmp_path):
    options = ["--words", "cat", "--out", tmp_path / "out", "--corpus", tmp_path / "nowhere.tsv"]
    assert speakeasy("sweep", JOBS / "sweep.toml", *options).status == 2
    assert not (tmp_path / "out").exists()
