"""Rebuild assets/common_words.txt: python tools/build_common_words.py eng_sentences.tsv.bz2

Corpus indexes depend on this list, so a new one needs a new index format.
"""

import sys
from collections import Counter
from pathlib import Path

from speakeasy_batch.assets import ASSETS
from speakeasy_batch.corpus.source import read_sentences
from speakeasy_batch.words.tokens import split_words, without_clitic


def main(source: Path) -> None:
    lower: Counter[str] = Counter()
    capital: Counter[str] = Counter()
    for sentence in read_sentences(source, Counter()):
        if any(mark in sentence[:-1] for mark in '.!?"“:'):
            continue  # a second sentence or a quotation may start inside, with a capital that is no name's
        for word in split_words(sentence.replace("’", "'"))[1:]:
            (lower if word[0].islower() else capital)[without_clitic(word).lower()] += 1
    words = sorted(word for word, count in lower.items() if count > capital[word] and "-" not in word)
    (ASSETS / "common_words.txt").write_text("\n".join(words) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
