"""The command that turns a PACS export into a cohort."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hepatomics.cli import common


def import_scans(
    export: Annotated[Path, Argument(metavar="FOLDER", help="The export: any folders, zips or a DICOMDIR.")],
    out: common.Folder,
    key: Annotated[Path, Option(metavar="FILE", help="Who is behind each code. Keep it safe, and outside DIR.")],
    sheet: Annotated[Path | None, Option(metavar="FILE", help="Your list of patients. Only they are imported.")] = None,
    match: Annotated[
        str | None, Option(metavar="COL", help="Its hospital or accession numbers. Default: found.")
    ] = None,
    date: Annotated[
        str | None, Option(metavar="COL", help="Its date, such as of surgery. The last examination before it is used.")
    ] = None,
    within: Annotated[int | None, Option(metavar="DAYS", help="How long before that date. Default: 30.")] = None,
    keep: Annotated[str | None, Option(metavar="A,B", help="Its columns to copy. Dates become intervals.")] = None,
    jobs: common.Jobs = None,
) -> None:
    """Sort a PACS export into scans under study codes, and propose their phases."""
    with common.loading_quickly():
        from hepatomics.commands.import_scans import SheetOptions, import_export, summary_lines

    with common.options(jobs) as options:
        summary = import_export(export, out, key, SheetOptions(sheet, match, date, within, common.names(keep)), options)
    common.say(summary_lines(summary, out))
