"""The CEFR level of a word or a sentence, from 1 (A1) to 6 (C2), with no model.

tools/build_word_levels.py makes the word table, and tools/fit_level.py the weights.
"""

import gzip
import json
import math
import re
from functools import cache
from statistics import fmean

from speakeasy_batch.assets import ASSETS
from speakeasy_batch.words.entry import LEVELS
from speakeasy_batch.words.forms import PLAIN_MARKS
from speakeasy_batch.words.function_words import FUNCTION_WORDS
from speakeasy_batch.words.matching import Spans
from speakeasy_batch.words.tokens import WORD, is_name, without_clitic

WORD_TABLE = ASSETS / "word_levels.tsv.gz"
WEIGHTS = ASSETS / "sentence_level.json"

_COMMON_ZIPF = 6.0  # a word that is once in every thousand, or commoner, has no rarity
_UNKNOWN_WORD = (6.0, 4.0)
_EASY_WORD = (1.0, 0.0)
_NEGATED = {"can't": "can", "won't": "will", "shan't": "shall", "ain't": "is"}
_CLAUSE_OPENERS = re.compile(
    r"\b(?:that|which|who|whom|whose|because|although|though|if|unless|whether|while|whereas|when|since|until)\b"
)


def word_level(word: str) -> float:
    """The level of a word's easiest sense. An inflected form has its lemma's, and an unknown word is C2."""
    return _difficulty(word.translate(PLAIN_MARKS).lower())[0]


def sentence_level(sentence: str, spans: Spans) -> float:
    """The level of reader that a sentence needs. Names, numbers and the words at `spans` count as easy."""
    weights = _weights()
    level = weights["intercept"] + sum(weights[name] * value for name, value in features(sentence, spans).items())
    return min(max(level, 1.0), float(len(LEVELS)))


def level_name(level: float) -> str:
    """The nearest of A1 to C2."""
    return LEVELS[min(max(math.floor(level + 0.5), 1), len(LEVELS)) - 1]


def features(sentence: str, spans: Spans) -> dict[str, float]:
    """What makes a sentence hard. More of any of them never makes it easier."""
    text = sentence.translate(PLAIN_MARKS)
    tokens = list(WORD.finditer(text))
    words = [
        token[0].lower()
        for place, token in enumerate(tokens)
        if not is_name(token[0], opens_sentence=place == 0)
        and not any(start < token.end() and token.start() < end for start, end in spans)
        and not token[0][0].isdigit()
    ]
    content = [word for word in dict.fromkeys(words) if word not in FUNCTION_WORDS]
    levels, rarities = zip(*map(_difficulty, content), _EASY_WORD, _EASY_WORD, _EASY_WORD, strict=True)
    hardest, rarest = sorted(levels, reverse=True), sorted(rarities, reverse=True)
    return {
        "length": math.log1p(len(tokens)),
        "content_words": math.sqrt(len(content)),
        "hardest_word": hardest[0],
        "second_hardest_word": hardest[1],
        "third_hardest_word": hardest[2],
        "mean_level": fmean(levels),
        "rarest_word": rarest[0],
        "mean_rarity": fmean(rarities),
        "long_words": math.sqrt(sum(max(len(word) - 5, 0) for word in content)),
        "clauses": math.sqrt(len(_CLAUSE_OPENERS.findall(" ".join(words)))),
    }


def _difficulty(word: str) -> tuple[float, float]:
    """A word's level, and its rarity in powers of ten."""
    table = _word_table()
    word = without_clitic(_NEGATED.get(word, word)).removesuffix("n't")
    if word in table:
        return table[word]
    if "-" in word:
        return max(map(_difficulty, word.split("-")))
    if "'" in word:
        return _difficulty(word.rpartition("'")[2])  # "o'clock"
    return _UNKNOWN_WORD if any(map(str.isalpha, word)) else _EASY_WORD


@cache
def _word_table() -> dict[str, tuple[float, float]]:
    rows = (line.split("\t") for line in gzip.decompress(WORD_TABLE.read_bytes()).decode().splitlines())
    return {word: (float(level), max(_COMMON_ZIPF - float(zipf), 0.0)) for word, level, zipf in rows}


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS.read_text(encoding="utf-8"))["weights"])
