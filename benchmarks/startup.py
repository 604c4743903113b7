"""How long one sentence takes beside the imports, and beside one busy process. Run it on an idle machine.

python -m benchmarks.startup [--repeats 3] [--without-vnni] [generate's options, such as --preset thesis or --workers 1]

The models must be downloaded already. The first run starts from an empty cache of our own.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from huggingface_hub.constants import HF_HOME

from benchmarks.decode import WITHOUT_VNNI
from speakeasy_batch.cluster.machine import usable_cores

# A user has set none of these, and they would hide what the program itself does about threads.
THREAD_VARIABLES = re.compile(r"G?OMP_|KMP_|MKL_NUM|OPENBLAS_|RAY_worker_niceness")


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()


def seconds_of(arguments: list[str], environment: dict[str, str]) -> float:
    began = time.monotonic()
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.monotonic() - began


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--without-vnni", action="store_true")
    options, passed_on = parser.parse_known_args()

    with tempfile.TemporaryDirectory() as folder:
        environment = {name: value for name, value in os.environ.items() if not THREAD_VARIABLES.match(name)}
        environment |= {"XDG_CACHE_HOME": folder, "HF_HOME": HF_HOME} | (WITHOUT_VNNI if options.without_vnni else {})

        def generate() -> float:
            job = ["generate", "--words", "river", "-n", "1", "--out", f"{tempfile.mkdtemp(dir=folder)}/bank"]
            return seconds_of(["-m", "speakeasy_batch", *job, *passed_on], environment)

        first, runs = generate(), []
        for _ in range(options.repeats):
            imports, alone = seconds_of(["-c", "import torch, transformers, ray"], environment), generate()
            with busy_process():
                runs.append((imports, alone, generate()))
    imports, alone, beside = map(median, zip(*runs, strict=True))

    print(f"{cpu_name()}, {usable_cores()} cores. All but the first `generate` are medians of {options.repeats}.")
    print(f"Importing torch, transformers and Ray  {imports:7.1f} s")
    print(f"The first `generate` of one word       {first:7.1f} s")
    print(f"The second                             {alone:7.1f} s, {alone / imports:.1f} times the imports")
    print(f"The second, beside one busy process    {beside:7.1f} s, {beside / alone:.1f} times its time alone")


if __name__ == "__main__":
    main()
