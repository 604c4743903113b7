"""Joining a Ray cluster, or starting a private one that stays on loopback."""

import logging
import os
import secrets
import signal
import site
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray

from speakeasy_batch.cluster import internals
from speakeasy_batch.cluster.machine import MAX_THREADS, environment, most_threads, unless_set, usable_cores
from speakeasy_batch.cluster.sizing import Node
from speakeasy_batch.errors import InputError, SpeakeasyError
from speakeasy_batch.storage import redact
from speakeasy_batch.storage.locations import in_submitted_job

CONNECT_SECONDS = 10
EMBEDDED_OBJECT_STORE_BYTES = 128 * 2**20  # only shards pass through; Ray's default sets aside 30% of the memory

# Ray would copy the workers' output to standard output, which is for results.
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextmanager
def connect(address: str | None) -> Iterator[bool]:
    """Be connected to Ray within the block. Yields whether it is embedded: started here, on this machine alone."""
    if ray.is_initialized():  # the caller's own connection, and the caller's to close
        yield False
        return
    embedded = address == "local" or not (address or in_submitted_job())
    on_termination = signal.getsignal(signal.SIGTERM)
    with internals.no_worker_logs(), _embedded() if embedded else _joined(address or "auto"):
        if callable(on_termination) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_termination)  # Ray has put in its own, which dumps the stack
        yield embedded


def has_no_autoscaler() -> bool:
    """False where the driver cannot tell, as when it is not on the head."""
    try:
        return internals.only_monitors(ray.get_runtime_context().gcs_address)
    except Exception:  # Ray Client's context has no address
        return False


def live_nodes(*, embedded: bool = False, is_fixed: bool = False) -> list[Node]:
    return [
        Node(
            id=node["NodeID"],
            cpus=int(node["Resources"].get("CPU", 0)),
            gpus=int(node["Resources"].get("GPU", 0)),
            memory=int(node["Resources"].get("memory", 0)),
            installed_memory=internals.installed_memory() if embedded else 0,
            autoscaled="ray.io/node-group" in node.get("Labels", {}),
            most_threads=most_threads() if embedded else MAX_THREADS,
            in_fixed_cluster=is_fixed,
        )
        for node in ray.nodes()
        if node["Alive"]
    ]


@contextmanager
def _joined(address: str) -> Iterator[None]:
    if address.lower().startswith(("http://", "https://")):
        raise InputError(
            f"{redact(address)} is a dashboard's address, which is for `ray job submit`. --address takes auto, "
            "HOST:6379 or ray://HOST:10001."
        )
    try:
        if address != "auto":
            _knock(address)
        ray.init(address=address, **_QUIET)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot join the Ray cluster at {redact(address)}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Ray retries a dead address for many minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if not parts.hostname or not parts.port:
        raise ValueError("the address needs a host and a port, such as 10.0.0.5:6379")
    socket.create_connection((parts.hostname, parts.port), CONNECT_SECONDS).close()


@contextmanager
def _embedded() -> Iterator[None]:
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="speakeasy-ray-"))
        # Unless this file is in its home, Ray asks cloud metadata addresses where it is, even with usage stats off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        stack.enter_context(internals.on_loopback())
        # This cluster's token must not be mixed up with that of one joined before or after.
        internals.forget_token()
        stack.callback(internals.forget_token)
        stack.callback(ray.shutdown)
        try:
            with environment(_embedded_variables(home)):
                ray.init(
                    address="local",
                    num_cpus=usable_cores(),
                    num_gpus=0 if sys.platform == "darwin" else None,  # Ray counts Apple's, which no worker uses
                    include_dashboard=False,
                    object_store_memory=EMBEDDED_OBJECT_STORE_BYTES,
                    **_QUIET,
                )
        except Exception as error:  # Ray raises plain Exception too
            raise SpeakeasyError(f"Ray could not start: {error}") from error
        yield


def _embedded_variables(home: str) -> dict[str, str]:
    return {
        "HOME": home,
        "USERPROFILE": home,
        # The model cache and the user's packages stay under the real home.
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, this keeps Ray on loopback on Linux too
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",
        # At Ray's own 15, one busy process would leave a worker a thirtieth of its core.
        **unless_set({"RAY_worker_niceness": str(os.nice(0))} if hasattr(os, "nice") else {}),
    }
