"""Draw unranked drafts for a table of briefs, to be judged. The same command resumes.

    python -m benchmarks.checker.drafts BRIEFS.tsv FOLDER --each 8 [--model ADAPTER] [--questions] [--part 0/2]

Briefs with a topic get any form of their word, as a course does. Each batch is a table in FOLDER, with the gate that
each draft failed, and FOLDER/readings keeps the critic's readings for `benchmarks.checker.fit`.
"""

import argparse
from pathlib import Path

import polars as pl
import torch

from benchmarks.checker.rows import BRIEF, Readings, entry_of, key_of, read_tsv, write_tsv
from speakeasy_batch.models.hardware import keep_freed_memory
from speakeasy_batch.models.language_model import LanguageModel
from speakeasy_batch.progress import progress
from speakeasy_batch.quality.assessor import Assessor
from speakeasy_batch.settings import Settings
from speakeasy_batch.words.matching import find_spans
from speakeasy_batch.writers.decoder import DecoderWriter
from speakeasy_batch.writers.writer import Draw

ROWS_AT_ONCE = 240


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("briefs")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--each", type=int, default=8)
    parser.add_argument("--model", default=Settings.model)
    parser.add_argument("--questions", action="store_true", help="open three of each brief's drafts as questions")
    parser.add_argument("--part", default="0/1", help="K/N: every Nth batch from the Kth, for one of N processes")
    options = parser.parse_args()

    briefs = read_tsv(options.briefs).select(BRIEF).unique(maintain_order=True)
    part, parts = map(int, options.part.split("/"))
    batches = list(enumerate(briefs.iter_slices(ROWS_AT_ONCE // options.each)))[part::parts]
    model = LanguageModel.load(options.model, "auto", torch.device("cpu"))
    writers = {form: DecoderWriter(model, Settings(inflect=form), keep_states=True) for form in (False, True)}
    writers[True].decoder = writers[False].decoder  # one cache
    assessor, readings = Assessor(Settings(inflect=True)), Readings(options.folder / "readings")
    unlike = "statement" if options.questions else ""
    keep_freed_memory()
    with progress("Drawing", len(batches), "batches") as advance:
        for number, batch in batches:
            if not readings.has(name := f"drafts-{number:03}"):
                rows = []
                for inflect, writer in writers.items():
                    own = batch.filter(pl.col("topic").is_not_null() == inflect).to_dicts()
                    draws = [
                        Draw(entry_of(row), options.each, unlike=unlike, impatient=True, brief=True) for row in own
                    ]
                    written = writer.write(draws)
                    for brief, drafts in zip(own, written, strict=True):
                        for draft in {draft.text: draft for draft in drafts}.values():
                            candidate = assessor.screen(entry_of(brief), " ".join(draft.text.split()))
                            candidate.states = draft.states
                            if not draft.ended or not find_spans(draft.text, candidate.entry, inflect=inflect):
                                candidate.assessment.rejected = (
                                    "cut_off" if candidate.assessment.spans else "missing_word"
                                )
                            rows.append((brief | {"sentence": candidate.sentence}, candidate))
                assessor.check_part_of_speech([candidate for _, candidate in rows])
                passed = [(row, candidate) for row, candidate in rows if not candidate.assessment.rejected]
                guesses = assessor.guesses([candidate for _, candidate in passed])
                table = [row | {"rejected": candidate.assessment.rejected} for row, candidate in rows]
                write_tsv(pl.DataFrame(table, infer_schema_length=None), options.folder / f"{name}.tsv")
                readings.add(name, ((key_of(row), c.states, g) for (row, c), g in zip(passed, guesses, strict=True)))
            advance(1)


if __name__ == "__main__":
    main()
