"""How likely the masked model finds each of many words in one gap, from one pass for each length of word."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag, normalize

from speakeasy_batch.activity import did
from speakeasy_batch.distractors.gaps import Blank, opens_sentence
from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.masked import BATCH_TOKENS, MaskedModel
from speakeasy_batch.words.forms import PLAIN_MARKS

# The model has other tokens for capitalised words, and few of them. After this, a first word needs no capital.
_LEAD_IN = "For example,"

Shape = tuple[int, ...]  # the tokens in each span


@dataclass(frozen=True)
class Chances:
    """Each has a value for every word."""

    log_prob: Tensor  # in the gap, in nats
    likeness: Tensor  # the cosine of its embedding to the answer's


class GapReader:
    def __init__(self, masked: MaskedModel) -> None:
        self._masked = masked
        self.word_tokens = cache(lambda word: self._tokens(f" {word}"))
        self._embeddings = masked.model.get_input_embeddings().weight.detach().cpu()
        self._mean_embedding = self._embeddings.mean(0)

    def length(self, sentence: str) -> int:
        return len(self._tokens(sentence))

    @torch.inference_mode()
    def chances(self, questions: Sequence[tuple[Blank, Sequence[str]]]) -> list[Chances]:
        """A word of several tokens is given its least likely one's chance, which its own cannot exceed."""
        found = [torch.zeros(2, len(words)) for _, words in questions]
        asked, inputs = [], []
        for number, (blank, words) in enumerate(questions):
            by_shape: defaultdict[Shape, dict[int, list[int]]] = defaultdict(dict)
            for place, word in enumerate(words):
                parts = list(map(self.word_tokens, blank.parts(word)))
                by_shape[tuple(map(len, parts))][place] = [token for part in parts for token in part]
            for shape, members in by_shape.items():
                asked.append((number, members))
                inputs.append(self._masked_ids(blank, shape))
        for row, at_masks in self._predictions(inputs):
            number, members = asked[row]
            tokens = torch.tensor([*members.values()])  # [words, masks]
            answer = self._directions(torch.tensor([self.word_tokens(questions[number][0].answer)]))[0]
            log_prob, likeness = at_masks.gather(1, tokens.T).amin(0), self._directions(tokens) @ answer
            found[number][:, list(members)] = torch.stack([log_prob, likeness])
        return [Chances(*rows) for rows in found]

    def _directions(self, tokens: Tensor) -> Tensor:
        """[words, width], from [words, tokens]. Embeddings share a large mean, which would make all words alike."""
        return normalize(embedding_bag(tokens, self._embeddings) - self._mean_embedding)

    def _masked_ids(self, blank: Blank, shape: Shape) -> list[int]:
        tokenizer, text = self._masked.tokenizer, blank.sentence.translate(PLAIN_MARKS)
        ids, done = [tokenizer.bos_token_id], 0
        for (start, end), length in zip(blank.spans, shape, strict=True):
            lead_in = (" " if start else "") + _LEAD_IN if opens_sentence(text[:start]) else ""
            ids += self._tokens(text[done:start].rstrip() + lead_in) + [tokenizer.mask_token_id] * length
            done = end
        return [*ids, *self._tokens(text[done:]), tokenizer.eos_token_id]

    def _tokens(self, text: str) -> list[int]:
        return list(self._masked.tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])

    def _predictions(self, inputs: list[list[int]]) -> Iterator[tuple[int, Tensor]]:
        """Each input's number and [masks, vocabulary]."""
        model = self._masked.model
        for batch, ids in batches_by_length(inputs, BATCH_TOKENS, self._masked.device):
            did(ids.numel(), "tokens")
            masks = ids == self._masked.tokenizer.mask_token_id
            hidden = model.roberta(input_ids=ids).last_hidden_state
            log_probs = model.lm_head(hidden[masks]).float().log_softmax(-1).cpu()
            yield from zip(batch, log_probs.split(masks.sum(1).tolist()), strict=True)
