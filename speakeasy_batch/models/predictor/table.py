"""The word vectors: what every model reads, and what the continuous ones are decoded against."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.optional import require_gensim
from speakeasy_batch.models.predictor.text import MARKS, START, UNKNOWN

WIDTH = 50
LEAST_COUNT = 4
MIN_WORDS, MAX_WORDS = 20, 30_000
WORD2VEC = {"sg": 0, "window": 4, "negative": 5, "sample": 1e-3, "epochs": 10}


class WordTable:
    """Marks follow the words in `inputs` and have negative ids, so adding words changes no id."""

    def __init__(self, words: Sequence[str], counts: Tensor, inputs: Tensor) -> None:
        self.words = list(words)
        self.counts = counts  # [words], in the training sentences
        self.stored = inputs.half()  # so that a table is the same before and after saving
        self.inputs = normalize(self.stored.float(), dim=1)  # [words + marks, width]
        self.vectors = self.inputs[: len(self.words)]
        self.index = {word: row for row, word in enumerate(self.words)}
        self._ids = self.index | {mark: place - len(MARKS) for place, mark in enumerate(MARKS)}

    def encode(self, tokens: Sequence[str]) -> list[int]:
        """Ids, led by the start mark."""
        ids, unknown = self._ids, self._ids[UNKNOWN]
        return [ids[START], *(ids.get(token, unknown) for token in tokens)]


def train_table(sentences: list[list[str]], seed: int) -> WordTable:
    """Word2vec vectors of the commonest words."""
    require_gensim("Training a predictor's word vectors")
    from gensim.models import Word2Vec

    counts, texts = vocabulary(sentences)
    model = Word2Vec(texts, vector_size=WIDTH, min_count=1, seed=seed, workers=torch.get_num_threads(), **WORD2VEC)
    vectors = normalize(torch.from_numpy(np.array(model.wv[[*counts, *MARKS]])), dim=1)
    return WordTable(list(counts), torch.tensor(list(counts.values())), whitened(vectors))


def vocabulary(sentences: list[list[str]]) -> tuple[dict[str, int], list[list[str]]]:
    """The words that get vectors, commonest first with their counts, and the sentences with other words marked."""
    counts = Counter(token for token in chain.from_iterable(sentences) if token not in MARKS)
    words = [word for word, count in counts.most_common(MAX_WORDS) if count >= LEAST_COUNT]
    if len(words) < MIN_WORDS:
        raise InputError(
            f"A predictor needs {MIN_WORDS} words that occur {LEAST_COUNT} times or more, and the training sentences "
            f"have {len(words)}. Add sentences with --sentences."
        )
    known = {*words, *MARKS}
    texts = [[START, *(token if token in known else UNKNOWN for token in tokens)] for tokens in sentences]
    texts.append(list(MARKS))  # each needs a vector, even one that the corpus lacks
    return {word: counts[word] for word in words}, texts


def whitened(vectors: Tensor) -> Tensor:
    """Word2vec's vectors crowd along a few directions, where nearest neighbours are hard to tell apart."""
    centred = vectors - vectors.mean(0)
    variances, axes = torch.linalg.eigh(centred.T @ centred)
    return normalize(centred @ axes / variances.clamp(min=variances.max() * 1e-4).sqrt(), dim=1)
