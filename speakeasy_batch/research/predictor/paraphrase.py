"""The thesis's paraphrase probe (its 6.4): does BERTScore put `dog` nearer to `poodle` than to `cat`?"""

import random
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from speakeasy_batch.models.batching import batches_by_length
from speakeasy_batch.models.hub import model_folder
from speakeasy_batch.models.linears import pack_linears

ENCODERS = {"google-bert/bert-base-uncased": 9, "FacebookAI/roberta-base": 10}  # with the layer that BERTScore reads
PROBES = 150  # for rare words, and for common ones
TOKENS = range(6, 21)  # of a sentence


class Probe(NamedTuple):
    """One sentence, with a word, with its hypernym, and with a sibling of the hypernym."""

    word: str
    hypernym: str
    sibling: str


class Nouns:
    """WordNet's nouns, each in its commonest sense."""

    def __init__(self, wordnet: Path) -> None:
        self.sense = {fields[0]: fields[-int(fields[2])] for fields in _records(wordnet / "index.noun")}
        self.lemmas: dict[str, list[str]] = defaultdict(list)
        for lemma, sense in self.sense.items():
            self.lemmas[sense].append(lemma)
        self.parent: dict[str, str] = {}
        self.children: dict[str, list[str]] = defaultdict(list)
        for fields in _records(wordnet / "data.noun"):
            if "@" in fields:
                self.parent[fields[0]] = fields[fields.index("@") + 1]
                self.children[self.parent[fields[0]]].append(fields[0])

    def relatives(self, word: str, common: Container[str]) -> tuple[list[str], list[str]]:
        """The common words for its hypernym, and for that hypernym's siblings."""
        hypernym = self.parent.get(self.sense.get(word, ""), "")
        siblings = [sense for sense in self.children[self.parent.get(hypernym, "")] if sense != hypernym]
        above, beside = (
            [lemma for sense in senses for lemma in self.lemmas[sense] if lemma in common]
            for senses in ([hypernym], siblings)
        )
        return above, beside


def draw_probes(
    tagged: Iterable[list[tuple[str, str]]], nouns: Nouns, common: Container[str], seed: int = 0
) -> dict[str, list[Probe]]:
    """For rare words and common ones. A word is probed once, and never after an `a`, which may not fit the others."""
    draws, sentences = random.Random(seed), [sentence for sentence in tagged if len(sentence) in TOKENS]
    uses = defaultdict(list)
    for sentence in sentences:
        words = [word for word, _ in sentence]
        for place, (word, tag) in enumerate(sentence[1:], start=1):
            if tag == "nn" and word.isalpha() and word.islower() and words[place - 1].lower() not in ("a", "an"):
                uses[word].append((words, place))
    probes: dict[str, list[Probe]] = {"rare": [], "common": []}
    for word in draws.sample(sorted(uses), len(uses)):
        above, beside = nouns.relatives(word, common)
        if above and beside:
            words, place = draws.choice(uses[word])
            fillers = (word, draws.choice(above), draws.choice(beside))
            texts = (" ".join([*words[:place], filler, *words[place + 1 :]]) for filler in fillers)
            probes["common" if word in common else "rare"].append(Probe(*texts))
    return {band: own[:PROBES] for band, own in probes.items()}


def bert_score(first: Tensor, second: Tensor) -> float:
    """F1 of two sentences' states, [tokens, width]. The marks at their ends can be matched, but do not count."""
    cosines = normalize(first, dim=1) @ normalize(second, dim=1).T
    recall, precision = cosines[1:-1].amax(1).mean(), cosines[:, 1:-1].amax(0).mean()
    return float(2 * precision * recall / (precision + recall))


@torch.no_grad()
def count_hits(encoder: str, probes: dict[str, list[Probe]]) -> Counter[str]:
    """The hits and probes of each band, and of those in it whose word takes more pieces than the sibling."""
    from transformers import AutoModel, AutoTokenizer

    folder = model_folder(encoder)
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder, add_pooling_layer=False)
    model.encoder.layer = model.encoder.layer[: ENCODERS[encoder]]
    pack_linears(model.eval(), "float32")
    texts = [text for own in probes.values() for probe in own for text in probe]
    states: dict[str, Tensor] = {}
    for rows, ids in batches_by_length(tokenizer(texts)["input_ids"], 2048):
        states.update(zip((texts[row] for row in rows), model(input_ids=ids).last_hidden_state, strict=True))
    counts: Counter[str] = Counter()
    for band, own in probes.items():
        for probe in own:
            word, hypernym, sibling = (states[text] for text in probe)
            for group in (band, f"{band}, {'split' if len(word) > len(sibling) else 'whole'}"):
                counts[f"{group} probes"] += 1
                counts[f"{group} hits"] += bert_score(hypernym, word) > bert_score(hypernym, sibling)
    return counts


def _records(path: Path) -> Sequence[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line.partition("|")[0].split() for line in lines if not line.startswith(" ")]
