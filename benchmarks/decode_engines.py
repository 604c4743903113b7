"""The engines that benchmarks.decode compares. Each loads its model, and gives its ways to run."""

import json
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers

from speakeasy_batch.decoding.keywords import Keyword, Route
from speakeasy_batch.decoding.loop import Decoder
from speakeasy_batch.decoding.requests import Decoding, Request
from speakeasy_batch.decoding.sampling import Sampling
from speakeasy_batch.decoding.vocabulary import Vocabulary
from speakeasy_batch.models.gpu import default_device
from speakeasy_batch.models.hardware import choose_precision
from speakeasy_batch.models.language_model import LanguageModel, prompt_format
from speakeasy_batch.models.linears import activation_type, make_linear
from speakeasy_batch.models.sources import resolve_model
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.writers.vectors import model_vectors

CANDIDATES = 3  # rows for each word
TYPICAL_P = 0.5
LLAMA_CPP_SEQUENCES = (8, 32, 64)


class SelfTimed(NamedTuple):
    """From a program whose own clock leaves out its loading."""

    sentences: int
    seconds: float


Runs = dict[str, Callable[[], float | SelfTimed]]  # each returns how many sentences it wrote


@dataclass(frozen=True)
class Work:
    folder: str
    precision: str  # ours
    tokens: int
    sentences: int  # in one of our runs
    batches: list[int]  # for the peers
    cores: int
    converted: Path  # where the peers keep the weights in their own formats

    def prompts(self, count: int) -> tuple[Any, list[str], list[list[int]]]:
        """The tokenizer, and the word and the prompt of each sentence."""
        form = prompt_format(resolve_model(self.folder), "thesis")
        pieces = Vocabulary(form.tokenizer, len(form.tokenizer), torch.device("cpu")).pieces[2000:]
        whole_words = [piece[1:] for piece in pieces if piece[:1] == " " and piece[1:].isalpha()]
        words = [word for word in whole_words for _ in range(CANDIDATES)][:count]
        return form.tokenizer, words, [form.prompt(Entry(word)) for word in words]


def ours(work: Work, fixed_shapes: bool = False) -> Runs:
    """`fixed_shapes` takes the GPU's path on any device."""
    model = LanguageModel.load(work.folder, work.precision, default_device(), "thesis")
    transformer, encode = model.transformer, model.prompts.encode
    tokenizer, words, prompts = work.prompts(work.sentences)
    vocabulary = Vocabulary(tokenizer, len(transformer.embeddings), transformer.device)
    vocabulary.ends.fill_(False)  # every row runs its full length, as the peers' do
    vectors = model_vectors(transformer.embeddings, encode, transformer.prepared)
    options = Decoding(Sampling(typical_p=TYPICAL_P), 0.8, 0.25, work.tokens)
    decoder, vector_of = Decoder(transformer, vocabulary, vectors.tokens, options), vectors.of_word
    decoder.fixed_shapes |= fixed_shapes

    def run() -> int:
        requests = []
        for row in range(0, len(words), CANDIDATES):
            keyword = Keyword(vector_of(words[row]), (Route(tuple(encode(f" {words[row]}"))),))
            requests.append(Request(prompts[row], keyword, range(row, row + CANDIDATES)))
        return _counted([draft.tokens for drafts in decoder.decode(requests) for draft in drafts], work)

    return {"ours": run}


def with_transformers(work: Work) -> Runs:
    device, (_, _, prompts) = default_device(), work.prompts(max(work.batches))
    dtype = activation_type(choose_precision("auto", device)) if device.type == "cuda" else torch.float32
    model = transformers.AutoModelForCausalLM.from_pretrained(work.folder, dtype=dtype).to(device)
    options = {"do_sample": True, "typical_p": TYPICAL_P, "top_k": 0, "top_p": 1.0, "temperature": 1.0}
    options |= {"min_new_tokens": work.tokens, "max_new_tokens": work.tokens}

    def run(size: int) -> int:
        ids = torch.tensor(prompts[:size], device=device)
        written = model.generate(ids, attention_mask=torch.ones_like(ids), **options)
        return _counted(written[:, ids.shape[1] :].tolist(), work)

    runs: Runs = {"transformers, one at a time": lambda: run(1) + run(1)}
    return runs | {f"transformers, batch {size}": partial(run, size) for size in work.batches}


