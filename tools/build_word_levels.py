"""Rebuild assets/word_levels.tsv.gz: python tools/build_word_levels.py eng_sentences.tsv.bz2

A row is a word, its level (1 to 6) from cefrpy, and its Zipf frequency in Tatoeba. Run tools/fit_level.py afterwards.
"""

import bz2
import gzip
import math
import re
import sys
import unicodedata
from collections import Counter
from pathlib import Path

import lemminflect
import numpy as np
from cefrpy import CEFRAnalyzer

from speakeasy_batch.quality.level import WORD_TABLE

# For the words that cefrpy lacks: the level at Zipf frequencies from rare to common.
LEVEL_BY_ZIPF = ([2.5, 3.3, 4.0, 4.6, 5.2], [6, 5, 4, 3, 2])


def main(source: Path) -> None:
    with bz2.open(source, "rt", encoding="utf-8") as file:
        counts = Counter(word for line in file for word in re.findall(r"[a-zß-öø-ÿ]+", line.split("\t")[2].lower()))
    total = counts.total()
    words = {word for word, count in counts.items() if count > 1}
    words |= {form for word in words for forms in lemminflect.getAllInflections(word).values() for form in forms}

    analyzer = CEFRAnalyzer()
    rows = []
    for word in sorted(filter(str.isalpha, words)):
        unaccented = unicodedata.normalize("NFKD", word).encode("ascii", "ignore").decode()
        family = {unaccented, *(lemma for lemmas in lemminflect.getAllLemmas(word).values() for lemma in lemmas)}
        zipf = math.log10(max(1, *(counts[form] for form in {word, *family})) / total * 1e9)
        levels = [level for form in family for level in analyzer.get_pos_level_dict_for_word(form, True, True).values()]
        level = min(levels, default=np.interp(zipf, *LEVEL_BY_ZIPF))
        rows.append(f"{word}\t{level:.1f}\t{zipf:.1f}\n")
    WORD_TABLE.write_bytes(gzip.compress("".join(rows).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
