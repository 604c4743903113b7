"""SBERT vectors, for keywords, similarity columns and telling sentences apart."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from torch import Tensor

from speakeasy_batch.activity import did
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.hub import model_folder
from speakeasy_batch.models.linears import pack_linears
from speakeasy_batch.words.matching import Spans

SBERT = "sentence-transformers/all-MiniLM-L6-v2"
BATCH_TOKENS = 2048


class Embedder:
    def __init__(self, device: torch.device, dtype: torch.dtype = torch.float32, model: str = SBERT) -> None:
        try:
            self._model = SentenceTransformer(model_folder(model), device=str(device), model_kwargs={"dtype": dtype})
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load the model {model}: {str(error).splitlines()[0]}") from error
        pack_linears(self._model)

    def __call__(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text."""
        vectors = self._model.encode(list(texts), batch_size=128, convert_to_tensor=True, show_progress_bar=False)
        return torch.nn.functional.normalize(vectors.float(), dim=-1).cpu().numpy()

    @torch.inference_mode()
    def in_context(self, rows: Sequence[tuple[str, Spans]]) -> Tensor:
        """[rows, 2, width], unit vectors: of each sentence, and of the words at its spans as they stand in it."""
        encoder = self._model.transformers_model
        tokens = self._model.tokenizer(
            [sentence for sentence, _ in rows], return_offsets_mapping=True, truncation=True, split_special_tokens=True
        )
        vectors = torch.zeros(len(rows), 2, encoder.config.hidden_size)
        for batch, ids in batches_by_length(tokens["input_ids"], BATCH_TOKENS, self._model.device):
            did(ids.numel(), "tokens")
            for row, states in zip(batch, encoder(ids).last_hidden_state.float().cpu(), strict=True):
                own = [
                    any(first < end and start < last for start, end in rows[row][1])
                    for first, last in tokens["offset_mapping"][row]
                ]
                vectors[row] = torch.stack([states.sum(0), states[own].sum(0)])
        return torch.nn.functional.normalize(vectors, dim=-1)
