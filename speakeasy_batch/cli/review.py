"""`speakeasy review`."""

from typing import Annotated

import typer

from speakeasy_batch.errors import InputError
from speakeasy_batch.plurals import counted
from speakeasy_batch.progress import say


def review(
    bank: Annotated[str, typer.Argument(metavar="BANK", help="The bank's folder or URI.", show_default=False)],
    sheet: Annotated[
        str | None, typer.Argument(metavar="[SHEET]", help="A filled-in sheet to record.", show_default=False)
    ] = None,
    reviewer: Annotated[
        str | None, typer.Option("--reviewer", metavar="NAME", help="Who filled SHEET in, if it does not say.")
    ] = None,
    out: Annotated[
        str | None,
        typer.Option("--out", metavar="FILE", help="Write what is still to decide to an .xlsx or .csv sheet."),
    ] = None,
    reviewers: Annotated[
        str | None, typer.Option("--reviewers", metavar="A,B", help="With --out: share the rows, a file for each.")
    ] = None,
    include_decided: Annotated[
        bool, typer.Option("--all", help="With --out: approved, cleared and rejected sentences too, to decide again.")
    ] = False,
    spot_check: Annotated[
        bool,
        typer.Option(
            "--spot-check",
            help="With --out: write a random sample of the best pending sentences. If it comes back with few enough "
            "errors, the others are cleared. By itself: say where the bank's spot checks stand.",
        ),
    ] = False,
    min_quality: Annotated[
        float | None,
        typer.Option(
            "--min-quality",
            metavar="Q",
            help="With --spot-check: sample the sentences of this quality or more. By default, as many as should pass.",
        ),
    ] = None,
    max_errors: Annotated[
        float | None,
        typer.Option(
            "--max-errors", metavar="SHARE", help="With --spot-check: the error rate that you accept. By default 0.1."
        ),
    ] = None,
    undo_spot_check: Annotated[
        bool,
        typer.Option("--undo-spot-check", help="Take back the latest spot check: its sentences are pending again."),
    ] = False,
) -> None:
    """Write sheets for reviewers (--out FILE), or record the decisions in one that has come back (SHEET)."""
    from speakeasy_batch import reviewing

    if out is None:
        if reviewers or include_decided:
            raise InputError("--reviewers and --all go with --out. To say who filled in a sheet, use --reviewer.")
        if (min_quality, max_errors) != (None, None):
            raise InputError(
                "--min-quality and --max-errors go with --spot-check --out FILE. They are fixed when a sample is drawn."
            )
        summary = reviewing.review(
            bank, sheet, reviewer=reviewer, spot_check=spot_check, undo_spot_check=undo_spot_check
        )
        print("\n".join(summary.lines()))
    elif undo_spot_check:
        raise InputError("--undo-spot-check goes by itself, with no --out.")
    elif sheet is None:
        written = reviewing.write_review_sheets(
            bank,
            out,
            reviewers=(reviewers or reviewer or "").split(","),
            include_decided=include_decided,
            spot_check=spot_check,
            min_quality=min_quality,
            max_errors=max_errors,
        )
        for file, rows in written.items():
            print(f"{file}: {counted(rows, 'sentence')}")
        if not written:
            say("There is no sentence to review, so no sheet was written.")
    else:
        raise InputError("Give either a SHEET to record, or --out FILE to write one.")
