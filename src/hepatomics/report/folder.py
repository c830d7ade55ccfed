"""A report as the files that a manuscript needs."""

from collections.abc import Callable, Sequence
from pathlib import Path

from hepatomics.analysis.results import Results
from hepatomics.cohort import write_table
from hepatomics.report.contents import compose
from hepatomics.report.document import Figure, Section, Table
from hepatomics.report.render.figures import render
from hepatomics.report.render.naming import is_numeric, labels
from hepatomics.report.render.page import page
from hepatomics.report.render.word import write_word
from hepatomics.spatial.overlay import Overlay


def write_report(
    results: Results,
    pictures: Sequence[Overlay],
    folder: Path,
    sections: Sequence[Section] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Path:
    """Write report.html, report.docx, figures/ and tables/, and return the page's path.

    `sections` follow the overlays. `progress` is told how many of the figures are drawn.
    """
    document = compose(results, pictures, sections)
    figures = document.all(Figure)
    names = labels(document)
    drawings = {}
    for part in ("figures", "tables"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for figure in figures:
        drawings[figure] = render(figure.draw)
        for suffix, content in drawings[figure].files.items():
            (folder / "figures" / f"{names[figure].stem}.{suffix}").write_bytes(content)
        progress(len(drawings), len(figures))
    for table in document.all(Table):
        _write_csv(table, folder / "tables" / f"{names[table].stem}.csv")
    write_word(document, drawings, folder / "report.docx")
    (folder / "report.html").write_bytes(page(document, drawings, with_files=True).encode())
    return folder / "report.html"


def _write_csv(table: Table, path: Path) -> None:
    # A spreadsheet takes only the keyboard's minus for a number, and needs the byte order mark to show ± or Chinese.
    rows = [[_typed(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        write_table(rows, file, table.header)


def _typed(cell: str) -> str:
    return cell.replace("−", "-") if is_numeric(cell) and " " not in cell else cell
