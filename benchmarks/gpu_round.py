"""A round of a `default` worker for benchmarks.gpu: the real writer, and the scorers' models with random weights."""

import copy
import math
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForMaskedLM, BertConfig, RobertaConfig

from benchmarks.random_weights import SHAPES, write_random_model
from speakeasy_batch.decoding.replay import Recorder
from speakeasy_batch.decoding.tiles import Tiles
from speakeasy_batch.models import embedder, masked
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.models.likelihood import read, read_states
from speakeasy_batch.settings import Settings
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.matching import find_spans
from speakeasy_batch.writers.decoder import DecoderWriter
from speakeasy_batch.writers.writer import Draft, Draw

TINY = {
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "vocab_size": 2100,
    "initializer_range": 0.1,  # or so narrow a model would hardly heed its prompt
}
TOKENS_A_SENTENCE = 12
_MODELS = {
    "writer": (SHAPES["HuggingFaceTB/SmolLM2-1.7B-Instruct"], AutoModelForCausalLM),
    "plain": (SHAPES["openai-community/gpt2"], AutoModelForCausalLM),
    "masked": (RobertaConfig(), AutoModelForMaskedLM),
    "sbert": (BertConfig(hidden_size=384, intermediate_size=1536, num_hidden_layers=6), AutoModel),
}


@dataclass(frozen=True)
class Folders:
    writer: str
    plain: str
    masked: str
    sbert: str

    @classmethod
    def write(cls, place: Path, changes: Mapping[str, Any]) -> "Folders":
        folders = {}
        for name, (usual, kind) in _MODELS.items():
            config = copy.deepcopy(usual)
            config.update({field: value for field, value in changes.items() if hasattr(config, field)})
            folders[name] = write_random_model(config, str(place / name), kind)
        return cls(**folders)


def worker_round(model: LanguageModel, folders: Folders, entries: int) -> dict[str, dict[str, Any]]:
    """The figures of a first round, of the same again, and of one with no phrase."""
    writer = DecoderWriter(model, Settings(guarantee=True), keep_states=True)
    writer.decoder.fixed_shapes, vocabulary = True, writer.decoder.vocabulary
    for marks in (vocabulary.ends, vocabulary.closing):
        marks[::TOKENS_A_SENTENCE] = True  # random weights would never end a sentence
    words = [piece.strip() for piece in vocabulary.pieces[TOKENS_A_SENTENCE + 1 :: TOKENS_A_SENTENCE]]
    scorers = _Scorers(model, folders)
    rounds = {"first": True, "again": True, "with_no_phrase": False}
    return {name: _round(writer, scorers, _draws(words, entries, phrases)) for name, phrases in rounds.items()}


def _draws(words: list[str], entries: int, with_phrases: bool) -> list[Draw]:
    """One entry in five is a phrase, and one has a long sense."""
    draws = []
    for place in range(entries):
        is_phrase = with_phrases and place % 5 == 0
        word = f"{words[place]} {words[-place - 1]}" if is_phrase else words[place]
        entry = Entry(word, "NOUN", "B1", sense=" ".join(words[:30]) if place == 1 else None)
        # To be impatient with a plain word takes its inflections, and so another library.
        hints = {"brief": place % 2 == 1, "impatient": is_phrase, "insert": place % 4 == 2}
        draws.append(Draw(entry, 9, push=15.0, taken_openings=(f"{words[0]} {words[1]}",), **hints))
    return draws


def _round(writer: DecoderWriter, scorers: "_Scorers", draws: list[Draw]) -> dict[str, Any]:
    start = time.perf_counter()
    with _calls(Recorder, "record") as captures, _calls(Tiles, "step") as steps, _waits(scorers.device) as waits:
        written = writer.write(draws)
    decoded = time.perf_counter()
    rows = [(draw.entry, draft) for draw, drafts in zip(draws, written, strict=True) for draft in drafts]
    ended = [(entry, draft) for entry, draft in rows if draft.ended]
    scores = scorers.score(ended)
    return {
        "drafts": len(rows),
        "ended": len(ended),
        "abandoned": sum(draft.abandoned for _, draft in rows),
        "ended_without_word": sum(not find_spans(draft.text, entry) for entry, draft in ended),
        "steps": len(steps),
        "graphs_captured": len(captures),
        "graphs_held": len(writer.decoder.store.tiles.graphs),
        "waits_that_empty_the_gpu": waits(),
        "decoding_seconds": decoded - start,
        "scoring_seconds": time.perf_counter() - decoded,
        "scores_are_finite": bool(scores) and all(map(math.isfinite, scores)),
    }


class _Scorers:
    def __init__(self, critic: LanguageModel, folders: Folders) -> None:
        self._critic, self.device = critic, critic.transformer.device
        self._plain = LanguageModel.load(folders.plain, "float32", self.device)
        with patch.object(masked, "model_folder", return_value=folders.masked):
            self._masked = masked.MaskedModel(self.device, critic.transformer.dtype)
        with patch.object(embedder, "cached_folder", return_value=embedder.model_folder(folders.sbert)):
            self._embedder = embedder.Embedder(self.device, model=folders.sbert)

    def score(self, drafts: list[tuple[Entry, Draft]]) -> list[float]:
        """A number from each forward pass that the checker makes, for each draft."""
        rows = [(draft.text, spans) for entry, draft in drafts if (spans := find_spans(draft.text, entry))]
        critic, plain = self._critic.prompts, self._plain.prompts
        states = [draft.states for _, draft in drafts if draft.states is not None]
        unread = [(critic.prompt(entry), critic.completion(draft.text)) for entry, draft in drafts[::10]]
        states += read_states(self._critic.transformer, unread)
        readings = read(self._plain.transformer, [([plain.start_token], plain.encode(text)) for text, _ in rows])
        tensors = [*states, *self._masked.word_states(rows), *self._embedder.in_context(rows)]
        return [
            *(sum(reading.log_probs) for reading in readings),
            *(guess.log_prob for guess in self._masked.guess(rows)),
            *(float(tensor.float().sum()) for tensor in tensors),
        ]


@contextmanager
def _calls(kind: type, name: str) -> Iterator[list[None]]:
    calls: list[None] = []
    method = getattr(kind, name)

    def counted(*arguments: Any) -> Any:
        calls.append(None)
        return method(*arguments)

    with patch.object(kind, name, counted):
        yield calls


@contextmanager
def _waits(device: torch.device) -> Iterator[Callable[[], int | None]]:
    """Counts, by torch's own detector, the calls that return only when the GPU has nothing left to do."""
    if device.type != "cuda":
        yield lambda: None
        return
    with warnings.catch_warnings(record=True, action="always") as caught:
        torch.cuda.set_sync_debug_mode("warn")
        try:
            yield lambda: sum("called a synchronizing" in str(warning.message) for warning in caught)
        finally:
            torch.cuda.set_sync_debug_mode("default")
