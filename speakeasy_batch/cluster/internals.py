"""What we use of Ray's private parts, each with what happens in a release that lacks it."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib import import_module
from typing import Any

import psutil

from speakeasy_batch.errors import SpeakeasyError

# Ray reads these when it is imported. The first binds to loopback; the second stops `uv run` uploading the folder.
_SWITCHES = {
    "ENABLE_RAY_CLUSTER": "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "RAY_ENABLE_UV_RUN_RUNTIME_ENV",
}
_CONSTANTS = "ray._private.ray_constants"


def installed_memory() -> int:
    """Ray's count heeds a container's limit."""
    count = _find("ray._common.utils", "get_system_memory")
    return int(count() if count else psutil.virtual_memory().total)


def forget_token() -> None:
    """Without it, a process that has used one cluster may be refused by the next."""
    if loader := _find("ray._raylet", "AuthenticationTokenLoader"):
        loader.instance().reset_cache()


def no_worker_logs() -> AbstractContextManager[None]:
    """Whatever log_to_driver says, Ray prints a paragraph on standard output when a worker dies."""
    return _switched_off("ray._private.worker", "_worker_logs_enabled")


def on_loopback() -> AbstractContextManager[None]:
    """A Ray whose switches are not where we know them starts only if the user has set its variables for them."""
    missing = [variable for name, variable in _SWITCHES.items() if _find(_CONSTANTS, name) is None]
    if unset := [variable for variable in missing if os.environ.get(variable) != "0"]:
        raise SpeakeasyError(
            "This release of Ray cannot be kept to this machine from within the program. Set "
            f"{' and '.join(f'{variable}=0' for variable in unset)} before the command, or give --address."
        )
    return _switched_off(_CONSTANTS, *_SWITCHES)


def only_monitors(address: str) -> bool:
    """Whether the cluster's monitor runs on this machine with nothing to scale by.

    Ray tells this nowhere, and a node's type is no sign: KubeRay gives every pod one. An autoscaler is a monitor with a
    configuration, or under KubeRay a sidecar in the monitor's place.
    """
    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or []
        is_monitor = any("autoscaler" in word and word.endswith("monitor.py") for word in words)
        if is_monitor and f"--gcs-address={address}" in words:
            return not any(word.startswith("--autoscaling-config") for word in words)
    return False


def _find(module: str, name: str) -> Any:
    try:
        return getattr(import_module(module), name, None)
    except ImportError:
        return None


@contextmanager
def _switched_off(module: str, *names: str) -> Iterator[None]:
    before = {name: value for name in names if (value := _find(module, name)) is not None}
    place = vars(import_module(module)) if before else {}
    place.update(dict.fromkeys(before, False))
    try:
        yield
    finally:
        place.update(before)
