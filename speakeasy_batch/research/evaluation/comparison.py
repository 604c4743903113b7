"""The rows of `evaluate`: one for each bank, and one for Tatoeba."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from speakeasy_batch.bank.manifest import read_manifest
from speakeasy_batch.bank.schema import Row
from speakeasy_batch.corpus.index import BUILT_IN, read_corpus_manifest
from speakeasy_batch.errors import InputError
from speakeasy_batch.progress import progress, say
from speakeasy_batch.research.evaluation import tatoeba, vocabulary
from speakeasy_batch.research.evaluation.bootstrap import Draws, estimates, resample
from speakeasy_batch.research.evaluation.mauve_scores import Reference, choose_reference, mauve_draws, mauve_notes
from speakeasy_batch.research.evaluation.results import check_folder, write_results
from speakeasy_batch.research.evaluation.samples import Sample, common_words, read_samples
from speakeasy_batch.research.evaluation.tables import evaluation_tables
from speakeasy_batch.settings import Settings
from speakeasy_batch.storage import Location


@dataclass(frozen=True)
class Comparison:
    rows: list[Row]
    samples: list[Sample]  # one for each row
    notes: list[str]  # what a reader of the figures must know


def evaluate(
    banks: Location | Sequence[Location],
    *,
    corpus: Location | None = None,
    mauve_model: str | None = None,
    out: Location | None = None,
) -> list[Row]:
    """A row of metrics for each bank, on the words that all of them have, and a last one for Tatoeba.

    MAUVE needs `corpus`. `out` is a folder for the tables and plots. docs/evaluation.md explains the rows' keys.
    """
    banks = [banks] if isinstance(banks, str | Path) else banks
    if not banks:
        raise InputError("Name at least one bank to evaluate.")
    for bank in banks:
        read_manifest(bank)  # a mistyped name is refused before the corpus is read or a model fetched
    if out is not None:
        check_folder(out, banks)
    reference = choose_reference(corpus, mauve_model)
    return evaluate_against(read_samples(banks), reference, out)


def evaluate_against(samples: list[Sample], reference: Reference | None, out: Location | None) -> list[Row]:
    comparison = compare(samples, reference)
    if out is not None:
        from speakeasy_batch.research.evaluation.plots import distribution_plots

        tables = evaluation_tables(comparison.rows)
        write_results(out, comparison.rows, tables, comparison.notes, distribution_plots(comparison.samples))
    return comparison.rows


def compare(samples: list[Sample], reference: Reference | None) -> Comparison:
    notes: list[str] = []
    samples = _comparable(samples, notes)
    texts = [sample.sentences["sentence"].to_list() for sample in samples]
    notes += mauve_notes(texts, reference)
    say("\n".join(notes))
    mauves = mauve_draws(texts, reference)

    counts = tatoeba.word_counts()
    bands = vocabulary.word_bands(samples[0].entries["word"], counts)
    spectra, draws, by_band = [], [], []
    with progress("Measuring", len(samples), "banks") as advance:
        for place, sample in enumerate(samples):
            likeness = vocabulary.self_similarity(sample.sentences)
            samples[place] = sample = replace(sample, entries=sample.entries.join(likeness, on="entry_id", how="left"))
            spectra.append(vocabulary.spectra(sample.sentences, counts))
            draws.append(resample(sample))
            by_band.append(_by_band(sample, bands))
            advance(1)
    samples.append(tatoeba.held_out_sample())
    draws = [{"mauve": mauve} | drawn for mauve, drawn in zip(mauves, [*draws, resample(samples[-1])], strict=True)]
    varieties = _varieties([*spectra, tatoeba.held_out_spectra()])

    rows = [
        {"bank": sample.name, **_sizes(sample), **estimates(drawn), **variety, "by_band": None, "difference": None}
        for sample, drawn, variety in zip(samples, draws, varieties, strict=True)
    ]
    rows[-1]["entries"] = None
    for place, banded in enumerate(by_band):
        rows[place]["by_band"] = banded
        if place:
            first, own = (
                _paired(samples[0], draws[0], samples[place]),
                _paired(samples[place], draws[place], samples[0]),
            )
            rows[place]["difference"] = estimates({name: own[name] - first[name] for name in first})
    return Comparison(rows, samples, notes)


def _paired(sample: Sample, drawn: Draws, other: Sample) -> Draws:
    """With sentences only for words that the other has some for, or failing on hard words would look like a gain."""
    shared = pl.col("word").is_in(other.sentences["word"].unique().implode())
    sentences = sample.sentences.filter(shared)
    if sentences.height == sample.sentences.height:
        return drawn
    entries = sample.entries.with_columns(pl.when(shared).then("self_similarity"))
    return drawn | resample(replace(sample, entries=entries, sentences=sentences))


def _comparable(samples: list[Sample], notes: list[str]) -> list[Sample]:
    """Cut to their common words, with a note of whatever is left out or scored differently."""
    words, cut = common_words(samples), []
    usual = Settings.perplexity_model, Settings.sbert_model, read_corpus_manifest(BUILT_IN)["reference_fingerprint"]
    for sample in samples:
        cut.append(sample.of_words(words))
        if cut[-1].sentences.is_empty():
            raise InputError(f"{sample.name} has no sentence for any word that the banks have in common.")
        if sample.untried:
            notes.append(f"{sample.name} is unfinished. Entries left out, as never tried: {sample.untried:,}.")
        if left_out := sample.entries.height - cut[-1].entries.height:
            notes.append(f"Entries of {sample.name} left out, as another bank lacks their word: {left_out:,}.")
        if any(scorers[0] != usual[0] for scorers in sample.scorers):
            notes.append(f"{sample.name} has its own perplexity model, so its perplexity is on another scale.")
        if any(scorers[1:] != usual[1:] for scorers in sample.scorers):
            notes.append(
                f"{sample.name} has its own corpus or SBERT model. Compare its SBERT similarity and copies only with "
                "those of a bank that has the same."
            )
    return cut


def _sizes(sample: Sample) -> Row:
    return {"entries": sample.entries.height, "sentences": sample.sentences.height}


def _by_band(sample: Sample, bands: pl.DataFrame) -> dict[str, Row]:
    parts = {name: sample.of_words(bands.filter(band=name)["word"]) for name in vocabulary.BANDS}
    return {name: _sizes(part) | estimates(resample(part)) for name, part in parts.items() if part.entries.height}


def _varieties(spectra: list[pl.DataFrame]) -> list[Row]:
    """Distinct words and n-grams, each in as much text as the shortest row has."""
    totals = [vocabulary.total(spectrum, list(vocabulary.BANDS)) for spectrum in spectra]
    rows: list[Row] = [
        {
            "words_compared": min(totals),
            "distinct_words": {
                band: round(vocabulary.expected_types(spectrum, band, total, min(totals)), 2)
                for band in vocabulary.BANDS
            },
        }
        for spectrum, total in zip(spectra, totals, strict=True)
    ]
    for name in vocabulary.GRAMS:
        totals = [vocabulary.total(spectrum, [name]) for spectrum in spectra]
        drawn = min(totals)
        for row, spectrum, total in zip(rows, spectra, totals, strict=True):
            row[name] = round(vocabulary.expected_types(spectrum, name, total, drawn) / drawn, 6) if drawn else None
    return rows
