"""The direction of imports, as docs/architecture.md gives it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A part imports only from lower lines.
LAYERS = """
    evaluation pipeline
    cli
    research
    reviewing training
    export
    stages
    cluster
    translation
    writers
    distractors speech
    quality
    settings
    decoding
    models
    bank
    corpus
    words
    tables
    storage
    progress
    activity plurals
    assets
    errors
""".strip().splitlines()
DEPTH = {part: depth for depth, line in enumerate(LAYERS) for part in line.split()}


def imports_in(folder):
    """Each file with each name that it imports, in functions too."""
    for path in [folder] if folder.is_file() else sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)


def uses():
    """Each part of the package, with a file of it and a part or library that the file imports."""
    for place in (ROOT / "speakeasy_batch").iterdir():
        if not place.name.startswith("_") and place.suffix in ("", ".py"):
            for path, name in imports_in(place):
                if (other := name.removeprefix("speakeasy_batch.").split(".")[0]) not in (place.stem, "__version__"):
                    yield place.stem, path, other, name.startswith("speakeasy_batch.")


def test_imports_run_down_and_never_up():
    ours = [(part, path, other) for part, path, other, is_ours in uses() if is_ours]
    assert len(ours) > 500
    assert [(str(path), other) for part, path, other in ours if DEPTH[other] <= DEPTH[part]] == []


def test_the_pool_alone_knows_ray_and_knows_nothing_of_words_or_banks():
    assert {part for part, _, other, _ in uses() if other == "ray"} == {"cluster"}
    of_pool = {other for part, _, other, is_ours in uses() if part == "cluster" and is_ours}
    assert of_pool == {"activity", "errors", "progress", "storage"}


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("tests", {"benchmarks"}),
        ("benchmarks", {"tests"}),
        ("testbed", {"tests", "benchmarks"}),
        ("speakeasy_batch", {"tests", "benchmarks", "testbed", "tools"}),
    ],
)
def test_folders_that_stay_apart(folder, forbidden):
    names = {name.split(".")[0] for _, name in imports_in(ROOT / folder)}
    assert "speakeasy_batch" in names
    assert not names & forbidden


def test_the_decoder_and_its_models_need_neither_ray_nor_polars():
    program = """
import sys
sys.modules.update(dict.fromkeys(["ray", "polars", "pyarrow", "sentence_transformers", "peft", "gensim"]))
import speakeasy_batch.decoding.loop, speakeasy_batch.models.language_model
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
