"""What each difference between the thesis's set-up and ours does, changed alone."""

from dataclasses import dataclass, replace
from typing import Any

from speakeasy_batch.bank.schema import Row
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.errors import InputError
from speakeasy_batch.research.evaluation.comparison import evaluate_against
from speakeasy_batch.research.evaluation.mauve_scores import choose_reference
from speakeasy_batch.research.evaluation.results import check_folder
from speakeasy_batch.research.evaluation.samples import read_samples
from speakeasy_batch.research.thesis.experiment import SENTENCES, UNAIDED, thesis_bank, thesis_entries
from speakeasy_batch.research.thesis.first_drafts import first_drafts
from speakeasy_batch.research.thesis.models import trained, unseen_corpus
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.inputs import LocalCopies
from speakeasy_batch.storage import Location, join
from speakeasy_batch.writers.vectors import read_vector_file

PRESET = "thesis"


@dataclass(frozen=True)
class Training:
    """Numbers of sentences."""

    further: int = 6400  # more for `speakeasy-gpt2`
    afresh: int = 2000  # for GPT-2 itself: once in all its weights, and once in an adapter

    def __post_init__(self) -> None:
        if min(self.further, self.afresh) < 1:
            raise InputError("--further and --afresh must be at least 1.")

    def runs(self) -> dict[str, dict[str, Any]]:
        """The options of `finetune`, by the model's name."""
        # An adapter that has settled takes smaller steps. The thesis's 200 steps of warm-up would fill a short run.
        return {
            f"further-{self.further}": {"limit": self.further, "base": "speakeasy-gpt2", "learning_rate": 2e-4},
            f"lora-{self.afresh}": {"limit": self.afresh},
            f"full-{self.afresh}": {"limit": self.afresh, "method": "full", "epochs": 1, "warmup_steps": 20},
        }


def compare_differences(
    ranked_list: Location,
    out: Location,
    cluster: ClusterOptions,
    *,
    source: Location,
    vectors: Location,
    training: Training,
    mauve_model: str | None = None,
) -> list[Row]:
    """The first row is every first draft of `thesis` without the guarantee. Each other row changes one thing."""
    check_folder(results := join(out, "differences"))
    entries, base = thesis_entries(ranked_list), Settings.preset(PRESET, n=SENTENCES, guarantee=False)
    with LocalCopies() as copies:
        read_vector_file(copies.of(base.changed({"vectors": vectors})).vectors, limit=1)  # before hours of training
    corpus = unseen_corpus(source, join(out, "unseen-corpus"), max(training.further, training.afresh))
    reference = choose_reference(corpus, mauve_model)

    changes: dict[str, dict[str, Any]] = {
        PRESET + UNAIDED: {},
        "another-seed": {"seed": 1},
        PRESET: {"guarantee": True},
        "word-vectors": {"vectors": vectors},
    }
    for name, options in training.runs().items():
        changes[name] = {"model": trained(corpus, join(out, "models", name), **options)}
    with Runner(cluster) as runner:
        samples = [first_drafts(name, entries, base.changed(change), out, runner) for name, change in changes.items()]
    [kept] = read_samples([thesis_bank(ranked_list, PRESET, out, cluster)])
    return evaluate_against([*samples, replace(kept, name="kept-sentences")], reference, results)
