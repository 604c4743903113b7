"""`speakeasy report`."""

from typing import Annotated

import typer


def report(
    bank: Annotated[str, typer.Argument(metavar="BANK", help="The bank's folder or URI.")],
    out: Annotated[
        str | None, typer.Option(metavar="FILE.html", help="Where to write the page, instead of BANK/report.html.")
    ] = None,
) -> None:
    """Write a page to look at: coverage, rejections, charts and a searchable table. Prints where it is."""
    from speakeasy_batch.export import write_report
    from speakeasy_batch.storage import redact

    print(redact(write_report(bank, out)))
