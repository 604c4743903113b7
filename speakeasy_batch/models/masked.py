"""What a masked language model knows of a word in its sentence: whether it could guess it, and its state there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM, AutoTokenizer

from speakeasy_batch.activity import did
from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.hub import model_folder, weight_files
from speakeasy_batch.models.linears import pack_linears
from speakeasy_batch.models.prepared import Prepared
from speakeasy_batch.models.sources import MASKED_MODEL
from speakeasy_batch.words.forms import PLAIN_MARKS
from speakeasy_batch.words.matching import Spans

TAGGER_LAYERS = 4  # the tagger reads this layer, so its pass stops there
BATCH_TOKENS = 2048
MAX_TOKENS = 512


@dataclass(frozen=True, slots=True)
class Guess:
    """Means over the word's tokens, all masked at once, in nats. All are zero for a row with no spans."""

    log_prob: float
    log_rank: float  # 0 when the right token is the model's first choice
    entropy: float


@dataclass(frozen=True, slots=True)
class _Encoded:
    ids: list[int]
    places: list[list[int]]  # for each span, its tokens


class MaskedModel:
    def __init__(self, device: torch.device, dtype: torch.dtype, int8: bool = False) -> None:
        """`int8` is for the layers of a float32 model on a CPU."""
        folder = model_folder(MASKED_MODEL)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForMaskedLM.from_pretrained(folder, dtype=dtype).to(device).eval()
        pack_linears(self.model, "int8" if int8 else "float32", Prepared.of([], weight_files(Path(folder))))
        self.device = device

    @torch.inference_mode()
    def guess(self, rows: Sequence[tuple[str, Spans]]) -> list[Guess]:
        """How well each sentence gives away the words at its spans."""
        guesses = [Guess(0.0, 0.0, 0.0)] * len(rows)
        encoded = self._encode(rows)
        for batch, ids in self._batches(encoded):
            masked = torch.zeros_like(ids, dtype=torch.bool)
            for line, row in enumerate(batch):
                masked[line, [place for span in encoded[row].places for place in span]] = True
            hidden = self._hidden(ids.masked_fill(masked, self.tokenizer.mask_token_id), layers=None)
            log_probs = self.model.lm_head(hidden[masked]).float().log_softmax(-1)  # [masks, vocabulary]
            right = log_probs.gather(1, ids[masked][:, None])
            ranks = (log_probs > right).sum(-1).float().log1p()
            measures = torch.stack([right[:, 0], ranks, -(log_probs.exp() * log_probs).sum(-1)], dim=1).cpu()
            for row, own in zip(batch, measures.split(masked.sum(1).tolist()), strict=True):
                guesses[row] = Guess(*own.mean(0).tolist())
        return guesses

    @torch.inference_mode()
    def word_states(self, rows: Sequence[tuple[str, Spans]]) -> list[Tensor]:
        """What the tagger reads: for each row, [spans, width], the mean state of each span's tokens."""
        states = [torch.empty(0)] * len(rows)
        encoded = self._encode(rows)
        for batch, ids in self._batches(encoded):
            for row, hidden in zip(batch, self._hidden(ids, TAGGER_LAYERS).float().cpu(), strict=True):
                states[row] = torch.stack([hidden[span].mean(0) for span in encoded[row].places])
        return states

    def _encode(self, rows: Sequence[tuple[str, Spans]]) -> list[_Encoded]:
        if not rows:
            return []
        texts = [sentence.translate(PLAIN_MARKS) for sentence, _ in rows]
        tokens = self.tokenizer(
            texts, return_offsets_mapping=True, truncation=True, max_length=MAX_TOKENS, split_special_tokens=True
        )
        encoded = []
        for (_, spans), ids, offsets in zip(rows, tokens["input_ids"], tokens["offset_mapping"], strict=True):
            places = (
                [place for place, (first, last) in enumerate(offsets) if first < end and start < last]
                for start, end in spans
            )
            encoded.append(_Encoded(ids, [span for span in places if span]))
        return encoded

    def _batches(self, encoded: list[_Encoded]) -> Iterator[tuple[list[int], Tensor]]:
        return batches_by_length([item.ids if item.places else [] for item in encoded], BATCH_TOKENS, self.device)

    def _hidden(self, ids: Tensor, layers: int | None) -> Tensor:
        hidden: Tensor = self.model.roberta.embeddings(input_ids=ids)
        for layer in self.model.roberta.encoder.layer[:layers]:
            hidden = layer(hidden)
        did(ids.numel(), "tokens")
        return hidden
