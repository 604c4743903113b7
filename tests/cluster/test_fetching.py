"""A slow download must not count against a worker's timeouts, so the driver makes it."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from speakeasy_batch.cluster import runner
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.settings import SERVED, Settings
from speakeasy_batch.stages import preflight
from speakeasy_batch.stages.distractors.recipe import Recipe
from speakeasy_batch.stages.distractors.stage import OptionsLoader
from speakeasy_batch.stages.generate.stage import GenerateLoader
from speakeasy_batch.stages.score.stage import ScoreLoader

CHECKER = {"SmolLM2-1.7B-Instruct", "roberta-base", "all-MiniLM-L6-v2"}


@pytest.mark.parametrize(
    ("loader", "address", "models"),
    [
        (ScoreLoader(Settings(), {}), "local", CHECKER),
        (ScoreLoader(Settings(), {}), "auto", set()),  # a cluster's nodes have disks of their own
        (ScoreLoader(Settings.preset("thesis"), {}), "local", set()),
        (GenerateLoader(Settings(model=f"{SERVED}large"), {}), "local", CHECKER),
        (OptionsLoader(Recipe(), None, None, ()), "local", CHECKER),
        (OptionsLoader(Recipe(source="mix"), None, None, ()), "local", {"roberta-base"}),
    ],
)
def test_the_checkers_models_are_here_before_a_local_pool_starts(loader, address, models, monkeypatch):
    fetched = set()
    monkeypatch.setattr(preflight, "model_folder", lambda name, revision: fetched.add(name.partition("/")[2]))
    monkeypatch.setattr(runner, "_is_connected", lambda: False)
    monkeypatch.setattr(runner, "_open_pool", Mock(side_effect=InterruptedError))
    stage = SimpleNamespace(loader=loader, whole_shards=2, shards_without_ray=0)
    with pytest.raises(InterruptedError), runner.Runner(ClusterOptions(address=address)) as running:
        running.start(stage, 2)
    assert fetched == models
