"""The real command, with its embedded Ray, traced in a network namespace that has an interface and no way out."""

import ipaddress
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from speakeasy_batch.settings import Settings

OWN_ADDRESS = "10.77.0.1"
NAMESPACE = [
    *("unshare", "--net", *([] if sys.platform != "linux" or os.geteuid() == 0 else ["--map-root-user"]), "sh", "-c"),
    f"ip link set lo up && ip link add near type veth peer name far && ip address add {OWN_ADDRESS}/32 dev near"
    ' && ip link set near up && ip link set far up && exec "$@"',
    "namespace",
]
STRACE = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=bind,connect,sendto,sendmsg,sendmmsg", "--signal=none"]
CALL = re.compile(r'(\w+)\(.*(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')
# strace (6.1 and 7.2) gives up if a process is killed while it receives a signal, as Ray's can be when Ray stops.
STRACE_GAVE_UP = re.compile(r"strace: ptrace\(PTRACE_LISTEN,.*Input/output error")
ATTEMPTS = 3


@pytest.fixture(autouse=True)
def _needs_a_namespace():
    if not all(map(shutil.which, ("unshare", "ip", "strace"))):
        pytest.skip("needs strace and iproute2")
    if subprocess.run([*NAMESPACE, "true"]).returncode:
        pytest.skip("needs the right to make a network namespace")


def traced(arguments, folder, environment=None):
    """Each call that named an internet address, in any process that Python started from an empty `folder / "run"`.

    A trace that strace cut short is taken again, and its calls still count.
    """
    trace, log, run = folder / "trace", folder / "log", folder / "run"
    command = [*NAMESPACE, *STRACE, f"--output={trace}", sys.executable, *arguments]
    calls = set()
    for _ in range(ATTEMPTS):
        shutil.rmtree(run, ignore_errors=True)
        run.mkdir()
        with log.open("wb") as errors:  # a pipe would wait for the processes that strace left behind
            status = subprocess.run(command, cwd=run, env=environment, stderr=errors, timeout=600).returncode
        calls |= set(CALL.findall(trace.read_text(errors="replace")))
        printed = log.read_text(errors="replace")
        if not STRACE_GAVE_UP.search(printed):
            break
    assert status == 0, printed
    return calls


def beyond_loopback(calls):
    return {call for call in calls if not ipaddress.ip_address(call[1].removeprefix("::ffff:")).is_loopback}


def test_the_trace_sees_a_listener_and_a_connection(tmp_path):
    script = f"import socket as s; own = s.create_server(('', 4000)); s.create_connection(('{OWN_ADDRESS}', 4000))"
    assert beyond_loopback(traced(["-c", script], tmp_path)) == {("bind", "0.0.0.0"), ("connect", OWN_ADDRESS)}


def fails_once(message):
    """A script that listens and fails with the message on its first run, and does nothing on later ones."""
    return (
        "import os, socket, sys\n"
        "os.mkdir('bank')\n"
        "if not os.path.exists('../ran'):\n"
        f"    os.mkdir('../ran'); socket.create_server(('', 4000)); sys.exit({message!r})"
    )


def test_a_trace_that_was_cut_short_is_taken_again_and_hides_no_call(tmp_path):
    script = fails_once("strace: ptrace(PTRACE_LISTEN,pid:7,sig:0): Input/output error")
    assert traced(["-c", script], tmp_path) == {("bind", "0.0.0.0")}


def test_a_command_that_fails_gets_no_second_try(tmp_path):
    with pytest.raises(AssertionError, match="a fault of the command"):
        traced(["-c", fails_once("a fault of the command")], tmp_path)


def test_the_embedded_default_keeps_to_loopback(tmp_path):
    from speakeasy_batch import read_bank
    from speakeasy_batch.stages.preflight import check_models

    check_models(Settings.preset("thesis"), {})  # fills the model cache
    # A user's environment: no switch that would keep Ray or the model hub quiet for us.
    environment = {name: value for name, value in os.environ.items() if not re.match(r"RAY_|\w+_OFFLINE", name)}
    environment.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    environment["HOME"] = str(tmp_path)
    arguments = ["generate", "--words", "river", "-n", "1", "--preset", "thesis", "--out", "bank"]
    arguments += ["--workers", "1"]  # or so small a job would need no Ray
    calls = traced(["-m", "speakeasy_batch", *arguments], tmp_path, environment)
    assert {name for name, _ in calls} >= {"bind", "connect"}
    assert not beyond_loopback(calls)
    assert "river" in read_bank(tmp_path / "run" / "bank").collect()["sentence"].item().lower()
