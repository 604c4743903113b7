"""The experiment's three corpora, each cut to the same numbers of tokens."""

import html
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from speakeasy_batch.corpus.source import read_sentences
from speakeasy_batch.errors import InputError
from speakeasy_batch.models.predictor.text import tokenize
from speakeasy_batch.training.predictor.sentences import sentence_key

MAX_TOKENS = 64  # of a sentence; the longer ones of Reuters are tables
TEST_MULTIPLE = 10
_NEEDED = ("reuters/training", "reuters/test", "brown/ca01", "wordnet/data.noun", "wordnet/index.noun")
_PARAGRAPH = re.compile(r"\n {4,}")
_SENTENCE_END = re.compile(r'(?<=[a-z\d>)][.?!]) (?=[A-Z"])')

Text = list[list[str]]


class Sizes(NamedTuple):
    """In tokens."""

    train: int = 400_000
    validation: int = 20_000
    test: int = 60_000


@dataclass(frozen=True)
class Splits:
    train: Text
    validation: Text
    test: Text
    further: Text  # with `test`, ten times its size, or as much as the corpus has left
    left_out: Counter[str]


@dataclass(frozen=True)
class Sources:
    tatoeba: Path
    nltk_data: Path

    def check(self) -> None:
        if not self.tatoeba.is_file():
            raise InputError(f"{self.tatoeba} is not a file. Give a Tatoeba export.")
        if missing := [name for name in _NEEDED if not (self.nltk_data / "corpora" / name).exists()]:
            raise InputError(f"{self.nltk_data} lacks corpora/{missing[0]}. Give NLTK's data folder, unzipped.")

    def sentences(self, corpus: str) -> list[str]:
        if corpus == "tatoeba":
            return read_sentences(self.tatoeba, Counter())
        if corpus == "brown":
            return [" ".join(word for word, _ in tagged) for tagged in self.tagged_brown()]
        stories = sorted((self.nltk_data / "corpora/reuters").glob("t*/*"))
        return [sentence for story in stories for sentence in story_sentences(story.read_text(encoding="latin-1"))]

    def tagged_brown(self) -> Iterator[list[tuple[str, str]]]:
        for file in sorted((self.nltk_data / "corpora/brown").glob("c[a-r][0-9][0-9]")):
            for line in file.read_text(encoding="latin-1").splitlines():
                if parts := [token.rpartition("/") for token in line.split()]:
                    yield [('"' if word in ("``", "''") else word, tag) for word, _, tag in parts]


def story_sentences(story: str) -> list[str]:
    """Of a Reuters story, below its headline."""
    paragraphs = _PARAGRAPH.split(html.unescape(story).partition("\n")[2])
    return [found for paragraph in paragraphs for found in _SENTENCE_END.split(" ".join(paragraph.split())) if found]


def split(sentences: list[str], sizes: Sizes, seed: int, scale: int = 1) -> Splits:
    """Sentences go to the parts at random. `scale` multiplies the training part, and leaves the others as they are."""
    left_out: Counter[str] = Counter()
    usable = _usable(random.Random(seed).sample(sentences, len(sentences)), left_out)
    train, validation, test, further = (_take(usable, size) for size in (*sizes, sizes.test * (TEST_MULTIPLE - 1)))
    train += _take(usable, sizes.train * (scale - 1))
    if not further or sum(map(len, train)) < sizes.train * scale:
        raise InputError(f"A corpus is too small to give {sizes.train * scale:,} tokens to train on, and a test.")
    return Splits(train, validation, test, further, left_out)


def _usable(sentences: list[str], left_out: Counter[str]) -> Iterator[list[str]]:
    seen: set[str] = set()
    for tokens in map(tokenize, sentences):
        key = sentence_key(tokens)
        if not key or len(tokens) > MAX_TOKENS:
            left_out["too_long" if key else "no_words"] += 1
        elif key in seen:
            left_out["duplicate"] += 1
        else:
            seen.add(key)
            yield tokens


def _take(sentences: Iterator[list[str]], tokens: int) -> Text:
    taken: Text = []
    while tokens > 0 and (sentence := next(sentences, None)):
        taken.append(sentence)
        tokens -= len(sentence)
    return taken
