"""Rebuild assets/word_levels.tsv.gz from cefrpy and wordfreq: python tools/build_word_levels.py

A row is a word, its level (1 to 6) and its Zipf frequency. Run tools/fit_level.py afterwards.
"""

import gzip
import unicodedata

import lemminflect
import numpy as np
import wordfreq
from cefrpy import CEFRAnalyzer

from speakeasy_batch.quality.level import WORD_TABLE

WORDS = 60_000
# For the words that cefrpy lacks: the level at Zipf frequencies from rare to common.
LEVEL_BY_ZIPF = ([2.5, 3.3, 4.0, 4.6, 5.2], [6, 5, 4, 3, 2])


def main() -> None:
    analyzer = CEFRAnalyzer()
    rows = []
    for word in sorted(filter(is_plain_word, wordfreq.top_n_list("en", WORDS))):
        unaccented = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
        family = {unaccented, *(lemma for lemmas in lemminflect.getAllLemmas(word).values() for lemma in lemmas)}
        zipf = max(wordfreq.zipf_frequency(form, "en") for form in {word, *family})
        levels = [level for form in family for level in analyzer.get_pos_level_dict_for_word(form, True, True).values()]
        level = min(levels, default=np.interp(zipf, *LEVEL_BY_ZIPF))
        rows.append(f"{word}\t{level:.1f}\t{zipf:.1f}\n")
    WORD_TABLE.write_bytes(gzip.compress("".join(rows).encode(), mtime=0))


def is_plain_word(word: str) -> bool:
    return word.replace("'", "").isalpha() and not word.endswith("'s") and max(word) <= "ÿ"


if __name__ == "__main__":
    main()
