"""Rewrite constraints.txt from the installed versions of what pyproject.toml needs: make pins"""

import tomllib
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
# A GPU build of torch pins these itself, and other builds have none.
TORCH_OWN = ("nvidia-", "cuda-", "triton")


def main() -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    waiting = [Requirement(text) for text in ("uv", *project["dependencies"], *project["optional-dependencies"]["dev"])]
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
        *map("==".join, sorted(pins.items())),
    ]
    (ROOT / "constraints.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
