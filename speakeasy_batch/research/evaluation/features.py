"""MAUVE's view of a sentence: a language model's last state at its last token, as mauve-text takes it."""

import hashlib
import io
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.checkpoint import Checkpoint
from speakeasy_batch.models.gpt2 import GPT2
from speakeasy_batch.models.gpu import default_device
from speakeasy_batch.models.hardware import choose_precision
from speakeasy_batch.models.language_model import prompt_format
from speakeasy_batch.models.sources import resolve_model
from speakeasy_batch.models.transformer import causal_attention
from speakeasy_batch.storage import write_atomic

FORMAT_VERSION = 1  # of the cached features
BATCH_TOKENS = 512


class Featurizer:
    """Features are kept in the user's cache, so the model loads only for sentences that it has not seen together."""

    def __init__(self, model: str, precision: str = "auto") -> None:
        self._source, self._device = resolve_model(model), default_device()
        self._precision = choose_precision(precision, self._device)
        self._checkpoint = Checkpoint(self._source.base, self._source.adapter, self._source.revision)
        if self._checkpoint.config.model_type != "gpt2":
            raise InputError(f"MAUVE's features come from a GPT-2 model, and {model} is not one.")
        self._prompts = prompt_format(self._source, "auto")

    def __call__(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        source = self._source
        key = json.dumps(
            [FORMAT_VERSION, source.base, source.revision, source.fingerprint, self._precision, *sentences]
        )
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "speakeasy", "features")
        file = cache / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.load(file)
        features, data = self._compute(sentences), io.BytesIO()
        np.save(data, features)
        with suppress(OSError):  # a cache that cannot be written costs only time
            write_atomic(file, data.getvalue())
        return features

    @cached_property
    def _model(self) -> GPT2:
        return GPT2(self._checkpoint, self._precision, self._device)

    @torch.inference_mode()
    def _compute(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        model = self._model
        texts = [self._prompts.encode(sentence)[: model.max_positions] for sentence in sentences]
        states = torch.zeros(len(texts), self._checkpoint.config.hidden_size)
        for rows, tokens in batches_by_length(texts, BATCH_TOKENS, self._device):
            positions = torch.arange(tokens.shape[1], device=self._device).expand(len(rows), -1)
            states[rows] = model.forward(tokens, positions, causal_attention)[0][:, -1].float().cpu()
        # The forward pass leaves the last norm's gain and shift to the output layer.
        gain, shift = (self._checkpoint.stored(f"ln_f.{part}").float() for part in ("weight", "bias"))
        return (states * gain + shift).numpy()
