import pytest

from speakeasy_batch.cluster import machine
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.sizing import Demand, Node, actors_wanted, choose_demand
from speakeasy_batch.errors import InputError

GIB = 2**30
LAPTOP = Node("laptop", cpus=8, memory=10 * GIB)
BARE_HEAD = Node("head", cpus=0, memory=10 * GIB)
GPU_NODE = Node("gpu", cpus=16, gpus=2, memory=50 * GIB)


def choose(nodes, *, memory=GIB, shards=1000, embedded=False, **options):
    return choose_demand(nodes, ClusterOptions(**options), memory=memory, shards=shards, embedded=embedded)


@pytest.mark.parametrize(
    ("case", "threads", "room"),
    [
        ({}, 1, 8),
        ({"memory": 3 * GIB}, 2, 3),
        ({"shards": 2}, 4, 2),
        ({"workers": 1}, 1, 8),
        ({"workers": 20}, 1, 8),
        ({"memory": 20 * GIB}, 8, 1),
    ],
)
def test_cores_are_divided_among_the_actors_that_fit(case, threads, room):
    demand = choose([LAPTOP], embedded=True, **case)
    assert (demand.cpus, demand.gpus, demand.room([LAPTOP])) == (threads, 0, room)


def test_threads_follow_neither_free_memory_nor_the_number_of_nodes():
    busy, idle = (Node("a", cpus=8, memory=free * GIB, installed_memory=16 * GIB) for free in (4, 15))
    assert [choose([node], memory=3 * GIB, embedded=True).cpus for node in (busy, idle)] == [2, 2]
    assert choose([LAPTOP], shards=4).cpus == choose([BARE_HEAD, LAPTOP, LAPTOP], shards=4).cpus == 2


@pytest.mark.parametrize(("share", "room"), [(None, 2), (0.5, 4), (0.4, 4), (0.2, 10), (0.01, 16), (0, 24)])
def test_gpus_are_used_where_there_are_some(share, room):
    nodes = [LAPTOP, GPU_NODE]
    assert choose(nodes, gpus_per_worker=share).room(nodes) == room


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"gpus_per_worker": 1, "embedded": True}, "This machine has no room.*1 GPU"),
        ({"gpus_per_worker": 1}, "The cluster has no room.*1 GPU"),
        ({"memory": 20 * GIB}, "The cluster has no room.*20.0 GiB"),
    ],
)
def test_what_can_never_be_given_is_refused(case, message):
    with pytest.raises(InputError, match=message):
        choose([LAPTOP], **case)


def test_a_cluster_that_can_grow_is_asked_for_more_than_it_has():
    demand = choose([BARE_HEAD])
    assert demand == Demand(gpus=1)
    assert choose([Node("head", cpus=4, autoscaled=True)], gpus_per_worker=1) == demand
    assert actors_wanted(demand, [BARE_HEAD], ClusterOptions()) == 8
    assert actors_wanted(demand, [BARE_HEAD, GPU_NODE], ClusterOptions()) == 10
    assert actors_wanted(demand, [BARE_HEAD], ClusterOptions(workers=3)) == 3
    assert actors_wanted(demand, [LAPTOP, GPU_NODE], ClusterOptions()) == 2


@pytest.mark.parametrize(("cores", "asked", "threads"), [(8, "", 8), (8, "3", 3), (64, "", 16)])
def test_a_lone_shard_gets_the_same_threads_on_ray_as_in_this_process(monkeypatch, cores, asked, threads):
    monkeypatch.setattr(machine, "usable_cores", lambda: cores)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    node = Node("laptop", cpus=cores, memory=10 * GIB, most_threads=machine.most_threads())
    assert choose([node], shards=1, embedded=True).cpus == machine.most_threads() == threads


def test_node_types_promise_no_growth_where_no_autoscaler_runs():
    """As in a fixed KubeRay cluster."""
    head, pod = (Node("pod", cpus=cpus, autoscaled=True, in_fixed_cluster=True) for cpus in (0, 4))
    assert actors_wanted(Demand(cpus=2), [head, pod], ClusterOptions()) == 2
    with pytest.raises(InputError, match="no room"):
        choose([head, pod], gpus_per_worker=1)
    assert choose([head]) == Demand(gpus=1)  # its pods have yet to join


@pytest.mark.parametrize(
    "options",
    [{"workers": 0}, {"gpus_per_worker": 2}, {"gpus_per_worker": float("nan")}, {"shard_timeout": 0}],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options)).replace("_", "-")):
        ClusterOptions(**options)


@pytest.mark.parametrize(
    ("free", "case", "is_said"), [(7, {}, True), (10, {}, False), (7, {"shards": 1}, False), (7, {"workers": 1}, False)]
)
def test_a_line_says_when_free_memory_leaves_cores_idle(free, case, is_said, capsys):
    busy = Node("laptop", cpus=8, memory=free * GIB, installed_memory=16 * GIB)
    choose([busy], memory=5 * GIB, embedded=True, **case)
    assert ("so the job uses 4 of the 8 cores" in capsys.readouterr().err) == is_said
