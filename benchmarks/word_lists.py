"""CPU time and memory of `speakeasy words`, start-up included: python benchmarks/word_lists.py"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def measure(label: str, *arguments: str) -> None:
    command = [sys.executable, "-m", "speakeasy_batch", *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{label:16}{seconds:6.1f} s {usage.ru_maxrss // 1024:5} MiB  exit {process.returncode}", flush=True)


def main() -> None:
    measure("--help", "--help")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "list.csv")
        for rows in (10, 100_000, 1_000_000, 1_000_001):
            with path.open("w", encoding="utf-8") as file:
                file.write("rank,word,pos,level,note\n")
                file.writelines(f"{row},word{row},noun,B1,note {row}\n" for row in range(rows))
            measure(f"{rows:,} rows", "words", str(path))


if __name__ == "__main__":
    main()
