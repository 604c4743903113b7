"""Keeps as many actors as the cluster has room for, feeds them, and replaces those that die or stick."""

import secrets
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

import ray
from ray.exceptions import ActorUnavailableError, OutOfMemoryError, RayError, RayTaskError

from speakeasy_batch.activity import Activity, Report, doing
from speakeasy_batch.cluster import bulletins
from speakeasy_batch.cluster.actor import WorkerActor
from speakeasy_batch.cluster.backlog import Backlog, Fault, Piece, Shard, one_line
from speakeasy_batch.cluster.connection import has_no_autoscaler, live_nodes
from speakeasy_batch.cluster.forecast import Forecast
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.shipping import Shipment
from speakeasy_batch.cluster.sizing import Demand, Node, actors_wanted
from speakeasy_batch.cluster.stage import Loader, Question, Stage
from speakeasy_batch.errors import InputError, SpeakeasyError
from speakeasy_batch.progress import Outlook, say

POLL_SECONDS = 1.0
ANSWER_POLL_SECONDS = 0.05  # while a worker waits for the driver's answer
READING_SHARE = 0.05  # of the driver's time, at most, goes to the actors' reports
MAX_FAILED_STARTS = 3  # in a row


@dataclass(eq=False)
class _Actor:
    handle: Any
    call: Any  # the object reference of its load or its run; None while idle or waiting for an answer
    key: str  # of its reports
    node: str | None = None  # None until its models are loaded
    piece: Piece | None = None
    deadline: float = 0.0
    answer: Future[Any] | None = None
    shard_number: int = 0
    fed_at: float = 0.0
    report: Report | None = None


