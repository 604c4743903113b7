"""The driver on a real Ray with three logical cores and two logical GPUs."""

import json
import time
from pathlib import Path

import psutil
import pytest
import ray

from speakeasy_batch.cluster import shipping
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.cluster.stage import Failure, Loader, Stage
from speakeasy_batch.corpus.index import INDEX_FILES, MANIFEST
from speakeasy_batch.errors import InputError, SpeakeasyError
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.messages import Task
from speakeasy_batch.stages.inputs import LocalCopies, inputs_of
from speakeasy_batch.words.entry import Entry
from testbed import kill_runs
from testbed.faulty_worker import FaultyWorker, expected_outcomes, shards_of
from testbed.toy_language import toy_words

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.fixture
def worker(tmp_path):
    return FaultyWorker(tmp_path)


class Given(Stage):
    """The shards that a test hands over."""

    def __init__(self, loader, whole_shards=0):
        self.loader, self.whole_shards = loader, whole_shards

    plan = store = None


class Calling(Loader):
    def __init__(self, load, inputs=dict):
        self._load, self.inputs = load, inputs

    def load(self, *arguments):
        return self._load(*arguments)


def run_shards(shards, options, loader, whole_shards=0):
    with Runner(options) as runner:
        yield from runner.results(Given(loader, whole_shards), shards)


def run(shards, loader, **options):
    """The outcomes in the shards' order, having checked that each shard came back once."""
    options = ClusterOptions(**{"gpus_per_worker": 0, "start_timeout": 120} | options)
    finished = list(run_shards(shards, options, loader))
    finished.sort(key=lambda pair: shards.index(pair[0]))
    assert [shard for shard, _ in finished] == shards
    return [outcomes for _, outcomes in finished]


def test_each_actor_gets_its_own_gpu_and_loads_once(worker, capsys):
    shards = shards_of("meet-2 a", "meet-2 b", "c", "d", "e", "f")
    assert run(shards, worker, gpus_per_worker=None, workers=5) == list(map(expected_outcomes, shards))
    assert sorted((load["device"], load["gpus"]) for load in worker.events("load")) == [
        ("cuda:0", "0"),
        ("cuda:0", "1"),
    ]
    assert "room for 2 of the 5 workers" in capsys.readouterr().err


def test_workers_whose_gpu_will_not_do_take_their_part_of_the_cores_with_one_line(worker, capsys):
    loader = Calling(worker.load)
    loader.gpu_fault = lambda paths: "The GPU is too old"
    shards = shards_of("a", "b")
    assert run(shards, loader, gpus_per_worker=1) == list(map(expected_outcomes, shards))
    assert {(load["device"], load["threads"]) for load in worker.events("load")} == {("cpu", 1)}  # of 3, with 2 GPUs
    assert capsys.readouterr().err.count("The GPU is too old, so workers with such a GPU run on their node's CPU.") == 1


def test_actors_can_share_a_gpu(worker):
    run(shards_of("meet-3 a", "meet-3 b", "meet-3 c"), worker, gpus_per_worker=0.5)
    assert sorted(load["gpus"] for load in worker.events("load")) in (["0", "0", "1"], ["0", "1", "1"])


@pytest.mark.parametrize(("planned", "threads"), [(0, 3), (50, 1)])
def test_cpu_actors_are_sized_for_the_whole_run_and_stop_when_the_caller_does(worker, planned, threads):
    results = run_shards(shards_of("a"), ClusterOptions(gpus_per_worker=0), worker, planned)
    next(results)
    [load] = worker.events("load")
    assert (load["device"], load["threads"]) == ("cpu", threads)
    process = psutil.Process(load["pid"])
    results.close()
    assert not psutil.wait_procs([process], timeout=60)[1]


def test_work_starts_with_one_actor_and_another_joins_when_room_is_freed(worker):
    other_job = ray.remote(num_gpus=1)(lambda: time.sleep(600)).remote()
    while ray.available_resources().get("GPU") != 1:
        time.sleep(0.1)
    results = run_shards(shards_of("a", "meet-2 b", "meet-2 c"), ClusterOptions(), worker)
    assert next(results)[0] == shards_of("a")[0]
    assert len(worker.events("load")) == 1
    ray.cancel(other_job, force=True)
    assert len(list(results)) == 2
    assert len(worker.events("load")) == 2


