"""Would a better predictor choose better wrong options? From the model-labelled options of spread.csv.

    python -m benchmarks.predictor_options

For each built-in model: how often it puts a question's tempting option above a dull one, and how often the wrong
option that it puts first is tempting. Intervals are 95%, by resampling the questions.
"""

import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.fit_rejection import labelled_options, questions_of
from speakeasy_batch.models.predictor.model import Predictor


def by_question(predictor, labels):
    """For each question that has both kinds among the predictor's words: the AUC, and whether its first is tempting."""
    questions, marks, rows = questions_of(labels), iter(labels["tempting"]), []
    scores = predictor.scores(predictor.states_after([blank.sentence[: blank.spans[0][0]] for blank, _ in questions]))
    for (_, options), own in zip(questions, scores.numpy(), strict=True):
        marked = [(option, next(marks)) for option in options]
        known = [(own[predictor.index[option]], mark) for option, mark in marked if option in predictor.index]
        if len({mark for _, mark in known}) == 2:
            values, tempting = zip(*known, strict=True)
            rows.append((roc_auc_score(tempting, values), max(known)[1], np.mean(tempting)))
    return np.array(rows)


def mean_and_interval(values):
    low, high = stats.bootstrap((values,), np.mean, rng=0).confidence_interval
    return f"{values.mean():.1%} ({100 * low:.1f} to {100 * high:.1f})"


if __name__ == "__main__":
    wrong = labelled_options("spread.csv").filter(right=0)
    found = {
        model: by_question(Predictor.load(model=model), wrong) for model in ("continuous", "adversarial", "categorical")
    }
    base = found["continuous"]
    print(f"{len(base)} questions. An option drawn at random is tempting in {base[:, 2].mean():.1%}.")
    found["categorical less continuous"] = found["categorical"] - base
    for name, own in found.items():
        print(
            f"{name}: above a dull one {mean_and_interval(own[:, 0])}, first is tempting {mean_and_interval(own[:, 1])}"
        )
