"""Results to their files, and to a few lines for the terminal."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hepatomics.analysis.results import Results
from hepatomics.runtime.session import Session
from hepatomics.spatial.overlay import Overlay

if TYPE_CHECKING:
    from hepatomics.report import Section


def publish_report(
    results: Results, overlays: Sequence[Overlay], folder: Path, session: Session, sections: Sequence["Section"] = ()
) -> None:
    from hepatomics.report import write_report

    results.save(folder / "results.json")
    write_report(results, overlays, folder, sections, partial(session.monitor.advance, "Drawing figures"))


def summary(results: Results, out: Path) -> list[str]:
    worries = [f"Careful: {worry.text}" for worry in results.worries if worry.serious]
    return [*(finding.text for finding in results.findings), *worries, f"The report is {out / 'report.html'}"]
