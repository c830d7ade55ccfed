"""An import's own process. What it stores of its progress and its faults names no patient, and so no path."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.commands.import_scans import import_export
from hepatomics.errors import InputError, Note, collecting_notes
from hepatomics.runtime.monitor import Monitor
from hepatomics.runtime.session import RunOptions
from hepatomics.web.workspace.folders import Folders
from hepatomics.web.workspace.import_form import export_of, in_form_words, reworded, sheet_of
from hepatomics.web.workspace.imports import AppImport, check_links
from hepatomics.web.workspace.jobs import Job


class DiscreetMonitor(Monitor):
    """Holds back the notes from reading the sheet, which may quote it, and remarks on a cache that is not used."""

    def __init__(self, monitor: Monitor, withheld: Collection[Note]) -> None:
        self._monitor = monitor
        self._withheld = withheld

    def advance(self, stage: str, done: int, total: int) -> None:
        self._monitor.advance(stage, done, total)

    def say_notes(self, notes: Iterable[Note]) -> None:
        for note in notes:
            if note not in self._withheld:
                self._monitor.say(in_form_words(note.text))


def perform_import(job: Job, options: RunOptions) -> None:
    try:
        _import(AppImport.named(job.folders, job.task.subject), options)
    except InputError as error:
        raise replace(reworded(error), file=None) from None
    except OSError as error:
        raise InputError(
            f"{error.strerror}.", "Check that the export is still there, and that you may read it."
        ) from None
    except Exception as error:
        # Its words may quote a header. Its kind and its place in the code cannot.
        raise RuntimeError(type(error).__name__).with_traceback(error.__traceback__) from None


def _import(place: AppImport, options: RunOptions) -> None:
    folders = place.folders
    request = place.request
    export = export_of(folders, request)
    sheet = sheet_of(folders, request)
    check_links(export, lambda link: _require_inside(link, folders))
    with collecting_notes() as withheld:
        sheet.read()
    discreet = replace(options, monitor=DiscreetMonitor(options.monitor, withheld))
    import_export(export, place.confined(), place.key, sheet, discreet)


def _require_inside(link: Path, folders: Folders) -> None:
    if not folders.holds(link):
        problem = "The export holds a link that leads outside the folders that the app may read."
        raise InputError(problem, "Remove the link, or put the files themselves there.", Cause.OUTSIDE_THE_FOLDERS)
