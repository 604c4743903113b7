"""What is installed, and what other platforms lack."""

import sys
import tomllib
from pathlib import Path

import pytest
from packaging.licenses import canonicalize_license_expression
from packaging.requirements import Requirement
from packaging.version import Version

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.predictor.table import train_table
from testbed.command_line import speakeasy
from tests.test_imports import imports_in

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
NEEDS = {need.name: need for need in map(Requirement, PROJECT["dependencies"])}


def pins(platform):
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()[1:]
    held = [pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate({"sys_platform": platform})]
    assert len({pin.name for pin in held}) == len(held)
    return {pin.name: Version(next(iter(pin.specifier)).version) for pin in held}


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_each_dependency_has_one_pin_that_it_allows(platform):
    pinned = pins(platform)
    assert [name for name, need in NEEDS.items() if pinned[name] not in need.specifier] == []


@pytest.mark.parametrize("name", ["torch", "ray"])
def test_libraries_whose_private_calls_are_used_keep_to_the_pinned_minor_release(name):
    pin = pins("linux")[name]
    assert f"{pin.major}.{pin.minor + 1}" not in NEEDS[name].specifier


def test_gensim_is_installed_wherever_it_has_a_wheel():
    wanted = [NEEDS["gensim"].marker.evaluate({"python_version": python}) for python in ("3.11", "3.13", "3.14")]
    assert wanted == [True, True, False]


def test_what_needs_gensim_says_so(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    (tmp_path / "glove.txt").write_text("cat 1 0\ndog 0 1\n")
    options = "--preset", "thesis", "--vectors", tmp_path / "glove.txt", "--out", tmp_path / "bank"
    status, _, err = speakeasy("generate", "--words", "cat", *options)
    assert (status, "needs gensim" in err, (tmp_path / "bank").exists()) == (2, True, False)
    with pytest.raises(InputError, match="needs gensim"):
        train_table([["cat"]], seed=0)


def test_the_licences_of_shipped_data_are_named_and_their_texts_travel():
    assert "CC-BY-SA-4.0" in canonicalize_license_expression(PROJECT["license"]).split(" AND ")
    listed = {path for pattern in PROJECT["license-files"] for path in ROOT.glob(pattern)}
    assert listed == {ROOT / "LICENSE", ROOT / "NOTICE", *(ROOT / "speakeasy_batch").rglob("*LICENSE*")}


def test_no_module_that_windows_lacks_is_imported():
    names = {name.split(".")[0] for _, name in imports_in(ROOT / "speakeasy_batch")}
    assert "signal" in names
    assert not names & {"fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"}
