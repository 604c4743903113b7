"""The tables of docs/predictor-thesis.md. Each part gives a header and then its rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from torch import Tensor

from speakeasy_batch.errors import InputError
from speakeasy_batch.models.hardware import keep_freed_memory
from speakeasy_batch.models.predictor.folder import BUILT_IN, read_word_table
from speakeasy_batch.models.predictor.text import words_of
from speakeasy_batch.research.predictor import decoding, metrics, paraphrase, subwords
from speakeasy_batch.research.predictor.corpora import Sizes, Sources
from speakeasy_batch.research.predictor.gate import GateLearner
from speakeasy_batch.research.predictor.setups import Setup
from speakeasy_batch.research.predictor.study import Result, Study, kept, new_learner, summary
from speakeasy_batch.storage import is_uri, writer_lock
from speakeasy_batch.storage.locations import refuse_vanishing_output

Rows = Iterator[list[str]]

SIZES, SMALL = Sizes(), Setup()
CHANGES = {
    "None": SMALL,
    "No whitening": replace(SMALL, whitened=False),
    "A flat softmax": replace(SMALL, flat=True),
    "200 dimensions": replace(SMALL, width=200),
    "Reuters": replace(SMALL, corpus="reuters"),
    "Brown": replace(SMALL, corpus="brown"),
    "A large test": replace(SMALL, large_test=True),
    "A short softmax": replace(SMALL, short_softmax=True),
}
LARGER = replace(SMALL, scale=4)
SHORT = replace(LARGER, short_softmax=True)
TRAINING = {  # by tokens of training text
    "1.6 million": LARGER,
    "1.6 million, second seed": replace(LARGER, seed=1),
    "1.6 million, large test": replace(LARGER, large_test=True),
    "1.6 million, short softmax": SHORT,
    "1.6 million, short softmax, second seed": replace(SHORT, seed=1),
    "1.6 million, short softmax, large test": replace(SHORT, large_test=True),
    "4 million, short softmax": replace(SHORT, scale=10),
    "4 million, short softmax, large test": replace(SHORT, scale=10, large_test=True),
}
WEIGHTS = (0.1, 0.5, 0.9)
_SCORES = ["Top-1", "Types"]


def causes(study: Study) -> Rows:
    return _compared(study, CHANGES)


def training(study: Study) -> Rows:
    return _compared(study, TRAINING)


def baselines(study: Study) -> Rows:
    yield ["Model", *_SCORES]
    flat = replace(SMALL, flat=True)
    for model in ("categorical", "unlikelihood", "continuous", "adversarial"):
        yield [model, *_cells(study.result(flat, model))]
    for name, result in kept(study.path(flat, "subword", ".json"), partial(_subword, study, flat)).items():
        yield [name, *_cells(result)]


def interpolation(study: Study) -> Rows:
    yield ["Weight of the softmax", *_SCORES]
    for name, result in kept(study.path(SMALL, "gate", ".json"), partial(_mixtures, study, SMALL)).items():
        yield [name, *_cells(result)]


def spaces(study: Study) -> Rows:
    yield ["Vectors", *_SCORES, "Whitened, top-1", "Types"]
    for space in ("word2vec", "glove", "fasttext"):
        results = (study.result(replace(SMALL, space=space, whitened=white), "continuous") for white in (False, True))
        yield [space, *(cell for result in results for cell in _cells(result))]


def paraphrases(study: Study) -> Rows:
    groups = ("rare", "common", "rare, split", "rare, whole", "common, split", "common, whole")
    yield ["Encoder", *groups]
    nouns = paraphrase.Nouns(study.sources.nltk_data / "corpora/wordnet")
    probes = paraphrase.draw_probes(study.sources.tagged_brown(), nouns, read_word_table(BUILT_IN).index)
    for encoder in paraphrase.ENCODERS:
        path = study.path(replace(SMALL, corpus="brown"), encoder.partition("/")[2], ".json")
        counts = kept(path, partial(paraphrase.count_hits, encoder, probes))
        yield [encoder, *(f"{counts.get(f'{own} hits', 0)} of {counts.get(f'{own} probes', 0)}" for own in groups)]


PARTS: dict[str, Callable[[Study], Rows]] = {
    part.__name__: part for part in (training, causes, baselines, interpolation, spaces, paraphrases)
}


def tables(sources: Sources, out: str, only: str | None = None, sizes: Sizes = SIZES) -> Iterator[str]:
    """Each part's table in Markdown. What `out` already holds is not made again."""
    if only is not None and only not in PARTS:
        raise InputError(f"--only takes one of {', '.join(PARTS)}, not {only!r}.")
    if is_uri(out):
        raise InputError("--out must be a folder on this machine.")
    refuse_vanishing_output(out)
    sources.check()
    with writer_lock(out):
        keep_freed_memory()
        study = Study(sources, Path(out), sizes)
        for name in [only] if only else PARTS:
            header, *rows = PARTS[name](study)
            yield "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _compared(study: Study, setups: dict[str, Setup]) -> Rows:
    yield ["Change", "Test words", "Softmax top-1", "Types", "Guessed", "Continuous top-1", "Types", "Guessed", "Ratio"]
    for name, setup in setups.items():
        softmax, vector = (study.result(setup, model) for model in ("categorical", "continuous"))
        cells = [cell for result in (softmax, vector) for cell in (*_cells(result), f"{result['guessed']:,}")]
        yield [name, f"{softmax['tokens']:,}", *cells, f"{vector['types_1'] / max(softmax['types_1'], 1):.2f}"]


def _subword(study: Study, setup: Setup) -> Result:
    splits = study.splits(setup)
    pieces = kept(study.path(setup.of_text(), "pieces", ".json"), partial(subwords.train_pieces, splits.train))
    train, validation = (subwords.in_pieces(part, pieces)[0] for part in (splits.train, splits.validation))
    learner = new_learner(setup, "subword", study.table(setup, "piece-vectors", train))
    model = subwords.Stepper(study.trained(setup, learner, train, validation))
    strict, lenient = subwords.word_trials(model, splits.test, pieces)
    table = study.table(setup)
    return {"subword": summary(strict, table), "subword, by Algorithm 1": summary(lenient, table)}


def _mixtures(study: Study, setup: Setup) -> Result:
    splits = study.splits(setup)
    rivals = study.predictor(setup, "categorical"), study.predictor(setup, "adversarial")
    unseen = splits.further[: 2 * len(splits.test)]  # on their own training text the two would be right too often
    gate = study.trained(replace(setup, epochs=1), GateLearner(*rivals, setup.seed), unseen, splits.validation)
    learnt = gate.network(gate.states_before_words(splits.test)).detach().sigmoid()
    weights: dict[str, float | Tensor] = {str(weight): weight for weight in WEIGHTS}
    weights |= {"learnt": learnt, "learnt, rounded": learnt.round()}
    softmax, vector = (decoding.scorer(rival, rival.states_before_words(splits.test)) for rival in rivals)
    targets, results = words_of(splits.test), {}
    for name, weight in weights.items():
        guesses = decoding.best_words(decoding.interpolated(softmax, vector, weight), len(targets), gate.words)
        results[name] = summary(metrics.trials(targets, guesses), gate.table)
    return results


def _cells(result: Result) -> list[str]:
    return ["{top_1:.2%} ({top_10:.2%})".format(**result), "{types_1:,} ({types_10:,})".format(**result)]
