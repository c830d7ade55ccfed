"""Results to their files, and to a few lines for the terminal."""

import shutil
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hepatomics.analysis.results import Results
from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.runtime.output import REPORT_FILES, REPORT_FOLDERS
from hepatomics.runtime.session import Session
from hepatomics.spatial.overlay import Overlay
from hepatomics.wording import listed

if TYPE_CHECKING:
    from hepatomics.report import Section

_DETAILS = "report-error.txt"


def publish_report(
    results: Results,
    overlays: Sequence[Overlay],
    folder: Path,
    session: Session,
    sections: Callable[[Results], Sequence["Section"]] = lambda _: (),
) -> None:
    """The last step in a results folder's draft. Should the report fail, the folder keeps all the rest."""
    results.save(folder / "results.json")
    try:
        from hepatomics.report import write_report

        write_report(results, overlays, folder, sections(results), partial(session.monitor.advance, "Drawing figures"))
    except Exception as error:
        for name in REPORT_FILES:
            (folder / name).unlink(missing_ok=True)
        for name in REPORT_FOLDERS:
            shutil.rmtree(folder / name, ignore_errors=True)
        raise _report_failure(error, folder) from error


def _report_failure(error: Exception, folder: Path) -> InputError:
    kept = listed(sorted(f"{path.name}/" if path.is_dir() else path.name for path in folder.iterdir()))
    with suppress(OSError):
        (folder / _DETAILS).write_text("".join(traceback.format_exception(error)), encoding="utf-8", errors="replace")
    if isinstance(error, OSError) and error.strerror:
        why = error.strerror
        remedy = "Free some space or mend that, and give the same command again."
    else:
        why = type(error).__name__
        remedy = f"This is a fault in hepatomics, not in your data. Please report it, with {_DETAILS}."
    problem = f"The report could not be made ({why}). The analysis is complete, and this folder has {kept}."
    return InputError(problem, remedy, Cause.REPORT_FAILED)


def summary(results: Results, out: Path) -> list[str]:
    worries = [f"Careful: {worry.text}" for worry in results.worries if worry.serious]
    return [*(finding.text for finding in results.findings), *worries, f"The report is {out / 'report.html'}"]
