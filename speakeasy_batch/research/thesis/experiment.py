"""The SpeakEasy thesis's experiment, from its section 3.3.2."""

from speakeasy_batch.bank.schema import Row
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.progress import say
from speakeasy_batch.research.evaluation.comparison import evaluate_against
from speakeasy_batch.research.evaluation.mauve_scores import choose_reference
from speakeasy_batch.research.evaluation.results import check_folder
from speakeasy_batch.research.evaluation.samples import read_samples
from speakeasy_batch.research.thesis.first_drafts import first_drafts
from speakeasy_batch.settings import Settings
from speakeasy_batch.stages.generate.job import generate
from speakeasy_batch.storage import Location, join
from speakeasy_batch.words.entry import Entry
from speakeasy_batch.words.lists import read_word_lists, select

PRESETS = ("thesis-finetune", "thesis-k2t", "thesis")
RANKS, SENTENCES = "501-1000", 3
UNAIDED = "-no-guarantee"  # ends the name of a preset's drafts with the guarantee switched off


def thesis_entries(ranked_list: Location) -> list[Entry]:
    return select(read_word_lists([ranked_list]).entries, ranks=RANKS)


def thesis_bank(ranked_list: Location, preset: str, out: Location, cluster: ClusterOptions) -> Location:
    """It resumes as any other bank does."""
    say(f"Bank of {preset}")
    bank = join(out, "banks", preset)
    say("\n".join(generate(ranked_list, out=bank, ranks=RANKS, preset=preset, n=SENTENCES, cluster=cluster).lines()))
    return bank


def run_experiment(
    ranked_list: Location, out: Location, cluster: ClusterOptions, corpus: Location | None, mauve_model: str | None
) -> list[Row]:
    """Compare the sentences that each preset's bank keeps."""
    check_folder(out)
    reference = choose_reference(corpus, mauve_model)
    banks = [thesis_bank(ranked_list, preset, out, cluster) for preset in PRESETS]
    return evaluate_against(read_samples(banks), reference, out)


def compare_first_drafts(
    ranked_list: Location, out: Location, cluster: ClusterOptions, corpus: Location | None, mauve_model: str | None
) -> list[Row]:
    """Compare all that each preset samples, as the thesis did, and then the same without the guarantee."""
    check_folder(results := join(out, "first-drafts"))
    entries, reference = thesis_entries(ranked_list), choose_reference(corpus, mauve_model)
    ways = {preset: Settings.preset(preset, n=SENTENCES) for preset in PRESETS}
    ways |= {name + UNAIDED: way.changed({"guarantee": False}) for name, way in ways.items() if way.guarantee}
    with Runner(cluster) as runner:
        samples = [first_drafts(name, entries, settings, out, runner) for name, settings in ways.items()]
    return evaluate_against(samples, reference, results)