def test_passing_faults_change_no_sentence(worker, capsys):
    shards = shards_of("a raise-once b", "c crash-once d", "e stick-once f", "g h")
    assert run(shards, worker, workers=1, shard_timeout=4) == list(map(expected_outcomes, shards))
    out, err = capsys.readouterr()
    assert "process died" in err
    assert "no answer in 4 seconds" in err
    assert not out


def test_an_entry_that_always_fails_is_isolated(worker):
    outcomes = run(shards_of("a b raise c d", "crash", "e"), worker, workers=1)
    assert [[each if isinstance(each, Failure) else len(each.sentences) for each in shard] for shard in outcomes] == [
        [2, 2, Failure("ValueError: cannot do raise"), 2, 2],
        [Failure("the worker's process died")],
        [2],
    ]


@pytest.mark.parametrize(
    ("error", "expected", "tries"),
    [(InputError("bad vectors"), "^bad vectors$", 1), (KeyError("x"), "No worker could start: KeyError", 3)],
)
def test_a_worker_that_cannot_load_ends_the_run(worker, error, expected, tries):
    def failing(*arguments):
        worker.load(*arguments)
        raise error

    with pytest.raises(SpeakeasyError, match=expected) as caught:
        run(shards_of("a"), Calling(failing))
    assert isinstance(caught.value, InputError) == isinstance(error, InputError)
    assert len(worker.events("load")) == tries


def test_waiting_for_a_worker_is_bounded():
    with pytest.raises(SpeakeasyError, match=r"No worker was ready after 0\.5 seconds"):
        run(shards_of("a"), Calling(lambda *_: time.sleep(600)), start_timeout=0.5)


def test_files_on_the_driver_reach_the_workers(worker, tmp_path, monkeypatch):
    monkeypatch.setattr(shipping, "CHUNK_BYTES", 7)
    monkeypatch.chdir(tmp_path)
    files = {
        "adapter/adapter_config.json": json.dumps({"base_model_name_or_path": str(tmp_path / "base"), "r": 4}),
        "adapter/adapter_model.safetensors": "adapter weights",
        "adapter/checkpoints/optimizer.pt": "not needed",
        "base/config.json": "{}",
        "base/model.safetensors": "base weights",
        "glove.txt": "cat 0.5 0.25\n",
        "corpus/train.parquet": "not needed",
        **{f"corpus/{name}": "" for name in (MANIFEST, *INDEX_FILES)},
    }
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)

    def recording(paths, *arguments):
        (tmp_path / "seen.json").write_text(json.dumps(paths, default=str))
        return worker.load(paths, *arguments)

    settings = LocalCopies().of(Settings(model="adapter", vectors=f"file://{tmp_path}/glove.txt", corpus="corpus"))
    run(shards_of("a"), Calling(recording, lambda: inputs_of(settings)))
    seen = json.loads(Path("seen.json").read_text())
    model, vectors, corpus = (Path(seen[name]) for name in ("model", "vectors", "corpus"))
    config = json.loads((model / "adapter_config.json").read_text())
    base = Path(config["base_model_name_or_path"])
    assert all("shipped" in path.parts for path in (model, vectors, corpus, base))
    assert (model / "adapter_model.safetensors").read_text() == "adapter weights"
    assert ((base / "model.safetensors").read_text(), config["r"]) == ("base weights", 4)
    assert (vectors.name, vectors.read_text()) == ("glove.txt", files["glove.txt"])
    assert {path.name for path in corpus.iterdir()} == {MANIFEST, *INDEX_FILES}
    assert not (model / "checkpoints").exists()
    assert "sbert_model" not in seen


def test_stopping_the_driver_loses_and_doubles_no_row(cluster, tmp_path):
    """benchmarks/faults.py does this two hundred times, to every stage, and to actors too."""
    folder = kill_runs.prepare(tmp_path, "generate", shards=20)
    rows, kills = kill_runs.disturbed_run(folder, "generate", ["driver", "sigterm"], 1, cluster)
    assert kills == {"driver": 1, "sigterm": 1}
    log = (folder / "driver.log").read_text()
    assert log.count("Interrupted. What was finished is stored") == 1
    assert "SIGTERM" not in log  # as Ray's stack dump begins
    tasks = [Task(Entry(word), kill_runs.SENTENCES) for word in toy_words(40)]
    shards = [tasks[start : start + kill_runs.SHARD_SIZE] for start in range(0, 40, kill_runs.SHARD_SIZE)]
    expected = [kept.sentence for shard in shards for outcome in expected_outcomes(shard) for kept in outcome.sentences]
    assert sorted(rows["sentence"]) == sorted(expected)
