"""Whether a command's log keeps moving, and whether its times left come true. It runs the real command.

python -m benchmarks.progress generate WORDLIST --out BANK
"""

import re
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import pairwise

Line = tuple[float, str]  # with its seconds from the start

LEFT = re.compile(r"(\d+):(\d\d):(\d\d) left")
CLOCKS = re.compile(r", \d+:\d\d:\d\d left|, [\d.,e-]+ a second|, \d+% done| Nothing has moved.*")
LAST = re.compile(r"a second, in \d+:\d\d:\d\d\.$")


def longest_stand(lines: Sequence[Line], end: float) -> float:
    """The longest time with no line whose words or counts differ from the one before."""
    counts = [(0.0, ""), *((at, CLOCKS.sub("", text)) for at, text in lines)]
    moves = [at for (_, before), (at, text) in pairwise(counts) if text != before]
    return max(later - earlier for earlier, later in pairwise([0.0, *moves, end]))


def times_left(lines: Sequence[Line], end: float) -> list[tuple[float, float, float]]:
    """When each was stated, what was stated, and how long it really was to that work's last line."""
    found = []
    for at, text in lines:
        if stated := LEFT.search(text):
            finished = next((later for later, other in lines if later >= at and LAST.search(other)), end)
            hours, minutes, seconds = map(int, stated.groups())
            found.append((at, 3600.0 * hours + 60 * minutes + seconds, finished - at))
    return found


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    began, lines = time.monotonic(), []
    command = [sys.executable, "-m", "speakeasy_batch", *sys.argv[1:]]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for text in process.stderr or ():
            lines.append((time.monotonic() - began, text.rstrip()))
            print(f"{lines[-1][0]:7.1f}  {lines[-1][1]}", flush=True)
    end = time.monotonic() - began

    print(f"\n{end:.0f} s in all. The longest time with no line that moved on: {longest_stand(lines, end):.1f} s.")
    if stated := times_left(lines, end):
        print(f"{'At':>7}{'Stated':>8}{'Real':>8}{'Error':>8}")
        for at, said, real in stated:
            print(f"{at:7.0f}{said:8.0f}{real:8.0f}{said / real - 1:+8.0%}")
        right = sum(abs(said - real) <= real / 3 for _, said, real in stated)
        print(f"{right} of {len(stated)} times left were right within a third.")
    raise SystemExit(process.returncode)


if __name__ == "__main__":
    main()
