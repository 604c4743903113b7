"""The Ray actor: one worker, with its models loaded once."""

import ray

from speakeasy_batch.errors import SpeakeasyError
from speakeasy_batch.pipeline.cluster.shipping import Shipment
from speakeasy_batch.pipeline.cluster.workers import MakeWorker
from speakeasy_batch.pipeline.messages import Outcome, Shard


class WorkerActor:
    def load(self, shipment: Shipment, make_worker: MakeWorker, threads: int) -> str:
        """Load the models, and return the node's id. A constructor's exception would lose its type."""
        # Ray hides every GPU but the assigned one. From an actor that asked for none it hides nothing.
        device = "cuda:0" if ray.get_gpu_ids() else "cpu"
        self._worker = make_worker(shipment.unpack(), device, threads)
        return str(ray.get_runtime_context().get_node_id())

    def run(self, shard: Shard) -> list[Outcome]:
        outcomes = self._worker.run(shard)
        if [outcome.entry_id for outcome in outcomes] != [task.entry.id for task in shard]:
            raise SpeakeasyError("The worker's outcomes do not match its tasks.")
        return outcomes
