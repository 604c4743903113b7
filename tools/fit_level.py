"""Fit assets/sentence_level.json, then measure it: python tools/fit_level.py FOLDER_OF_CEFR_SP

Only Wikiauto's training part is fitted. SCoRE's licence allows measuring, and nothing that ships.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge

from speakeasy_batch.quality.level import WEIGHTS, features, level_name, sentence_level
from speakeasy_batch.words.entry import LEVELS


def read(folder: Path, part: str) -> tuple[list[str], np.ndarray]:
    """Sentences as people write them (the files have "do n't ."), and the mean of two annotators' levels."""
    rows = [line.split("\t") for line in (folder / f"CEFR-SP_{part}.txt").read_text(encoding="utf-8").splitlines()]
    sentences = [re.sub(r" (?=n't\b|'(?:s|d|m|ll|re|ve)\b|[,.;:!?])", "", row[0]) for row in rows]
    return sentences, np.array([(int(row[1]) + int(row[2])) / 2 for row in rows])


def fit(sentences: list[str], levels: np.ndarray) -> dict[str, float]:
    rows = [features(sentence, ()) for sentence in sentences]
    # Nine tenths of Wikiauto is B1 to C1. Weighting up the rare levels keeps the ends of the scale in reach.
    _, level_of_row, counts = np.unique(levels, return_inverse=True, return_counts=True)
    # Weights of one sign carry over to sentences that are shorter and easier than any in Wikipedia.
    model = Ridge(alpha=1.0, positive=True)
    model.fit([list(row.values()) for row in rows], levels, sample_weight=counts[level_of_row] ** -0.5)
    weights = {"intercept": model.intercept_, **dict(zip(rows[0], model.coef_, strict=True))}
    return {name: round(float(weight), 4) for name, weight in weights.items()}


def measure(part: str, sentences: list[str], levels: np.ndarray) -> None:
    estimates = np.array([sentence_level(sentence, ()) for sentence in sentences])
    named = np.array([LEVELS.index(level_name(estimate)) + 1 for estimate in estimates])
    constant = np.abs(levels - np.median(levels)).mean()
    print(f"{part}: {len(levels)} sentences; the best constant's mean error is {constant:.2f}")
    for name, values in (("number", estimates), ("A1 to C2", named)):
        print(f"  {name}: Spearman {spearmanr(values, levels)[0]:.3f}, mean error {np.abs(values - levels).mean():.2f}")


def main(folder: Path) -> None:
    weights = fit(*read(folder, "Wikiauto_train"))
    WEIGHTS.write_text(json.dumps({"format_version": 1, "weights": weights}, indent=2) + "\n", encoding="utf-8")
    for part in ("Wikiauto_dev", "SCoRE_dev"):
        measure(part, *read(folder, part))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
