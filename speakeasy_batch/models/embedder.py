"""SBERT vectors, for keywords, similarity columns and telling sentences apart."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from speakeasy_batch.activity import did
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.hub import cached_folder, model_folder
from speakeasy_batch.models.linears import pack_linears
from speakeasy_batch.words.matching import Spans

SBERT = "sentence-transformers/all-MiniLM-L6-v2"
SBERT_TOKENS = 256  # the most that it reads, by its own configuration
BATCH_TOKENS = 2048


class Embedder:
    """The usual model is a plain mean over its tokens. Only others need sentence-transformers, a slow import."""

    def __init__(self, device: torch.device, dtype: torch.dtype = torch.float32, model: str = SBERT) -> None:
        folder, self._device = model_folder(model), device
        self._whole: Any = None
        try:
            if folder == cached_folder(SBERT):
                self._encoder = AutoModel.from_pretrained(folder, dtype=dtype).to(device).eval()
                self._tokenizer = AutoTokenizer.from_pretrained(folder, model_max_length=SBERT_TOKENS)
            else:
                from sentence_transformers import SentenceTransformer

                self._whole = SentenceTransformer(folder, device=str(device), model_kwargs={"dtype": dtype})
                self._encoder, self._tokenizer = self._whole.transformers_model, self._whole.tokenizer
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load the model {model}: {str(error).splitlines()[0]}") from error
        pack_linears(self._encoder if self._whole is None else self._whole)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text."""
        if self._whole is None:
            return self.in_context([(text, ()) for text in texts])[:, 0].contiguous().numpy()
        vectors = self._whole.encode(list(texts), batch_size=128, convert_to_tensor=True, show_progress_bar=False)
        return torch.nn.functional.normalize(vectors.float(), dim=-1).cpu().numpy()

    @torch.inference_mode()
    def in_context(self, rows: Sequence[tuple[str, Spans]]) -> Tensor:
        """[rows, 2, width], unit vectors: of each sentence, and of the words at its spans as they stand in it."""
        vectors = torch.zeros(len(rows), 2, self._encoder.config.hidden_size)
        if not rows:
            return vectors
        tokens = self._tokenizer(
            [sentence for sentence, _ in rows], return_offsets_mapping=True, truncation=True, split_special_tokens=True
        )
        for batch, ids in batches_by_length(tokens["input_ids"], BATCH_TOKENS, self._device):
            did(ids.numel(), "tokens")
            for row, states in zip(batch, self._encoder(ids).last_hidden_state.float().cpu(), strict=True):
                own = [
                    any(first < end and start < last for start, end in rows[row][1])
                    for first, last in tokens["offset_mapping"][row]
                ]
                vectors[row] = torch.stack([states.sum(0), states[own].sum(0)])
        return torch.nn.functional.normalize(vectors, dim=-1)
