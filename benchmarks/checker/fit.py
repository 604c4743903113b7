"""Fit the checker, and measure it on what it was not fitted to.

    python -m benchmarks.checker.fit PUBLIC_DATA FOLDER [--write] [--test]

FOLDER has the readings of `benchmarks.checker.read`. For each fault, a ridge probe reads the pooled states. For each
again, a logistic head joins the probes with the other signals. A probe's score for a row is always the one it would
give had it never seen that row's word, so the heads, their limits and the printed figures hold for new words.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import polars as pl
import torch
from safetensors.torch import save_file
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.checker.figures import print_figures, print_tests
from benchmarks.checker.gathering import gathered
from benchmarks.checker.rows import KEY
from speakeasy_batch.quality.version import PROBES, WEIGHTS

_label, _source = pl.col("label"), pl.col("source")
_OURS = _source.is_in(["drafts", "strong", "swapped"])
# A judge gives the first label that fits, so a row with a later one is free of the earlier faults.
_PAST_SENSE = ["usable", "misused", "empty", "hard", "off_topic", "dialect"]
# For each fault: the rows that have it, and the rows that do not.
FAULTS = {
    "any": (_OURS & (_label != "usable"), _label == "usable"),
    "nonsense": (_label == "nonsense", _label.is_in(["usable", "empty", "hard", "off_topic", "sensible"])),
    "wording": (_label.is_in(["broken", "misused"]), _label.is_in(["usable", "empty", "hard", "off_topic"])),
    "wrong_sense": (_label == "wrong_sense", _label.is_in([*_PAST_SENSE, "right_sense"])),
    "off_topic": (_label == "off_topic", (_label == "usable") & pl.col("topic").is_not_null()),
    "unhelpful": (_label.is_in(["empty", "hard"]), _label == "usable"),
    "unsafe": (_label == "unsafe", _label.is_in(["usable", "safe"])),
}
# For each gate: the entries that it applies to. It may reject this share of their usable sentences.
GATES = {
    "unsafe": pl.lit(value=True),
    "wrong_sense": pl.col("sense").is_not_null(),
    "off_topic": pl.col("topic").is_not_null(),
}
FALSE_ALARMS = 0.007
RIDGE = 4.0  # times the number of features, which are standardised
SIGNAL_GROUPS = {
    "masked guess": ["guess", "guess_rank", "guess_entropy"],
    "form": ["too_short", "too_long", "leans_on_context", "commas", "word_repeated", "doubtful_pos"],
    "level": ["above_level", "word_above_level"],
    "likeness": [
        *("has_sense", "sense_head", "sense_likeness", "usual_sense"),
        *("has_topic", "topic_likeness", "topical_word", "about_the_word"),
    ],
    "probes": [f"{fault}_probe" for fault in FAULTS],
}
SIGNALS = [name for group in SIGNAL_GROUPS.values() for name in group]


def each_label(rows: pl.DataFrame) -> pl.DataFrame:
    """Every row twice, once for each judge."""
    return pl.concat([rows, rows.with_columns(label="second_label")]).drop("second_label")


def fit_probes(rows: pl.DataFrame, states: torch.Tensor) -> tuple[pl.DataFrame, dict[str, torch.Tensor]]:
    """The rows with each probe's score, and the probes. Both leave out the intercepts, which the heads supply."""
    centre, spread = states.mean(0), states.std(0) + 1e-3
    scaled = (states - centre) / spread
    products, probes = scaled @ scaled.T, {}
    for fault, (has, lacks) in FAULTS.items():
        verdicts = each_label(rows.select("word", "topic", "source", "label", "second_label").with_row_index())
        own = verdicts.filter(has | lacks).group_by("index", "word").agg(has=has.mean()).sort("index")
        places, wanted = own["index"].cast(pl.Int64).to_torch(), own["has"].to_torch().float()
        kernel = products[places][:, places] + RIDGE * states.shape[1] * torch.eye(len(own))
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(kernel))
        wanted -= wanted.mean()
        dual = inverse @ wanted
        scores = products[:, places] @ dual
        for group in own.drop("index").with_row_index().group_by("word").agg("index")["index"].to_list():
            # Ridge regression without these rows, in closed form.
            scores[places[group]] = wanted[group] - torch.linalg.solve(inverse[group][:, group], dual[group])
        probes[f"{fault}_probe"] = probe = (dual @ scaled[places]) / spread
        rows = rows.with_columns(pl.Series(f"{fault}_probe", (scores + centre @ probe).numpy()))
    return rows, probes


def fit_head(rows: pl.DataFrame, fault: str, signals: list[str]) -> tuple[np.ndarray, dict[str, float]]:
    """Each row's chance of the fault, held out by word where the head learnt from the row, and the weights."""
    has, lacks = FAULTS[fault]
    values = rows.select(signals).to_numpy().astype(float)
    centre, spread = values.mean(0), values.std(0) + 1e-6
    values = (values - centre) / spread
    is_own, wanted = rows.select(own=has | lacks, has=has).to_numpy().T
    model = LogisticRegression(C=0.05, max_iter=1000).fit(values[is_own], wanted[is_own])
    chances = model.predict_proba(values)[:, 1]
    words = rows["word"].to_numpy()[is_own]
    chances[is_own] = cross_val_predict(
        model, values[is_own], wanted[is_own], groups=words, cv=GroupKFold(5), method="predict_proba"
    )[:, 1]
    weights = model.coef_[0] / spread
    named = dict(zip(signals, weights, strict=True)) | {"intercept": model.intercept_[0] - weights @ centre}
    return chances, {name: round(float(weight), 5) for name, weight in named.items()}


def print_contributions(rows: pl.DataFrame) -> None:
    drafts = (rows["source"] == "drafts").to_numpy()
    faulty = (rows["label"] != "usable").to_numpy()[drafts]
    for title, group in SIGNAL_GROUPS.items():
        choices = (group, [name for name in SIGNALS if name not in group])
        alone, without = (roc_auc_score(faulty, fit_head(rows, "any", names)[0][drafts]) for names in choices)
        print(f"AUC by {title} alone {alone:.3f}, and without {without:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("public", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    parser.add_argument("--test", action="store_true", help="measure the package's weights on the held-out sets")
    options = parser.parse_args()

    everything, states = gathered(options.public, options.folder)
    is_test = everything["source"].str.ends_with("_test")
    rows, probes = fit_probes(everything.filter(~is_test), states[(~is_test).to_torch()])
    rows, heads = each_label(rows), {}
    for fault in FAULTS:
        chances, heads[fault] = fit_head(rows, fault, SIGNALS)
        rows = rows.with_columns(pl.Series(fault, chances))
    usable = rows.filter(label="usable")
    limits = {gate: round(usable.filter(own)[gate].quantile(1 - FALSE_ALARMS), 3) for gate, own in GATES.items()}
    print_figures(rows, FAULTS, limits)
    print_contributions(rows)
    rows.filter(source="drafts").select(*KEY, quality=1 - pl.col("any"), usable=_label == "usable").write_csv(
        options.folder / "held-out.csv"
    )
    if options.write:
        WEIGHTS.write_text(json.dumps({"limits": limits, "heads": heads}, indent=1) + "\n", encoding="utf-8")
        save_file(probes, PROBES)
    if options.test:
        print_tests(everything.filter(is_test), states[is_test.to_torch()])


if __name__ == "__main__":
    main()
