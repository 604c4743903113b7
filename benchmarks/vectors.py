"""Which word vectors serve K2T better: the model's own embeddings, or word2vec trained on the corpus.

    python -m benchmarks.vectors SENTENCES WORDLIST --words 100

It draws one round of the `thesis` preset with each, and with no K2T.
"""

import argparse
import statistics
import tempfile
from collections import Counter
from pathlib import Path

import torch
from gensim.models import Word2Vec

from speakeasy_batch.corpus.source import read_sentences
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.quality.assessor import Assessor
from speakeasy_batch.settings import Settings
from speakeasy_batch.words.lists import read_word_lists
from speakeasy_batch.words.tokens import split_words
from speakeasy_batch.writers.decoder import DecoderWriter
from speakeasy_batch.writers.writer import Draw


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("wordlist")
    parser.add_argument("--words", type=int, default=100)
    parser.add_argument("--model", default="speakeasy-gpt2")
    options = parser.parse_args()

    entries = read_word_lists([options.wordlist]).entries[: options.words]
    thesis = Settings.preset("thesis", model=options.model, guarantee=False)
    model, assessor = LanguageModel.load(thesis.model, "auto", torch.device("cpu")), Assessor(thesis)
    corpus = [split_words(sentence.lower()) for sentence in read_sentences(options.sentences, Counter())]
    table = Word2Vec(corpus, vector_size=100, min_count=3, epochs=5, workers=1).wv
    print(f"word2vec knows {sum(entry.word.lower() in table for entry in entries)} of {len(entries)} words")
    with tempfile.NamedTemporaryFile(suffix=".bin") as file:
        table.save_word2vec_format(file.name, binary=True)
        trials = {"no K2T": {"k2t_lambda": 0}, "own embeddings": {}, "word2vec": {"vectors": file.name}}
        for name, changes in trials.items():
            drafts = DecoderWriter(model, thesis.changed(changes)).write([Draw(entry, 3) for entry in entries])
            screened = [assessor.screen(e, draft.text) for e, own in zip(entries, drafts, strict=True) for draft in own]
            with_word = [candidate for candidate in screened if candidate.assessment.spans]
            assessor.measure(with_word)
            perplexity = statistics.median(candidate.assessment.perplexity for candidate in with_word)
            similarity = statistics.fmean(candidate.assessment.keyword_similarity for candidate in with_word)
            print(
                f"{name}: word in {len(with_word) / len(screened):.1%} of {len(screened)}, "
                f"median perplexity {perplexity:.1f}, keyword similarity {similarity:.3f}"
            )


if __name__ == "__main__":
    main()
