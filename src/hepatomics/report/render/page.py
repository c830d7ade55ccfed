"""A document as one HTML page that needs no other file, no network and no script."""

from collections.abc import Mapping
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import note
from hepatomics.report.document import Document, Figure
from hepatomics.report.render.figures import Drawing, render
from hepatomics.report.render.naming import labels, printable
from hepatomics.report.render.templating import templates


def write_page(document: Document, path: Path | str) -> None:
    drawings = {figure: render(figure.draw, ["svg"]) for figure in document.all(Figure)}
    Path(path).write_bytes(page(document, drawings).encode())


def page(document: Document, drawings: Mapping[Figure, Drawing], with_files: bool = False) -> str:
    if any(drawing.lacks_letters for drawing in drawings.values()):
        note("No installed font has every letter of the figures' labels. Install Noto Sans CJK.", Cause.MISSING_FONT)
    template = templates().get_template("page.html")
    return printable(
        template.render(document=document, drawings=drawings, labels=labels(document), with_files=with_files)
    )
