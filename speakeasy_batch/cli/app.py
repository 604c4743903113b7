"""The `speakeasy` program: its commands, and how errors become exit codes."""

import atexit
import functools
import gc
import importlib
import io
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout
from typing import Any, TextIO

import typer

from speakeasy_batch.cluster.machine import sleeping_threads
from speakeasy_batch.errors import InputError, SpeakeasyError, require_text
from speakeasy_batch.progress import as_text, say

# Each is a module of this package with a function of the same name.
COMMANDS = (
    "generate",
    "add",
    "words",
    "corpus",
    "finetune",
    "score",
    "rescore",
    "report",
    "review",
    "export",
    "distractors",
    "translate",
    "speak",
    "download",
    "predictor",
    "evaluate",
    "sweep",
    "questionnaire",
    "tally",
)


class _TextOnly:
    """A stream that passes on no escape code, whichever list, sheet or bank it came from."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(as_text(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self._stream.writelines(map(as_text, lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _printing_text(command: Callable[..., None]) -> Callable[..., None]:
    """Around the command alone, since --help has colours."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        with redirect_stdout(_TextOnly(sys.stdout)):
            command(**options)

    return run


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Build banks of example sentences for English learners.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name in COMMANDS:
        app.command(name)(_printing_text(getattr(importlib.import_module(f"speakeasy_batch.cli.{name}"), name)))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: 0 when the job ran, 2 for bad usage or input, 1 otherwise."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a locale's encoding may not hold a list's words
    atexit.register(gc.freeze)  # or Python spends a second collecting torch's objects as it ends
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop is as Ctrl-C
    try:
        for place, argument in enumerate(sys.argv[1:] if arguments is None else arguments, 1):
            require_text(argument, f"Argument {place}")
        with sleeping_threads():  # before the commands import numpy
            build_app()(args=arguments, prog_name="speakeasy")
    except (SpeakeasyError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        signal.signal(signal.SIGTERM, before)
