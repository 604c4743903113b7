"""What each actor asks Ray for, and how many there should be. No Ray here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from speakeasy_batch.cluster.machine import MAX_THREADS
from speakeasy_batch.cluster.options import MAX_WORKERS, ClusterOptions
from speakeasy_batch.errors import InputError
from speakeasy_batch.progress import say

SPARE_ACTORS = 8  # left waiting, since an autoscaler adds nodes only for work that waits


@dataclass(frozen=True)
class Node:
    id: str
    cpus: int
    gpus: int = 0
    memory: int = 0  # free when Ray started
    installed_memory: int = 0  # known for an embedded Ray only
    autoscaled: bool = False  # it has a node type, as all have that an autoscaler or KubeRay started
    most_threads: int = MAX_THREADS
    in_fixed_cluster: bool = False  # known to have no autoscaler

    @property
    def usual_memory(self) -> int:
        """What actors can count on from one run to the next. A cluster's node has nothing else to do."""
        return self.installed_memory * 3 // 4 or self.memory


@dataclass(frozen=True)
class Demand:
    """One actor's share of a node."""

    cpus: int = 1
    gpus: float = 0.0
    memory: int = 0

    def room(self, nodes: Sequence[Node]) -> int:
        return sum(map(self._room_on, nodes))

    def usual_room(self, node: Node) -> int:
        """Whatever happens to be free."""
        return self._room_on(replace(node, memory=node.usual_memory))

    def _room_on(self, node: Node) -> int:
        limits = [node.cpus // self.cpus]
        if self.gpus:
            limits.append(node.gpus * workers_a_gpu(self.gpus))
        if self.memory:
            limits.append(node.memory // self.memory)
        return min(limits)

    def __str__(self) -> str:
        if self.gpus:
            return f"{self.gpus:g} GPU and 1 core"
        return f"{self.cpus} core{'s' * (self.cpus > 1)}" + (f" and {self.memory / 2**30:.1f} GiB" * bool(self.memory))


def workers_a_gpu(share: float) -> int:
    return int(1 / share + 1e-9)  # a share cannot span two GPUs


def can_grow(nodes: Sequence[Node]) -> bool:
    """Whether to expect more nodes. A head that takes no work itself is surely waiting for some."""
    if any(node.in_fixed_cluster for node in nodes):
        return not any(node.cpus for node in nodes)
    return any(node.autoscaled or not node.cpus for node in nodes)


def choose_demand(
    nodes: Sequence[Node], options: ClusterOptions, *, memory: int, shards: int, embedded: bool
) -> Demand:
    """A GPU where there are some. Otherwise cores and `memory` bytes. `shards` counts the whole run's."""
    gpus = options.gpus_per_worker
    if gpus is None:
        gpus = float(any(node.gpus for node in nodes) or not any(node.cpus for node in nodes))
    wanted = demand = Demand(gpus=gpus) if gpus else Demand(cpus=_threads(nodes, memory, shards), memory=memory)
    if embedded and not gpus:
        demand = replace(wanted, memory=memory_to_be_had(memory, nodes[0].memory))

    room = demand.room(nodes)
    place = "This machine" if embedded else "The cluster"
    if not room and (embedded or not can_grow(nodes)):
        remedy = "Leave out --gpus-per-worker to use the CPU." if options.gpus_per_worker else "Add a larger node."
        raise InputError(f"{place} has no room for a worker, which needs {demand}. {remedy}")
    if options.workers and min(options.workers, shards) > room:
        rest = "" if embedded else " The rest start if nodes join."
        say(f"{place} has room for {room} of the {options.workers} workers asked for.{rest}")
    elif embedded and not (gpus or options.workers) and room < min(wanted.usual_room(nodes[0]), shards):
        # Threads do not follow the free memory, so the cores of a worker that does not fit go to no other.
        say(
            f"Only {nodes[0].memory / 2**30:.1f} GiB of memory is free, so the job uses {room * demand.cpus} of the "
            f"{nodes[0].cpus} cores. Closing other programs before a run makes room for more workers."
        )
    return demand


def memory_to_be_had(needed: int, free: int) -> int:
    if needed > free:
        say(f"A worker needs about {needed / 2**30:.1f} GiB, and {free / 2**30:.1f} is free. Trying anyway.")
    return min(needed, free)


def _threads(nodes: Sequence[Node], memory: int, shards: int) -> int:
    """A node's cores, divided among the actors that could use it.

    The number of threads can change how a sum is rounded, and so a sentence. It must therefore not follow --workers,
    the number of nodes, or the memory that happens to be free.
    """
    shares = [node.cpus // min(shards, max(1, Demand(memory=memory).usual_room(node))) for node in nodes if node.cpus]
    return min(*(node.most_threads for node in nodes), *shares) if shares else 1


def actors_wanted(demand: Demand, nodes: Sequence[Node], options: ClusterOptions) -> int:
    """How many actors to have asked for, given enough work."""
    room = demand.room(nodes)
    if can_grow(nodes):
        return options.workers or min(room + max(room, SPARE_ACTORS), MAX_WORKERS)
    return min(room, options.workers or MAX_WORKERS)
