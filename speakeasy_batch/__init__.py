"""Banks of example sentences for English learners."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from speakeasy_batch.errors import InputError, SpeakeasyError

if TYPE_CHECKING:
    from speakeasy_batch.bank import read_bank
    from speakeasy_batch.cluster.options import ClusterOptions
    from speakeasy_batch.export import export_bank, write_report
    from speakeasy_batch.research.evaluation import evaluate
    from speakeasy_batch.reviewing import review, write_review_sheets
    from speakeasy_batch.settings import Settings
    from speakeasy_batch.stages.add.job import add_sentences
    from speakeasy_batch.stages.distractors.job import add_distractors
    from speakeasy_batch.stages.download import download
    from speakeasy_batch.stages.generate.job import generate
    from speakeasy_batch.stages.rescore.job import rescore
    from speakeasy_batch.stages.score.job import score_table
    from speakeasy_batch.stages.speak.job import speak
    from speakeasy_batch.stages.translate.job import translate
    from speakeasy_batch.training.finetune import finetune
    from speakeasy_batch.training.prepare import prepare_corpus

__version__ = "0.2.0"
__all__ = [
    "ClusterOptions",
    "InputError",
    "Settings",
    "SpeakeasyError",
    "add_distractors",
    "add_sentences",
    "download",
    "evaluate",
    "export_bank",
    "finetune",
    "generate",
    "prepare_corpus",
    "read_bank",
    "rescore",
    "review",
    "score_table",
    "speak",
    "translate",
    "write_report",
    "write_review_sheets",
]

# Each is imported on first use, so that reading a bank does not load what training needs.
_MODULES = {
    "ClusterOptions": "cluster.options",
    "Settings": "settings",
    "add_distractors": "stages.distractors.job",
    "add_sentences": "stages.add.job",
    "download": "stages.download",
    "evaluate": "research.evaluation",
    "export_bank": "export",
    "finetune": "training.finetune",
    "generate": "stages.generate.job",
    "prepare_corpus": "training.prepare",
    "read_bank": "bank",
    "rescore": "stages.rescore.job",
    "review": "reviewing",
    "score_table": "stages.score.job",
    "speak": "stages.speak.job",
    "translate": "stages.translate.job",
    "write_report": "export",
    "write_review_sheets": "reviewing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
