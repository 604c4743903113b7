"""Tag a sample of Tatoeba for tools/fit_tagger.py: python tools/tag_sentences.py eng_sentences.tsv.bz2 tagged.jsonl

Needs spaCy and its en_core_web_md, and nothing of this project, so it can run in an environment of its own.
"""

import bz2
import json
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

import spacy

TAGGED = 30_000
KEPT = 5_000
OPEN_CLASSES = ("NOUN", "VERB", "ADJ", "ADV")


def main(source: Path, out: Path) -> None:
    with bz2.open(source, "rt", encoding="utf-8") as file:
        texts = [line.rstrip("\n").split("\t")[2] for line in file]
    texts = [text for text in texts if 5 <= text.count(" ") <= 13 and text.isascii()]
    tagger = spacy.load("en_core_web_md", exclude=["parser", "ner", "lemmatizer"])
    documents = list(tagger.pipe(random.Random(0).sample(texts, TAGGED)))

    uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for token in document:
            if token.pos_ in OPEN_CLASSES:
                uses[token.lower_][token.pos_] += 1

    def interest(document: spacy.tokens.Doc) -> float:
        """High when words have their less usual tags, which only the context can tell, or are rare."""
        tokens = (token for token in document if token.pos_ in OPEN_CLASSES)
        counts = ((uses[token.lower_][token.pos_], uses[token.lower_].total()) for token in tokens)
        return sum((1 - count / total + 0.15) / count**0.5 for count, total in counts) / len(document) ** 0.5

    with out.open("w", encoding="utf-8") as file:
        for document in sorted(documents, key=interest, reverse=True)[:KEPT]:
            tags = [(token.idx, token.idx + len(token), token.pos_) for token in document]
            print(json.dumps({"sentence": document.text, "tags": tags}), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
