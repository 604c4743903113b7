"""Fit `quality` on the model-labelled candidates in benchmarks/labels/tuning.csv, and show what each part adds.

    python -m benchmarks.fit_ranker [--evidence CANDIDATES.parquet ...] [--write]

Two ridge probes read the critic's states: one for whether a sentence is correct, one for whether it is usable. A
logistic regression then joins them with the other signals. All figures are cross-validated, with a word's sentences
held out together. Without --evidence, the critic reads every sentence again.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.judging.score import CORRECT

LABELS = Path(__file__).parent / "labels" / "tuning.csv"
ASSETS = Path(__file__).parents[1] / "speakeasy_batch" / "assets"
KEY = ["word", "pos", "cefr", "sentence"]
RIDGE = 20_000.0
GROUPS = {
    "likelihood": ["likelihood", "least_likely_token", "fluency"],
    "masked guess": ["guess", "guess_rank", "guess_entropy"],
    "length and context": ["too_short", "too_long", "leans_on_context", "commas"],
    "repeats": ["word_repeated", "relative_repeated"],
    "level": ["above_level", "word_above_level"],
    "probes": ["correct_probe", "usable_probe"],
}


def read_again(labels: pl.DataFrame) -> pl.DataFrame:
    from benchmarks.judging.candidates import evidence_rows
    from speakeasy_batch.quality.assessor import Assessor
    from speakeasy_batch.settings import Settings
    from speakeasy_batch.words.entry import Entry

    assessor = Assessor(Settings())
    rows = labels.select(KEY).iter_rows()
    candidates = [assessor.screen(Entry(*entry), text) for *entry, text in rows]
    assessor.check_part_of_speech(candidates)
    passed = pl.Series([not candidate.assessment.rejected for candidate in candidates])
    doubts = labels.with_columns(doubtful=pl.Series([candidate.doubtful_pos for candidate in candidates])).filter(
        passed
    )
    shares = (pl.col("pos_right") == "n").mean(), (pl.col("label") == "usable").mean()
    print("Doubtful part of speech, drafts, wrong, usable:", doubts.group_by("doubtful").agg(pl.len(), *shares).rows())
    return pl.DataFrame(evidence_rows(assessor, candidates))


def first_choices(data: pl.DataFrame, scores: np.ndarray) -> str:
    first = data.with_columns(score=scores).sort("score", descending=True).unique(KEY[:3], keep="first")
    area = roc_auc_score(data["usable"], scores)
    return f"AUC {area:.3f}; first choice correct {first['correct'].mean():.1%}, usable {first['usable'].mean():.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--evidence", nargs="*")
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    options = parser.parse_args()

    labels = pl.read_csv(LABELS).unique(KEY, maintain_order=True)
    evidence = pl.read_parquet(options.evidence) if options.evidence else read_again(labels)
    data = labels.join(evidence.unique(KEY), on=KEY, maintain_order="left").unnest("signals")
    data = data.with_columns(correct=pl.col("label").is_in(CORRECT), usable=pl.col("label") == "usable")
    print("By gate:", data.group_by("rejected").agg(pl.len(), pl.col("usable").sum()).sort("rejected").rows())
    data = data.filter(rejected="")  # the ranker chooses among those that pass the gates
    folds = list(GroupKFold(10).split(data, groups=data["word"]))
    print(f"{len(data):,} candidates: {data['correct'].mean():.1%} correct, {data['usable'].mean():.1%} usable")

    states = np.array(data["state"].to_list(), dtype=np.float32)
    spread, probes = states.std(0) + 1e-3, {}
    for target in ("correct", "usable"):
        wanted = data[target].to_numpy().astype(np.float32)
        probe = Ridge(RIDGE).fit(states / spread, wanted)
        probes[f"{target}_probe"] = (probe.coef_ / spread).astype(np.float32), float(probe.intercept_)
        # The regression below must see the probes as they do on new words.
        unseen = cross_val_predict(Ridge(RIDGE), states / spread, wanted, cv=folds)
        data = data.with_columns(pl.Series(f"{target}_probe", unseen))

    def held_out(names: list[str]) -> np.ndarray:
        model = LogisticRegression(C=3, max_iter=2000)
        return cross_val_predict(model, data[names].to_numpy(), data["usable"], cv=folds, method="decision_function")

    names = [name for group in GROUPS.values() for name in group]
    print("All signals:", first_choices(data, held_out(names)))
    for title, group in GROUPS.items():
        print(f"  only {title}:", first_choices(data, held_out(group)))
        print(f"  without {title}:", first_choices(data, held_out([name for name in names if name not in group])))

    model = LogisticRegression(C=3, max_iter=2000).fit(data[names].to_numpy(), data["usable"])
    weights = dict(zip(names, model.coef_[0].tolist(), strict=True))
    weights["intercept"] = float(model.intercept_[0]) + sum(weights[name] * at for name, (_, at) in probes.items())
    print({name: round(weight, 3) for name, weight in weights.items()})
    if options.write:
        record = {"labels": f"{len(data)} model-labelled candidates", "weights": weights}
        (ASSETS / "ranker.json").write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
        save_file({name: probe for name, (probe, _) in probes.items()}, ASSETS / "ranker.safetensors")


if __name__ == "__main__":
    main()
