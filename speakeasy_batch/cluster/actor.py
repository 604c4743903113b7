"""The Ray actor: one worker, with its models loaded once."""

from collections.abc import Mapping
from typing import Any

import ray

from speakeasy_batch.activity import doing, end_shard
from speakeasy_batch.cluster.bulletins import Poster
from speakeasy_batch.cluster.machine import MAX_THREADS, sleeping_threads
from speakeasy_batch.cluster.shipping import Shipment, unpack
from speakeasy_batch.cluster.stage import Loader, Question, Turns

Turn = tuple[list[Any] | Question, float]  # and the seconds that a finished shard took


class WorkerActor:
    def load(self, loader: Loader, shipment: Shipment, threads: int, key: str) -> tuple[str, str | None]:
        """Load the models. Returns the node's id, and why its GPU is left idle, if it is.

        A constructor's exception would lose its type.
        """
        # Ray hides every GPU but the assigned one. From an actor that asked for none it hides nothing.
        device = "cuda:0" if ray.get_gpu_ids() else "cpu"
        node = str(ray.get_runtime_context().get_node_id())
        self._poster = Poster(key)
        with sleeping_threads(), doing("starting"):
            paths = unpack(shipment)
            if fault := loader.gpu_fault(paths) if device != "cpu" else None:
                device, threads = "cpu", _cores_beside_its_gpu(node)
            self._turns = Turns(loader.load(paths, device, threads))
        return node, fault

    def run(self, shard: list[Any], tuning: Mapping[str, Any]) -> Turn:
        """The tuning comes with every shard, so an actor that replaces another needs no catching up."""
        end_shard()  # one that failed is still open
        self._poster.shard_number += 1
        return self._turns.run(shard, tuning), self._turns.seconds

    def resume(self, answer: Any) -> Turn:
        return self._turns.resume(answer), self._turns.seconds


def _cores_beside_its_gpu(node: str) -> int:
    """The actor reserved one core. But only actors with a GPU share its node, so it may use its part of them all."""
    offered = next(one["Resources"] for one in ray.nodes() if one["NodeID"] == node)
    share = ray.get_runtime_context().get_assigned_resources()["GPU"] / offered["GPU"]
    return max(1, min(MAX_THREADS, int(offered["CPU"] * share)))
