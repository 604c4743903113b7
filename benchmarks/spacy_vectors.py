"""Writes the word vectors of a spaCy pipeline as a word2vec file, which the setting `vectors` takes.

pip install spacy && python -m spacy download en_core_web_lg
python -m benchmarks.spacy_vectors en_core_web_lg outputs/vectors.bin
"""

import argparse

import spacy
from gensim.models import KeyedVectors

WORDS = 200_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pipeline", help="its name or folder")
    parser.add_argument("file")
    options = parser.parse_args()
    vocabulary = spacy.load(options.pipeline).vocab
    rows = {vocabulary.strings[key]: row for key, row in vocabulary.vectors.key2row.items()}
    # The commonest words have the first rows. The format ends a word at a space.
    words = sorted((word for word in rows if word.split() == [word]), key=rows.__getitem__)[:WORDS]
    table = KeyedVectors(vocabulary.vectors_length)
    table.add_vectors(words, vocabulary.vectors.data[[rows[word] for word in words]])
    table.save_word2vec_format(options.file, binary=True)


if __name__ == "__main__":
    main()
