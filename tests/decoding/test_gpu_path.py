"""A GPU's batch and loop, run on the CPU with a tiny model. A recording of kernels stands in for a CUDA graph."""

from contextlib import contextmanager, nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoModelForCausalLM

from speakeasy_batch.decoding import replay, sampling, tiles, writing
from speakeasy_batch.decoding.cache import Prefix
from speakeasy_batch.decoding.tiles import TileStore
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.settings import Settings
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.writers.decoder import DecoderWriter
from speakeasy_batch.writers.writer import Draw
from testbed.tiny_models import tiny_llama

CPU = torch.device("cpu")
SETTINGS = Settings.preset("thesis", max_tokens=10)
DRAWS = [
    Draw(Entry("river", "NOUN"), 7, push=15.0),
    Draw(Entry("pick up", "VERB", sense="lift from the floor"), 5, taken_openings=("The cat",), impatient=True),
    Draw(Entry("quaint", "ADJ"), 3, insert=True, cue_pos=True),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_llama(tmp_path_factory.mktemp("model"), initializer_range=0.3)


@pytest.fixture(scope="module")
def model(folder):
    return LanguageModel.load(str(folder), "float32", CPU, "entry")


@pytest.fixture(scope="module")
def any_writer(model):
    writer = DecoderWriter(model, SETTINGS, keep_states=True)
    writer.decoder.vocabulary.ends[::5] = True  # so that rows end at different steps
    return writer


@pytest.fixture
def writer(any_writer, monkeypatch):
    def by_sorting(probabilities, scores, uniforms, mass):
        distances = sampling.atypicality(scores, probabilities)
        return sampling._draw_by_sorting(probabilities, distances, uniforms[:, 0], mass)

    monkeypatch.setattr(sampling, "_draw_by_rejection", by_sorting)  # as on a GPU
    monkeypatch.setattr(tiles, "TILE_ROWS", 4)
    monkeypatch.setattr(any_writer.decoder, "fixed_shapes", True)
    any_writer.decoder.store.release()
    return any_writer


def tokens_of(writer, draws=DRAWS):
    return [draft.tokens for drafts in writer.decode(draws) for draft in drafts]


@pytest.mark.parametrize("fixed_shapes", [False, True])
def test_a_drafts_log_probability_is_the_unsteered_models(folder, model, writer, fixed_shapes):
    writer.decoder.fixed_shapes = fixed_shapes
    network, lengths = AutoModelForCausalLM.from_pretrained(folder), set()
    for draw, drafts in zip(DRAWS, writer.decode(DRAWS), strict=True):
        prompt = model.prompts.prompt(draw.entry)
        for draft in (draft for draft in drafts if draft.states is not None):
            labels = torch.tensor([[-100] * len(prompt) + draft.tokens])
            loss = network(torch.tensor([prompt + draft.tokens]), labels=labels).loss
            assert draft.log_prob == pytest.approx(-loss.item(), abs=1e-3)
            lengths.add(len(draft.tokens))
    assert len(lengths) > 1


class Recording(TorchDispatchMode):
    """Notes each kernel with its tensors, and runs just those again."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, kernel, types, args=(), kwargs=None):
        result = kernel(*args, **(kwargs or {}))
        waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(kernel.tags)
        if kernel is torch.ops.aten.index.Tensor:  # its shape depends on the data only for a mask
            waits = any(index is not None and index.dtype == torch.bool for index in args[1])
        assert not waits, f"{kernel} makes the host wait for a GPU"
        assert kernel is not torch.ops.aten.lift_fresh.default, "a copy from the host cannot be recorded"
        self.calls.append((kernel, args, kwargs or {}, result))
        return result

    def replay(self):
        for kernel, args, kwargs, result in self.calls:
            again = kernel(*args, **kwargs)
            for old, new in zip(*(r if isinstance(r, tuple | list) else [r] for r in (result, again)), strict=True):
                if old.data_ptr() != new.data_ptr():
                    old.copy_(new)


@pytest.fixture
def cuda(monkeypatch):
    """torch's graphs and streams, for the CPU. It lists the captures, and fails them if it is given an error."""
    fake = SimpleNamespace(captures=[], error=None)

    @contextmanager
    def graph(recording, pool, stream, capture_error_mode):
        fake.captures.append((recording, pool))
        with recording:
            yield
        if fake.error:
            raise fake.error

    stream = SimpleNamespace(wait_stream=lambda other: None)
    parts = {"CUDAGraph": Recording, "graph": graph, "graph_pool_handle": object, "stream": nullcontext}
    for name, part in (parts | dict.fromkeys(["Stream", "current_stream"], lambda device: stream)).items():
        monkeypatch.setattr(torch.cuda, name, part)
    monkeypatch.setattr(replay, "recorder_for", replay.Recorder)
    return fake


@torch.inference_mode()
def test_logits_match_as_rows_change_tiles_and_batches_follow_each_other(folder, model, cuda, monkeypatch):
    for name, size in {"TILE_ROWS": 4, "PROMPT_SLOTS": 8, "_ROOM_STEP": 8}.items():
        monkeypatch.setattr(tiles, name, size)
    reference, store = AutoModelForCausalLM.from_pretrained(folder), TileStore(model.transformer)
    chance, rooms = torch.Generator().manual_seed(0), []
    # Prompts lie across two tiles, and fill a tile before its lanes are full. The last is longer than a tile's room.
    for shared, lengths, counts in [
        (3, [2, 9, 7, 1], [5, 1, 2, 6]),
        (0, [5, 6, 7], [1, 1, 3]),
        (1, [30, 2], [2, 3]),
    ]:
        prefix, *prompts = (torch.randint(999, [size], generator=chance).tolist() for size in [shared, *lengths])
        owners = [owner for owner, count in enumerate(counts) for _ in range(count)]
        batch = store.start(Prefix.read(model.transformer, prefix), prompts, owners, 4)
        texts = [prefix + prompts[owner] for owner in owners]
        for step in range(4):
            tokens = torch.randint(999, [len(texts)], generator=chance)
            batch.step(tokens)
            texts = [[*text, token] for text, token in zip(texts, tokens.tolist(), strict=True)]
            if step in (1, 2):
                batch.keep(torch.arange(step % 2, len(texts), 2))
                texts = texts[step % 2 :: 2]
            wanted = torch.cat([reference(torch.tensor([text]), logits_to_keep=1).logits[0] for text in texts])
            logits = batch.logits[batch.source]
            torch.testing.assert_close(logits.log_softmax(-1), wanted.log_softmax(-1), atol=2e-4, rtol=0)
        rooms.append(store.tiles.room)
        store.tiles.memory.fill_(torch.nan)  # as a batch that overflowed would leave it
    assert rooms == [16, 16, 32]


def test_a_size_is_recorded_once_for_all_batches_and_its_replays_write_what_the_cpu_does(writer, cuda):
    fewer = [replace(draw, count=2, key="again") for draw in DRAWS[:2]]
    replayed = [tokens_of(writer), tokens_of(writer, fewer), tokens_of(writer, DRAWS[::-1])]
    graphs, pools = zip(*cuda.captures, strict=True)
    assert 1 < len(graphs) == len(writer.decoder.store.tiles.graphs) <= 4  # 15 rows take 4 tiles
    assert len(set(pools)) == 1
    writer.decoder.fixed_shapes = False
    assert replayed == [tokens_of(writer), tokens_of(writer, fewer), tokens_of(writer, DRAWS[::-1])]


def test_few_sizes_serve_every_batch():
    counts = sorted({tiles._usual_count(rows) for rows in range(1, 1025)})
    assert counts == [1, 2, 3, 4, 6, 8, 12, 16, 24, 32]
    assert [tiles._usual_count(rows) for rows in (32, 33, 450, 513)] == [1, 2, 16, 24]


@torch.inference_mode()
def test_a_step_copies_no_keys_and_a_long_prompt_widens_no_row(model, cuda):
    store, prefix, held = TileStore(model.transformer), Prefix.read(model.transformer, [1]), []
    for longest in (5, 200):
        batch = store.start(prefix, [[7] * longest, [8] * 5], [0] * 9 + [1] * 9, 30)
        batch.step(torch.arange(18))
        held.append(store.held_bytes)
    assert held[0] == held[1]
    [(graph, _)], cache = cuda.captures, store.tiles.memory.untyped_storage().data_ptr()

    def is_cache(value):
        return isinstance(value, Tensor) and not value.is_mkldnn and value.untyped_storage().data_ptr() == cache

    readers = [
        str(kernel)
        for kernel, args, _, result in graph.calls
        if any(map(is_cache, args)) and not any(map(is_cache, result if isinstance(result, list) else [result]))
    ]
    assert ["scaled_dot_product" in name for name in readers] == [True, True]  # one for each layer


def test_a_failed_capture_costs_one_line_and_no_sentence(writer, cuda, capsys):
    cuda.error = RuntimeError("operation not permitted when stream is capturing\nSearch for the error.")
    plain = tokens_of(writer)
    assert len(cuda.captures) == 1
    assert capsys.readouterr().err.splitlines() == [
        "The GPU could not record the model's step, so it goes on more slowly: "
        "operation not permitted when stream is capturing"
    ]
    writer.decoder.fixed_shapes = False
    assert plain == tokens_of(writer)


def test_running_out_of_memory_frees_the_tiles(writer, cuda):
    cuda.error = torch.OutOfMemoryError()
    with pytest.raises(torch.OutOfMemoryError):
        writer.decoder.decode(list(map(writer._request, DRAWS)))
    assert writer.decoder.store.held_bytes == 0


class OnHost(Tensor):
    """What `fetch` has brought, and all that is made from it."""


class Reads(TorchFunctionMode):
    """Lists each call that would leave a GPU with nothing to do."""

    WAITING = frozenset("tolist numpy cpu item nonzero unique __bool__ __int__ __float__ __index__".split())

    def __init__(self, events):
        super().__init__()
        self.events = events

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ in self.WAITING and not isinstance(args[0], OnHost):
            self.events.append(function.__name__)
        return function(*args, **(kwargs or {}))


def test_the_gpu_has_a_step_to_run_whenever_the_host_looks_at_a_phrase(writer, monkeypatch):
    events, run, step = [], writing.Writing._run_overlapped, tiles.TiledBatch.step

    def watched(self):
        with Reads(events):
            run(self)

    def fetch(tensor):
        events.append("copy")
        copy = tensor.clone().as_subclass(OnHost)
        return lambda: events.append("look") or copy

    monkeypatch.setattr(writing, "fetch", fetch)
    monkeypatch.setattr(writing.Writing, "_run_overlapped", watched)
    monkeypatch.setattr(tiles.TiledBatch, "step", lambda *given: events.append("step") or step(*given))
    monkeypatch.setattr(writing.Writing, "_keep", lambda self, rows: None)  # a halving does wait
    longest = max(map(len, tokens_of(writer)))
    assert longest > 3
    assert events == ["copy", "step", "look"] * min(longest, SETTINGS.max_tokens - 1)


@pytest.mark.parametrize("fixed_shapes", [False, True])
def test_a_score_that_is_not_a_number_names_the_remedy(model, writer, fixed_shapes, monkeypatch):
    calls, logits = [], model.transformer.logits

    def overflowing(hidden):
        calls.append(len(hidden))
        return logits(hidden) * (torch.inf if len(calls) == 2 else 1)

    writer.decoder.fixed_shapes = fixed_shapes
    monkeypatch.setattr(model.transformer, "logits", overflowing)
    with pytest.raises(InputError, match=r"not a number.*another --precision"):
        writer.decode(DRAWS)
    assert len(calls) <= 3
