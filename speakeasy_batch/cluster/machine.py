"""This machine's cores, and how to share them with other work. No Ray here."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

MAX_THREADS = 16  # a small model's matrices cannot keep more busy

# By default a thread that waits for another spins for milliseconds, on the core that the other needs once anything else
# is running. GNU's OpenMP reads the count, which bridges the gap between two operations. The others read the policy.
_WAITING = {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "1000", "OPENBLAS_THREAD_TIMEOUT": "16"}


def usable_cores() -> int:
    """Those that the process's affinity and its container's quota leave it."""
    from joblib import cpu_count

    return int(cpu_count())


def most_threads() -> int:
    """For one worker on this machine, be it an actor or this process."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(MAX_THREADS, usable_cores(), int(asked) if asked.isdecimal() and int(asked) else MAX_THREADS)


def sleeping_threads() -> AbstractContextManager[None]:
    """The threads of a library that is first imported within the block sleep when they wait, unless the user chose."""
    is_chosen = any(name in os.environ for name in ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT", "KMP_BLOCKTIME"))
    return environment({} if is_chosen else unless_set(_WAITING))


def unless_set(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in os.environ}


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set variables for the libraries that load, and the processes that start, within the block."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
