"""Check that the pins resolve to wheels on other platforms, without installing any: make platforms

It prints a row for each platform and Python, and fails if one differs from what docs/install.md promises.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
PYTHONS = ("3.11", "3.14")
OLDEST_MACOS = "14.0"
PLATFORMS = (
    "x86_64-manylinux_2_35",  # the dev extra's anki needs this glibc; all else needs 2.28
    "aarch64-manylinux_2_35",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
    "x86_64-pc-windows-msvc",
)
# A platform and a Python, with the extras that lack a wheel there. "base" is the package itself, and so all of them.
KNOWN_GAPS = {("x86_64-apple-darwin", python): ["base"] for python in PYTHONS}  # neither torch nor Ray builds for it


def why_not(platform: str, python: str, extras: list[str]) -> str | None:
    """uv's reason, or None if every package has a wheel."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "pyproject.toml", "--only-binary", ":all:"]
    command += ["--constraint", "constraints.txt", "--python-platform", platform, "--python-version", python]
    command += [f"--extra={extra}" for extra in extras]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode and "No solution found" not in done.stderr:  # such as no network
        sys.exit(done.stderr)
    return " ".join(done.stderr.split()) if done.returncode else None


def gaps(platform: str, python: str, extras: list[str]) -> dict[str, str]:
    if not why_not(platform, python, extras):
        return {}
    if reason := why_not(platform, python, []):
        return {"base": reason}
    return {extra: reason for extra in extras if (reason := why_not(platform, python, [extra]))}


def main() -> None:
    extras = list(tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"])
    surprises = 0
    for platform in PLATFORMS:
        for python in PYTHONS:
            found = gaps(platform, python, extras)
            print(f"{platform:24}{python:6}{'lacks ' + ', '.join(found) if found else 'resolves, with every extra'}")
            if list(found) != KNOWN_GAPS.get((platform, python), []):
                surprises += 1
                print(*(f"    {part}: {reason}" for part, reason in found.items()), "    That is new.", sep="\n")
    if surprises:
        sys.exit("Mend the pins, or change KNOWN_GAPS and docs/install.md.")


if __name__ == "__main__":
    main()
