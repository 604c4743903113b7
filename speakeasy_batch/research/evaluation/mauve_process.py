"""Runs mauve-text in a process with no torch. Its faiss and torch each bring an OpenMP, and macOS can crash on two."""

import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def mauve_process() -> Iterator[Callable[[Any, Any, int], float]]:
    """Yield a function from two arrays of features and a seed to their score."""
    from speakeasy_batch.errors import SpeakeasyError  # not at the top, since the child may not find the package

    # faiss warns at every clustering of MAUVE's own size, from C and with no switch, so only a failure shows the log.
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log
        )
        questions, answers = child.stdin, child.stdout
        assert questions and answers

        def score(reference: Any, compared: Any, seed: int) -> float:
            with suppress(OSError):  # it has ended, and the log says why
                pickle.dump((reference, compared, seed), questions)
                questions.flush()
            if answer := answers.readline():
                return float(answer)
            status = child.wait()
            log.seek(0)
            last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise SpeakeasyError(f"mauve-text ended with status {status}. {last_line}")

        try:
            yield score
        finally:
            child.kill()
            child.wait()
            answers.close()
            with suppress(OSError):
                questions.close()


class _NoTorch:
    """mauve imports these two where it can, but needs them only for texts."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name in ("torch", "transformers"):
            raise ModuleNotFoundError(name)


def _serve() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    sys.meta_path.insert(0, _NoTorch())
    import mauve

    with suppress(EOFError):
        while True:
            reference, compared, seed = pickle.load(sys.stdin.buffer)
            result = mauve.compute_mauve(p_features=reference, q_features=compared, seed=seed)
            print(float(result.mauve), file=answers, flush=True)


if __name__ == "__main__":
    _serve()
