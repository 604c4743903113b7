"""The word vectors that K2T steers by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.linears import LazyWeights
from speakeasy_batch.models.optional import require_gensim
from speakeasy_batch.models.prepared import Prepared

MAX_WORDS = 500_000  # these files list the commonest words first


@dataclass(frozen=True)
class Vectors:
    tokens: LazyWeights  # [vocabulary, width]: length one, or zero for a token with no vector
    of_word: Callable[[str], Tensor]


def model_vectors(embeddings: Tensor, encode: Callable[[str], list[int]], prepared: Prepared | None = None) -> Vectors:
    """The model's own embeddings, less their mean, which otherwise makes every token like every other."""
    prepared = prepared or Prepared()
    mean = prepared.tensor("mean-embedding", lambda: embeddings.float().mean(0)).to(embeddings.device)

    def read() -> tuple[Tensor, None]:
        tokens = embeddings.to(torch.float32, copy=True)
        return normalize(tokens.sub_(mean), dim=-1, out=tokens), None

    def of_word(word: str) -> Tensor:
        return normalize(embeddings[encode(f" {word}")] - mean, dim=-1).mean(0)

    return Vectors(LazyWeights(prepared, "token-vectors", read), of_word)


def file_vectors(path: str, pieces: Sequence[str]) -> Vectors:
    """Vectors from a file, for the tokens that are spelt like one of its words."""
    table = read_vector_file(path)
    known = torch.cat([normalize(torch.tensor(table.vectors), dim=-1), torch.zeros(1, table.vector_size)])

    def rows(words: Sequence[str]) -> Tensor:
        return known[[table.key_to_index.get(word, table.key_to_index.get(word.lower(), -1)) for word in words]]

    tokens = LazyWeights(Prepared(), "token-vectors", lambda: (rows([piece.strip() for piece in pieces]), None))
    return Vectors(tokens, lambda word: rows(word.split()).mean(0))


def read_vector_file(path: str, limit: int = MAX_WORDS) -> Any:
    """A GloVe or word2vec file, perhaps compressed. Binary word2vec has `.bin` in its name."""
    require_gensim("A file of word vectors")
    from gensim.models import KeyedVectors
    from gensim.utils import open as open_compressed

    try:
        with open_compressed(path, "rb") as file:
            first = file.readline(1_000_000).split()
        has_header = len(first) == 2 and all(field.isdigit() for field in first)  # GloVe has none
        binary = has_header and ".bin" in Path(path.lower()).suffixes
        table = KeyedVectors.load_word2vec_format(path, binary=binary, no_header=not has_header, limit=limit)
    except (OSError, ValueError, EOFError, TypeError) as error:
        raise InputError(f"Cannot read {path} as GloVe or word2vec vectors: {error}") from error
    if not len(table) or not table.vector_size:
        raise InputError(f"{path} holds no word vectors.")
    return table
