"""Seeded runs that kill an actor or the driver at a random moment. Each must end with an undisturbed run's bank.

python -m benchmarks.faults [--runs 20]
"""

import argparse
import tempfile
import time
from pathlib import Path

import psutil

from tests.support.faulty_worker import FaultyWorker
from tests.support.kill_runs import SENTENCES, WORDS, disturbed_run, finish, start_driver
from tests.support.private_ray import private_ray

VICTIMS = ("actor", "driver", "actor", "driver", "ctrl-c")


def kill_embedded_driver(folder: Path) -> None:
    """Ray's processes must not outlive the driver that started them."""
    driver = start_driver(folder, 1, ("local", {}))
    while not FaultyWorker(folder).events("run"):
        assert driver.poll() is None, (folder / "driver.log").read_text()
        time.sleep(0.05)
    left = started = psutil.Process(driver.pid).children(recursive=True)
    driver.kill()
    driver.wait()
    deadline = time.monotonic() + 120
    while (left := list(filter(_is_alive, left))) and time.monotonic() < deadline:
        time.sleep(0.5)
    print(f"kill -9 of a driver with its own Ray: {len(left)} of {len(started)} processes left", flush=True)
    assert not left, [process.cmdline() for process in left]


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as scratch:
        kill_embedded_driver(Path(scratch, "embedded"))
        with private_ray(Path(scratch, "cache"), CPU=2) as joining:
            expected = finish(Path(scratch, "undisturbed"), 2, joining)
            assert expected["id"].n_unique() == expected.height == len(WORDS) * SENTENCES
            for seed in range(runs):
                rows, story = disturbed_run(Path(scratch, str(seed)), VICTIMS[seed % len(VICTIMS)], seed, joining)
                print(f"seed {seed}: {story}: {rows.height} rows", flush=True)
                assert rows.equals(expected)
    print(f"All {runs} banks equal the undisturbed one.")


if __name__ == "__main__":
    main()
