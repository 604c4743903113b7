"""A table of word vectors by any of the thesis's three methods, whitened or not."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from speakeasy_batch.models.predictor.table import WORD2VEC, WordTable, vocabulary, whitened
from speakeasy_batch.models.predictor.text import MARKS
from speakeasy_batch.research.predictor.corpora import Text
from speakeasy_batch.research.predictor.glove import train_glove
from speakeasy_batch.research.predictor.setups import Setup

_BUCKETS = 200_000  # for fastText's character n-grams; its default of two million is for far more words


def train_space(sentences: Text, setup: Setup) -> WordTable:
    counts, texts = vocabulary(sentences)
    vectors = normalize(_vectors(texts, [*counts, *MARKS], setup), dim=1)
    return WordTable(list(counts), torch.tensor([*counts.values()]), whitened(vectors) if setup.whitened else vectors)


def _vectors(texts: Text, tokens: list[str], setup: Setup) -> Tensor:
    if setup.space == "glove":
        ids = {token: row for row, token in enumerate(tokens)}
        return train_glove([[ids[token] for token in text] for text in texts], len(ids), setup.width, setup.seed)

    from gensim.models import FastText, Word2Vec

    options = {"vector_size": setup.width, "min_count": 1, "seed": setup.seed, "workers": 1, **WORD2VEC}
    model = FastText(texts, bucket=_BUCKETS, **options) if setup.space == "fasttext" else Word2Vec(texts, **options)
    return torch.from_numpy(np.array(model.wv[tokens]))