class Pool:
    def __init__(self, demand: Demand, options: ClusterOptions, loader: Loader, shipment: Shipment) -> None:
        self._demand = demand
        self._options = options
        self._load_arguments = (loader, shipment, demand.cpus)
        self._actor_class = ray.remote(num_cpus=demand.cpus, num_gpus=demand.gpus, memory=demand.memory or None)(
            WorkerActor
        )
        self._actors: list[_Actor] = []
        self._nodes: list[Node] = []
        self._is_fixed = has_no_autoscaler()
        self._tuning: Mapping[str, Any] = {}
        self._has_worked = False
        self._failed_starts = 0
        self._start_failure = ""
        self._gpu_faults: set[str] = set()
        self._nodes_seen_at = self._ready_seen_at = self._reports_due = time.monotonic()
        self._prefix = f"{secrets.token_hex(8)}/"
        self._asking = Activity("")
        self.forecast: Forecast | None = None

    def run(self, backlog: Backlog, stage: Stage[Any, Any]) -> Iterator[tuple[Shard, list[Any]]]:
        """A stage with a `tuning` is one point of a sweep, and idle actors stay for the next."""
        self._tuning, self._ready_seen_at = stage.tuning, time.monotonic()
        self._look_at_nodes()
        if not self._actors:
            self._announce(len(backlog))
        self.forecast = Forecast(backlog, stage.cost)
        with doing("waiting for the server", "replies") as self._asking:
            while backlog or any(actor.piece for actor in self._actors):
                self._resize(backlog)
                self._collect(backlog, stage)
                if not stage.wants_more():
                    backlog.drop_waiting()
                self._feed(backlog)  # first, so that the actors work while the caller writes
                self._read_reports()
                while backlog.finished:
                    yield backlog.finished.popleft()

    def outlook(self) -> Outlook:
        """For another thread, so it calls no Ray."""
        actors, now = list(self._actors), time.monotonic()
        running = [(piece, one.report or Report(seconds=now - one.fed_at)) for one in actors if (piece := one.piece)]
        free = [one.report or Report() for one in actors if not one.piece and (one.node or one.report)]
        if not (self.forecast and (running or free)):
            has_room = self._demand.room(self._nodes)
            return Outlook([Report("starting the workers" if has_room else f"waiting for a node with {self._demand}")])
        outlook = self.forecast.outlook(running, free)
        if not any(one.answer for one in actors):
            return outlook
        busy = [one.report for one in actors if one.report and not one.answer]
        return replace(outlook, reports=[Report(self._asking.what, self._asking.count, self._asking.unit), *busy])

    def close(self) -> None:
        for actor in list(self._actors):
            self._stop(actor)
        if ray.is_initialized():
            bulletins.clear(self._prefix)

    def _read_reports(self) -> None:
        if (began := time.monotonic()) >= self._reports_due:
            for actor in self._actors:
                actor.report = bulletins.read(actor.key, actor.shard_number)
            self._reports_due = began + max(bulletins.POST_SECONDS / 2, (time.monotonic() - began) / READING_SHARE)

    def _announce(self, shards: int) -> None:
        if count := min(self._demand.room(self._nodes), self._options.workers or shards, shards):
            say(f"Starting {count} worker{'s, each' if count > 1 else ''} with {self._demand}.")
        else:
            say(f"Waiting up to {self._options.start_timeout:,.0f} seconds for a node with {self._demand}.")

    def _look_at_nodes(self) -> None:
        nodes = live_nodes(is_fixed=self._is_fixed)
        if {node.id for node in nodes} != {node.id for node in self._nodes}:
            self._failed_starts = 0
            if self._nodes:
                say(f"The cluster now has room for {self._demand.room(nodes)} workers.")
        self._nodes, self._nodes_seen_at = nodes, time.monotonic()

    def _resize(self, backlog: Backlog) -> None:
        if time.monotonic() - self._nodes_seen_at >= POLL_SECONDS:
            self._look_at_nodes()
        work = len(backlog) + sum(actor.piece is not None for actor in self._actors)
        wanted = min(actors_wanted(self._demand, self._nodes, self._options), work)
        while len(self._actors) < wanted and self._failed_starts < MAX_FAILED_STARTS:
            handle, key = self._actor_class.remote(), self._prefix + secrets.token_hex(8)
            self._actors.append(_Actor(handle, handle.load.remote(*self._load_arguments, key), key))
        if len(self._actors) > work and not self._tuning:  # so that an autoscaler can let their nodes go
            free = [actor for actor in reversed(self._actors) if not actor.piece]
            for actor in sorted(free, key=lambda actor: bool(actor.node))[: len(self._actors) - work]:
                self._stop(actor)

    def _feed(self, backlog: Backlog) -> None:
        for actor in self._actors:
            if actor.answer and actor.answer.done():
                actor.call, actor.answer = actor.handle.resume.remote(actor.answer.result()), None
            elif backlog and actor.call is None and not actor.piece:
                actor.shard_number, actor.fed_at, actor.report = actor.shard_number + 1, time.monotonic(), None
                actor.piece = backlog.take()
                actor.call = actor.handle.run.remote(actor.piece.tasks, self._tuning)
            else:
                continue
            actor.deadline = time.monotonic() + self._options.shard_timeout

    def _collect(self, backlog: Backlog, stage: Stage[Any, Any]) -> None:
        """Wait a moment for answers, and deal with all that came or are overdue."""
        calls = {actor.call: actor for actor in self._actors if actor.call is not None}
        moment = ANSWER_POLL_SECONDS if any(actor.answer for actor in self._actors) else POLL_SECONDS
        if not calls:
            time.sleep(moment)
        elif ray.wait(list(calls), timeout=moment)[0]:
            for call in ray.wait(list(calls), num_returns=len(calls), timeout=0)[0]:
                if piece := calls[call].piece:
                    self._finish_run(calls[call], piece, backlog, stage)
                else:
                    self._finish_load(calls[call])
        for actor in list(self._actors):
            if actor.piece and not actor.answer and time.monotonic() > actor.deadline:
                reason = f"no answer in {self._options.shard_timeout:g} seconds (--shard-timeout)"
                self._replace(actor, reason)
                backlog.fail(actor.piece, Fault.FAILED, reason)
        self._require_a_ready_actor()

    def _finish_load(self, actor: _Actor) -> None:
        try:
            (actor.node, gpu_fault), actor.call = ray.get(actor.call), None
        except RayError as error:
            self._raise_bad_input(error)
            self._stop(actor)
            self._failed_starts += 1
            self._start_failure = _describe(error)
            say(f"A worker failed to start: {self._start_failure}")
        else:
            self._failed_starts = 0
            if gpu_fault and gpu_fault not in self._gpu_faults:
                self._gpu_faults.add(gpu_fault)
                say(f"{gpu_fault}, so workers with such a GPU run on their node's CPU.")
            ready = sum(actor.node is not None for actor in self._actors)
            if len(self._nodes) > 1 or ready > 1:
                say(f"{ready} workers are ready." if ready > 1 else "A worker is ready.")

    def _finish_run(self, actor: _Actor, piece: Piece, backlog: Backlog, stage: Stage[Any, Any]) -> None:
        self._ready_seen_at = time.monotonic()
        call, actor.call, actor.piece = actor.call, None, None
        try:
            turn, seconds = ray.get(call)
            if isinstance(turn, Question):
                actor.piece, actor.answer = piece, stage.answer(turn.body)
            else:
                backlog.succeed(piece, turn)
                actor.report = None
                if self.forecast:
                    self.forecast.finished(piece, seconds)
                self._has_worked = True
        except RayTaskError as error:
            self._raise_bad_input(error)  # the scorers load with the first shard
            if self._demand.gpus:  # after a CUDA error, every later call in that process fails too
                self._replace(actor, _describe(error))
            backlog.fail(piece, Fault.FAILED, _describe(error))
        except RayError as error:
            fault, reason = self._diagnose(actor, error)
            self._replace(actor, reason)
            backlog.fail(piece, fault, reason)

    def _raise_bad_input(self, error: Exception) -> None:
        """Once any shard has succeeded the settings are sound, and the fault is a node's or a task's."""
        if isinstance(cause := getattr(error, "cause", None), InputError) and not self._has_worked:
            raise cause from None

    def _diagnose(self, actor: _Actor, error: Exception) -> tuple[Fault, str]:
        if isinstance(error, OutOfMemoryError):
            return Fault.OUT_OF_MEMORY, "the node ran out of memory"
        self._look_at_nodes()
        # An actor is "unavailable" until Ray has made up its mind that the node is dead.
        if isinstance(error, ActorUnavailableError) or all(node.id != actor.node for node in self._nodes):
            return Fault.NODE_LOST, "the worker's node was lost"
        return Fault.FAILED, "the worker's process died"

    def _replace(self, actor: _Actor, reason: str) -> None:
        say(f"Replacing a worker: {reason}.")
        self._stop(actor)
        self._failed_starts = 0
        self._ready_seen_at = time.monotonic()

    def _stop(self, actor: _Actor) -> None:
        self._actors.remove(actor)
        if ray.is_initialized():  # at exit, Ray may be gone before a forgotten generator is closed
            ray.kill(actor.handle)

    def _require_a_ready_actor(self) -> None:
        now = time.monotonic()
        if any(actor.node for actor in self._actors):
            self._ready_seen_at = now
        elif not self._actors and self._failed_starts >= MAX_FAILED_STARTS:
            raise SpeakeasyError(f"No worker could start: {self._start_failure}")
        elif now - self._ready_seen_at > self._options.start_timeout:
            raise SpeakeasyError(
                f"No worker was ready after {self._options.start_timeout:g} seconds (--start-timeout). Each needs "
                f"{self._demand}, and the cluster has room for {self._demand.room(self._nodes)}, counting what other "
                "jobs hold. The same command goes on from here."
            )


def _describe(error: Exception) -> str:
    return one_line(error.cause if isinstance(error, RayTaskError) else error)
