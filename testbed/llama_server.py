"""llama.cpp's server on loopback, with a small chat model. `make llama-server` installs it.

python -m testbed.llama_server [MODEL]
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import gguf
import numpy as np
from safetensors import safe_open

from speakeasy_batch.models.hub import model_folder

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
START_SECONDS = 300


def program():
    installed = Path(__file__).parents[1] / ".venv" / "llama" / "bin"
    return shutil.which("llama-server", path=f"{installed}{os.pathsep}{os.environ['PATH']}")


def write_gguf(folder, target):
    """A SmolLM2 checkpoint with 8-bit matrices. conda-forge's llama.cpp has no converter."""
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    ids, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with safe_open(folder / "model.safetensors", "pt") as weights:
        for name in list(weights.keys()):
            values = weights.get_tensor(name).float().numpy()
            if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp rotates neighbours, and not halves
                values = values.reshape(-1, 2, head_size // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
            packed = gguf.quantize(np.ascontiguousarray(values), kind)
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), packed, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(model=SMALLEST, key=None):
    """Yields the URL for --endpoint. The server knows the model by the last part of its name."""
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as free:
        weights, log, port = Path(scratch, "model.gguf"), Path(scratch, "log"), free.getsockname()[1]
        write_gguf(Path(model_folder(model)), weights)
        free.close()
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        options = {"model": weights, "alias": model.rpartition("/")[2], "host": "127.0.0.1", "port": port}
        options |= {"ctx-size": 8192, "parallel": 4, "threads": min(cores, 4)}
        command = [program(), "--offline", *(str(part) for name in options for part in (f"--{name}", options[name]))]
        environment = os.environ | ({"LLAMA_API_KEY": key} if key else {})
        with log.open("wb") as out, subprocess.Popen(command, stdout=out, stderr=out, env=environment) as process:
            try:
                deadline = time.monotonic() + START_SECONDS
                while not _is_ready(port):
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"llama-server did not start: {log.read_text(errors='replace')[-2000:]}")
                    time.sleep(0.1)
                yield f"http://127.0.0.1:{port}/v1"
            finally:
                process.kill()


def _is_ready(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=10)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


if __name__ == "__main__":
    if not program():
        sys.exit("There is no llama-server. Run `make llama-server`.")
    name = sys.argv[1] if len(sys.argv) > 1 else SMALLEST
    with llama_server(name) as url, suppress(KeyboardInterrupt):
        print(f"--endpoint {url} --model {name.rpartition('/')[2]}", flush=True)
        while True:
            time.sleep(60)
