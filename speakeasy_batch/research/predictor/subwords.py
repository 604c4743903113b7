"""The thesis's subword baseline (its 3.4.6): a softmax over WordPiece's pieces, decoded to whole words."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

import torch
from tokenizers import Tokenizer, models, trainers
from torch import Tensor

from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.predictor.model import Predictor
from speakeasy_batch.models.predictor.text import MARKS, UNKNOWN, words_of
from speakeasy_batch.research.predictor.corpora import Text
from speakeasy_batch.research.predictor.decoding import GUESSES
from speakeasy_batch.research.predictor.metrics import Trial
from speakeasy_batch.research.predictor.whole_words import MAX_PIECES

PIECES = 2000
GOES_ON = "##"  # opens a piece that continues a word
_SENTENCES = 400  # decoded together


class PieceModel(Protocol):
    pieces: list[str]

    def scores(self, states: Tensor) -> Tensor:
        """[rows, pieces]; more is likelier to come next."""

    def advance(self, states: Tensor, pieces: Tensor) -> Tensor:
        """The states once each has read its piece."""


def train_pieces(sentences: Text) -> dict[str, int]:
    tokenizer = Tokenizer(models.WordPiece(unk_token=UNKNOWN))
    trainer = trainers.WordPieceTrainer(vocab_size=PIECES, special_tokens=[UNKNOWN], show_progress=False)
    tokenizer.train_from_iterator(Counter(words_of(sentences)).elements(), trainer)
    return dict(tokenizer.get_vocab())


def in_pieces(sentences: Text, pieces: dict[str, int]) -> tuple[Text, list[list[int]]]:
    """The sentences in pieces, and for each the places of its words' first pieces."""
    model = models.WordPiece(pieces, unk_token=UNKNOWN)
    spelt = {word: [piece.value for piece in model.tokenize(word)] for word in set(words_of(sentences))}
    texts: Text = [[] for _ in sentences]
    starts: list[list[int]] = [[] for _ in sentences]
    for tokens, text, own in zip(sentences, texts, starts, strict=True):
        for token in tokens:
            if token not in MARKS:
                own.append(len(text))
            text += spelt.get(token, [token])
    return texts, starts


class Stepper:
    """A predictor of pieces, one step at a time. A state is [2, layers, hidden]: the LSTM's outputs and cells."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor, self.pieces, self.lstm = predictor, predictor.words, predictor.network.lstm

    def scores(self, states: Tensor) -> Tensor:
        return self.predictor.scores(states[:, 0, -1])

    @torch.no_grad()
    def advance(self, states: Tensor, pieces: Tensor) -> Tensor:
        inputs = self.predictor.table.inputs[pieces, None] * self.lstm.input_size**0.5  # as `Body.states` scales them
        after = self.lstm(inputs, tuple(states.permute(1, 2, 0, 3).contiguous()))[1]
        return torch.stack(after).permute(2, 0, 1, 3)

    def states_before(self, texts: Text, places: list[list[int]]) -> Tensor:
        """The state before each of these places of each text, in order."""
        found = [torch.empty(0)] * len(texts)
        for rows, ids in batches_by_length([self.predictor.table.encode(text) for text in texts], 8192):
            steps = [torch.zeros(len(ids), 2, self.lstm.num_layers, self.lstm.hidden_size)]
            for pieces in ids.T[:-1]:
                steps.append(self.advance(steps[-1], pieces))
            for row, own in zip(rows, torch.stack(steps[1:], dim=1), strict=True):
                found[row] = own[places[row]]
        return torch.cat(found)


def word_trials(model: Stepper, sentences: Text, pieces: dict[str, int]) -> tuple[list[Trial], list[Trial]]:
    """With the first guess as the model ends it, and as Algorithm 1 judges it. The top ten are Algorithm 2's."""
    strict, lenient = [], []
    for start in range(0, len(sentences), _SENTENCES):
        group = sentences[start : start + _SENTENCES]
        targets, states = words_of(group), model.states_before(*in_pieces(group, pieces))
        ones, tens = (reached(model, states, targets, guesses) for guesses in (1, GUESSES))
        for place, (target, first) in enumerate(zip(targets, first_words(model, states), strict=True)):
            strict.append(Trial(target, first, place in tens))
            lenient.append(Trial(target, target if place in ones else first, place in tens))
    return strict, lenient


def first_words(model: PieceModel, states: Tensor) -> list[str]:
    """The likeliest piece each time, until it is one that does not go on with the word."""
    words, rows, goes_on = [""] * len(states), torch.arange(len(states)), _goes_on(model)
    pieces = model.scores(states).masked_fill(goes_on, -torch.inf).argmax(-1)
    for _ in range(MAX_PIECES):
        for row, piece in zip(rows.tolist(), pieces.tolist(), strict=True):
            words[row] += model.pieces[piece].removeprefix(GOES_ON)
        states = model.advance(states, pieces)
        pieces = model.scores(states).argmax(-1)
        unfinished = goes_on[pieces]
        if not unfinished.any():
            break
        rows, states, pieces = rows[unfinished], states[unfinished], pieces[unfinished]
    return words


def reached(model: PieceModel, states: Tensor, targets: Sequence[str], guesses: int) -> set[int]:
    """The places whose target can be spelt with one of the likeliest `guesses` pieces at every step.

    These are the thesis's Algorithms 1 and 2, for 1 guess and 10. Neither asks that the model end the word there.
    """
    found: set[int] = set()
    paths, scores = list(enumerate(targets)), model.scores(states).masked_fill(_goes_on(model), -torch.inf)
    while True:  # a path is a place, and what is left to spell of its target
        steps = []
        for path, ((place, rest), own) in enumerate(zip(paths, scores.topk(guesses).indices.tolist(), strict=True)):
            for piece in own:
                if rest == (text := model.pieces[piece]):
                    found.add(place)
                elif rest.startswith(text):
                    steps.append((path, piece, place, GOES_ON + rest[len(text) :]))
        if not (steps := [step for step in steps if step[2] not in found]):
            return found
        states = model.advance(states[[step[0] for step in steps]], torch.tensor([step[1] for step in steps]))
        paths, scores = [step[2:] for step in steps], model.scores(states)


def _goes_on(model: PieceModel) -> Tensor:
    return torch.tensor([piece.startswith(GOES_ON) for piece in model.pieces])
