"""Rebuild vocab_lists/: python tools/build_vocab_lists.py eng_sentences.tsv.bz2

Needs cefrpy.
"""

import sys
from collections import Counter
from pathlib import Path

import lemminflect
import polars as pl
from cefrpy import CEFRAnalyzer

from speakeasy_batch.corpus.source import read_sentences
from speakeasy_batch.quality.safety import is_unsafe
from speakeasy_batch.words.entry import LEVELS, Entry
from speakeasy_batch.words.function_words import FUNCTION_WORDS
from speakeasy_batch.words.tokens import common_words, split_words

FOLDER = Path(__file__).parent.parent / "vocab_lists"
RANKS = 5000
MIN_COUNT = 5  # rarer words are often slips or jargon
PENN_TAGS = {"NOUN": "NN", "VERB": "VB", "ADJ": "JJ", "ADV": "RB"}


def count_words(source: Path) -> list[tuple[str, int]]:
    """Word forms that are no names, contractions or unsafe words, commonest first."""
    counts = Counter(word for sentence in read_sentences(source, Counter()) for word in split_words(sentence.lower()))
    words = [word for word in counts.keys() & common_words() if word.isascii() and word.isalpha()]
    words = [word for word in words if (len(word) > 1 or word == "a") and not is_unsafe(word, Entry("a"), ())]
    kept = {word: counts[word] for word in words}
    return sorted((kept | {"I": counts["i"]}).items(), key=lambda pair: (-pair[1], pair[0]))


def levelled(word: str, analyzer: CEFRAnalyzer) -> tuple[str, str | None, str] | None:
    """A dictionary form's row. cefrpy's tags are noisy, so one is given only where the dictionary allows no other."""
    lemmas = lemminflect.getAllLemmas(word)
    tags = [tag for tag in PENN_TAGS if word in lemmas.get(tag, ())]
    by_tag = analyzer.get_pos_level_dict_for_word(word, True, True)
    levels = [by_tag[PENN_TAGS[tag]] for tag in tags if PENN_TAGS[tag] in by_tag]
    if not levels or word in FUNCTION_WORDS or any(forms != (word,) for forms in lemmas.values()):
        return None
    return word, tags[0] if len(tags) == 1 else None, LEVELS[round(min(levels)) - 1]


def main(source: Path) -> None:
    counts = count_words(source)
    frequent = pl.DataFrame(counts[:RANKS], schema=["word", "count"], orient="row")
    frequent.with_row_index("rank", offset=1).write_csv(FOLDER / "tatoeba-frequency.csv")
    analyzer = CEFRAnalyzer()
    rows = [row for word, count in counts if count >= MIN_COUNT and (row := levelled(word, analyzer))]
    levels = pl.DataFrame(rows, schema=dict.fromkeys(["word", "pos", "cefr"], pl.String), orient="row")
    levels.sort("cefr", maintain_order=True).write_csv(FOLDER / "cefrpy-levels.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
