"""The GPU's benchmark, on a bare machine's CPU with toy models. Its speeds are not judged here."""

import json
import os
import subprocess
import sys
from pathlib import Path

ABSENT = "gensim lemminflect peft polars psutil pyarrow ray rich scipy sentence_transformers sklearn".split()
PROGRAM = """
from benchmarks import gpu
from speakeasy_batch.models import size
size.device_memory = lambda device: 2**34  # only a CPU's takes psutil to read
gpu.main()
"""


def test_it_passes_its_own_checks_with_only_torch_and_transformers(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({ABSENT}))")
    bare = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", PROGRAM, "--tiny", "--json"]
    done = subprocess.run(command, env=bare, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(done.stdout)
    assert 0 < report["parity"]["kl"] < report["parity"]["kl_with_another_prompt"] / 10
    assert 0 < report["round"]["again"]["ended"] < report["round"]["again"]["drafts"] == 54
    assert list(report["sentences_a_second"]) == ["ours", "transformers, one at a time", "transformers, batch 4"]
