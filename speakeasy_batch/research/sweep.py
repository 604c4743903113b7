"""A bank for each point of a grid, all from one pool of workers, and their comparison."""

from speakeasy_batch.bank.schema import Row
from speakeasy_batch.cluster.options import ClusterOptions
from speakeasy_batch.cluster.runner import Runner
from speakeasy_batch.progress import say
from speakeasy_batch.research.evaluation.comparison import compare
from speakeasy_batch.research.evaluation.mauve_scores import choose_reference
from speakeasy_batch.research.evaluation.plots import sweep_plot
from speakeasy_batch.research.evaluation.results import check_folder, write_results
from speakeasy_batch.research.evaluation.samples import read_samples
from speakeasy_batch.research.evaluation.tables import sweep_table
from speakeasy_batch.research.grid import AXES, Grid, point_name, tuning_of
from speakeasy_batch.stages.generate.intent import Order
from speakeasy_batch.stages.generate.job import build
from speakeasy_batch.stages.generate.listing import ListRequest
from speakeasy_batch.stages.inputs import LocalCopies
from speakeasy_batch.storage import Location, join


def run_sweep(
    grid: Grid,
    request: ListRequest,
    out: Location,
    cluster: ClusterOptions,
    *,
    regenerate: bool = False,
    corpus: Location | None = None,
    mauve_model: str | None = None,
) -> list[Row]:
    """A row of `evaluate` for each point, with its `settings`. Each bank resumes as any other does."""
    check_folder(out)
    reference = choose_reference(corpus, mauve_model)  # first, so that a mistake in these costs no hours
    banks = [join(out, "banks", point_name(point)) for point in grid.points]
    with LocalCopies() as copies, Runner(cluster) as runner:
        for number, (point, bank) in enumerate(zip(grid.points, banks, strict=True), start=1):
            say(f"Point {number} of {len(banks)}: {point_name(point)}")
            made = build(Order(request, point, {}, regenerate), bank, copies, runner, tuned=AXES)
            say("\n".join(made.lines()))

    comparison = compare(read_samples(banks), reference)
    rows = [row | {"settings": tuning_of(point)} for row, point in zip(comparison.rows[:-1], grid.points, strict=True)]
    write_results(out, rows, sweep_table(rows, grid.axes), comparison.notes, sweep_plot(rows, grid.axes))
    return rows
