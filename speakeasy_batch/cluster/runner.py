"""Runs a stage: on a pool of Ray actors, or in this process."""

import gc
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import psutil

from speakeasy_batch.activity import doing, report
from speakeasy_batch.cluster.backlog import Backlog, Shard
from speakeasy_batch.cluster.local import LocalWorker
from speakeasy_batch.cluster.machine import most_threads, sleeping_threads
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.sizing import choose_demand, memory_to_be_had, workers_a_gpu
from speakeasy_batch.cluster.stage import Loader, Stage
from speakeasy_batch.errors import InputError
from speakeasy_batch.progress import Outlook, narrating, progress, say
from speakeasy_batch.storage.locations import in_submitted_job

if TYPE_CHECKING:
    from speakeasy_batch.cluster.pool import Pool


class Runner:
    """Workers start when there is work. Within the block, they stay for the next stage with the same loader."""

    def __init__(self, cluster: ClusterOptions | None, *, on_cpu: bool = False) -> None:
        """With no `cluster`, every stage runs in this process, and `on_cpu` keeps it off the GPU."""
        self._cluster, self._on_cpu = cluster, on_cpu
        self._loaded: tuple[Loader, Pool | LocalWorker] | None = None
        self._block, self._stack = ExitStack(), ExitStack()

    def __enter__(self) -> "Runner":
        self._block.enter_context(sleeping_threads())  # from here, since a job's checks may import torch
        return self

    def __exit__(self, *_: object) -> None:
        with self._block:
            self._stop()

    @property
    def local_device(self) -> str | None:
        """What workers on this machine will run on: "cpu", or "any" if they may take its GPU. None on a cluster."""
        cluster = self._cluster
        if cluster is None:
            return "cpu" if self._on_cpu else "any"
        if _is_connected() or (cluster.address != "local" and (cluster.address or in_submitted_job())):
            return None
        return "cpu" if cluster.gpus_per_worker == 0 else "any"

    @property
    def seconds_worked(self) -> float:
        """By all the last stage's workers, on its finished shards. Loading is left out."""
        forecast = self._loaded and self._loaded[1].forecast
        return forecast.seconds_worked if forecast else 0.0

    def run(self, stage: Stage[Any, Any]) -> None:
        """Plan what is missing, and store each shard as it finishes."""
        shards = stage.plan()
        try:
            if shards:
                shown = progress(stage.label, sum(map(len, shards)), stage.unit, self._outlook)
                with shown as advance, closing(self.results(stage, shards)) as done:
                    for shard, results in done:
                        stage.store(shard, results)
                        advance(len(shard))
        finally:
            stage.flush()

    def results(
        self, stage: Stage[Any, Any], shards: Sequence[Shard]
    ) -> Generator[tuple[Shard, list[Any]], None, None]:
        """Each shard once, as it finishes, with a result or a Failure for each of its tasks."""
        workers = self.start(stage, len(shards))
        try:
            yield from workers.run(Backlog(shards, stage.describe, stage.unit), stage)
        except BaseException:
            self._stop()  # the actors are still busy with shards that nobody will take
            raise

    def start(self, stage: Stage[Any, Any], shards: int) -> "Pool | LocalWorker":
        """The workers for so many shards of a stage. A pool's actors load when they are given work."""
        if self._loaded is None or self._loaded[0] != stage.loader:
            if self._loaded:
                self._stop()
                gc.collect()  # so that this process never holds two stages' models
            with narrating(), doing("starting"):
                self._loaded = stage.loader, self._new_workers(stage, shards)
        return self._loaded[1]

    def _new_workers(self, stage: Stage[Any, Any], shards: int) -> "Pool | LocalWorker":
        whole = max(stage.whole_shards, shards)
        is_asked_for = self._cluster != ClusterOptions() or in_submitted_job()
        # A pool would give a job's only shard to one actor with these same threads, and so get the same results.
        is_small = shards <= stage.shards_without_ray or (whole == 1 and not _is_connected())
        if self._cluster is not None and (is_asked_for or not is_small):
            if self.local_device:
                stage.loader.fetch_models()
            return self._stack.enter_context(_open_pool(stage.loader, self._cluster, whole))
        if self._cluster is not None and shards > stage.shards_without_ray:
            memory_to_be_had(stage.loader.memory(), psutil.virtual_memory().available)
        self._stack.enter_context(stage.loader.in_this_process())
        return LocalWorker(stage.loader, most_threads(), "cpu" if self._on_cpu else None)

    def _outlook(self) -> Outlook:
        loaded = self._loaded
        return loaded[1].outlook() if loaded else Outlook([report()])

    def _stop(self) -> None:
        self._loaded = None
        self._stack.close()


def _is_connected() -> bool:
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


def run_stage(stage: Stage[Any, Any], cluster: ClusterOptions | None, *, on_cpu: bool = False) -> None:
    with Runner(cluster, on_cpu=on_cpu) as runner:
        runner.run(stage)


@contextmanager
def _open_pool(loader: Loader, cluster: ClusterOptions, shards: int) -> Iterator["Pool"]:
    """A pool whose actors are sized for so many shards. Leaving it stops them, and Ray if it was started here."""
    # Ray takes a second to import, and a finished or a small job does not need it.
    from speakeasy_batch.cluster.connection import connect, has_no_autoscaler, live_nodes
    from speakeasy_batch.cluster.pool import Pool
    from speakeasy_batch.cluster.shipping import ship

    if not loader.uses_gpu and cluster.gpus_per_worker is None:
        cluster = replace(cluster, gpus_per_worker=0)
    with connect(cluster.address) as embedded:
        nodes = live_nodes(embedded=embedded, is_fixed=has_no_autoscaler())
        if embedded and cluster.gpus_per_worker != 0 and nodes[0].gpus:
            cluster = _suited_to_the_gpu(cluster, loader, min(cluster.workers or shards, shards, nodes[0].cpus))
        demand = choose_demand(nodes, cluster, memory=loader.memory(), shards=shards, embedded=embedded)
        with closing(Pool(demand, cluster, loader, ship(loader.inputs(), same_machine=embedded))) as pool:
            yield pool


def _suited_to_the_gpu(cluster: ClusterOptions, loader: Loader, most_workers: int) -> ClusterOptions:
    """Ray counts GPUs that this build of torch may be unable to drive, or that are too small."""
    paths = loader.local_paths()
    if fault := loader.gpu_fault(paths):
        if cluster.gpus_per_worker:
            raise InputError(f"{fault}. Leave out --gpus-per-worker to use the CPU.")
        say(f"{fault}, so the work runs on the CPU.")
        return replace(cluster, gpus_per_worker=0)
    sharing = min(workers_a_gpu(cluster.gpus_per_worker or 1), most_workers)
    fitting = next((count for count in range(sharing, 1, -1) if not loader.gpu_fault(paths, count)), 1)
    if fitting == sharing:
        return cluster
    say(f"The GPU has memory for only {fitting} of the {sharing} workers that were to share it.")
    return replace(cluster, gpus_per_worker=1 / fitting)
