"""Rewrite constraints.txt from the installed versions of what pyproject.toml needs: make pins"""

import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
# A GPU build of torch pins these itself, and other builds have none.
TORCH_OWN = ("nvidia-", "cuda-", "triton")
ON_MACOS = {"faiss-cpu": "1.15.1"}  # later ones need macOS 15


def pin_lines(name: str, version: str) -> list[str]:
    if name not in ON_MACOS:
        return [f"{name}=={version}"]
    return [f'{name}=={version}; sys_platform != "darwin"', f'{name}=={ON_MACOS[name]}; sys_platform == "darwin"']


def main() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    waiting = [Requirement(text) for text in ("uv", *project["dependencies"], *project["optional-dependencies"]["dev"])]
    if lacking := [need.name for need in waiting if need.marker and not need.marker.evaluate()]:
        sys.exit(f"This Python does not get {', '.join(lacking)}, whose pin would be lost. Use the oldest Python.")
    pins, seen = {}, set()
    while waiting:
        requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        for extra in ("", *requirement.extras):
            if (name, extra) not in seen and not name.startswith(TORCH_OWN):
                seen.add((name, extra))
                installed = distribution(name)
                pins[name] = installed.version.partition("+")[0]  # so that any build of torch fits
                needs = map(Requirement, installed.requires or ())
                waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
    lines = [
        "# The versions that `make` installs. `make pins` writes this file.",
        *(line for pin in sorted(pins.items()) for line in pin_lines(*pin)),
    ]
    (ROOT / "constraints.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