def with_ctranslate2(work: Work) -> Runs:
    """Both of its ways to use the cores: all on one batch, or each on its own."""
    import ctranslate2

    device, (tokenizer, _, prompts) = default_device().type, work.prompts(max(work.batches) * work.cores)
    spelt = [tokenizer.convert_ids_to_tokens(prompt) for prompt in prompts]
    options = {"min_length": work.tokens, "max_length": work.tokens, "sampling_topk": 0}

    def run(engine: Any, size: int, together: int) -> int:
        rows = spelt[: size * together]
        results = engine.generate_batch(rows, max_batch_size=size, include_prompt_in_result=False, **options)
        return _counted([result.sequences_ids[0] for result in results], work)

    runs: Runs = {}
    if not (converted := work.converted / "ctranslate2").exists():
        converter = ctranslate2.converters.TransformersConverter(work.folder, load_as_float16=True)
        converter.convert(str(converted), quantization="int8")
    for together in {1, work.cores} if device == "cpu" else {1}:
        threads = {"inter_threads": together, "intra_threads": work.cores // together}
        engine = ctranslate2.Generator(str(converted), device, compute_type="int8", **threads)
        for size in work.batches:
            runs[f"CTranslate2 int8, {together} × batch {size}"] = partial(run, engine, size, together)
    return runs


def with_llama_cpp(work: Work) -> Runs:
    """Its own benchmark of parallel sequences, which samples nothing. A sentence's last token needs no step."""
    from testbed.llama_server import write_gguf

    if not (program := shutil.which("llama-batched-bench")):
        raise SystemExit("Build llama.cpp for this CPU, and put its llama-batched-bench on the PATH.")
    if not (weights := work.converted / "q8_0.gguf").exists():
        write_gguf(Path(work.folder), weights)
    prompt, steps = len(work.prompts(1)[2][0]), work.tokens - 1

    def run(size: int) -> SelfTimed:
        options = {"-m": weights, "-t": work.cores, "-c": 256 * size, "-npp": prompt, "-ntg": steps, "-npl": size}
        command = [program, *(str(part) for pair in options.items() for part in pair)]
        done = subprocess.run([*command, "--output-format", "jsonl"], capture_output=True, text=True, check=True)
        [line] = (line for line in (done.stdout + done.stderr).splitlines() if line.startswith("{"))
        return SelfTimed(size, json.loads(line)["t"])

    return {f"llama.cpp Q8_0, {size} in parallel": partial(run, size) for size in LLAMA_CPP_SEQUENCES}


def ceiling(work: Work) -> Runs:
    """As many multiplications as the sentences need, in one wide layer, and nothing else."""
    device, (_, _, [prompt]) = default_device(), work.prompts(1)
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.from_pretrained(work.folder))
    rows, inputs, outputs = (8192, 4096, 8192) if device.type == "cuda" else (256, 2048, 8192)
    precision = choose_precision(work.precision, device)
    layer = make_linear(torch.randn(outputs, inputs), None, precision, device, normed=True)
    x = torch.randn(rows, inputs, device=device, dtype=activation_type(precision))
    products = model.num_parameters() * (work.tokens - 1 + (len(prompt) - 1) / CANDIDATES)  # for a sentence
    calls = max(1, round(work.sentences / 4 * products / (rows * inputs * outputs)))

    def run() -> float:
        for _ in range(calls):
            y = layer(x)
        y[0, 0].item()  # waits for a GPU
        return calls * rows * inputs * outputs / products

    return {"matrix multiplication alone": run}


def _counted(sentences: list[list[int]], work: Work) -> int:
    if {len(tokens) for tokens in sentences} != {work.tokens}:
        raise ValueError(f"An engine did not write {work.tokens} tokens a sentence.")
    return len(sentences)
