"""A trained predictor, loaded: the word table and one model over it."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.predictor.folder import BUILT_IN, read_network, read_record, read_word_table
from speakeasy_batch.models.predictor.networks import Body, Continuous
from speakeasy_batch.models.predictor.options import DEFAULT_MODEL
from speakeasy_batch.models.predictor.table import WordTable
from speakeasy_batch.models.predictor.text import MARKS, tokenize
from speakeasy_batch.storage import Location
from speakeasy_batch.storage.places import fetched

_BATCH_TOKENS = 4096


class Predictor:
    def __init__(self, table: WordTable, network: Body) -> None:
        self.table, self.network = table, network
        self.words = table.words  # lower case, commonest first; words added by adaptation come last
        self.index = table.index
        self.vectors = table.vectors  # [words, width], of unit length

    @classmethod
    def load(cls, folder: Location | None = None, model: str = DEFAULT_MODEL) -> "Predictor":
        """A model of a folder that `speakeasy predictor` wrote, by default of the one that ships."""
        with fetched(BUILT_IN if folder is None else folder) as path:
            read_record(path)
            table = read_word_table(path)
            return cls(table, read_network(path, model, table))

    @torch.no_grad()
    def predict(self, texts: Sequence[str]) -> Tensor:
        """[texts, width]: the unit vector of the word that follows each text. A text may be empty."""
        if not isinstance(self.network, Continuous):
            raise TypeError("The categorical model predicts no vector. Use `scores`.")
        vectors: Tensor = self.network(self.states_after(texts))
        return vectors

    def states_after(self, texts: Sequence[str]) -> Tensor:
        """[texts, hidden]: the model's state at the end of each text."""
        last = torch.empty(len(texts), self.network.lstm.hidden_size)
        for places, states in self._states([tokenize(text) for text in texts]):
            last[places] = states[:, -1]
        return last

    def states_before_words(self, sentences: list[list[str]]) -> Tensor:
        """[words, hidden]: its state before each of `words_of(sentences)`."""
        found = [torch.empty(0)] * len(sentences)
        for places, states in self._states(sentences):
            for place, own in zip(places, states, strict=True):
                found[place] = own[[step for step, token in enumerate(sentences[place]) if token not in MARKS]]
        return torch.cat(found)

    @torch.no_grad()
    def scores(self, states: Tensor) -> Tensor:
        """[rows, words]: cosines to the predicted vector, or the categorical model's log-probabilities."""
        output: Tensor = self.network(states)
        if isinstance(self.network, Continuous):
            return output @ self.vectors.T
        return pad(output, (0, len(self.words) - output.shape[1]), value=-torch.inf)  # a softmax takes no new words

    @torch.no_grad()
    def _states(self, sentences: list[list[str]]) -> Iterator[tuple[list[int], Tensor]]:
        for places, ids in batches_by_length([self.table.encode(tokens) for tokens in sentences], _BATCH_TOKENS):
            yield places, self.network.states(self.table.inputs[ids])
