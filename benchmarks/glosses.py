"""Whether a Spanish gloss can choose among WordNet's definitions of an ambiguous noun, by multilingual SBERT.

    python -m benchmarks.glosses

labels/glosses.tsv is model-labelled. Its `sense` is the place of the right definition among those that `words` prints.
"""

from pathlib import Path

import polars as pl
import torch

from speakeasy_batch.models.embedder import Embedder
from speakeasy_batch.translation.checks import MEANING_MODEL
from speakeasy_batch.words.senses import rival_senses

CLEAR_LEAD = 0.1  # in cosine, over the next definition


def main() -> None:
    embed, picks = Embedder(torch.device("cpu"), model=MEANING_MODEL), []
    for word, gloss, sense in pl.read_csv(Path(__file__).parent / "labels" / "glosses.tsv", separator="\t").rows():
        vectors = torch.from_numpy(embed([gloss, *rival_senses(word, "NOUN")]))
        cosines, places = (vectors[1:] @ vectors[0]).topk(2)
        picks.append((int(places[0]) + 1 == sense, float(cosines[0] - cosines[1])))
    for lead in (0.0, CLEAR_LEAD):
        right = [is_right for is_right, own in picks if own >= lead]
        print(f"With a lead of {lead} or more: {sum(right)} right of {len(right)}")


if __name__ == "__main__":
    main()
