"""An inventory's series, shared out among their examinations."""

from collections.abc import Collection, Mapping, Sequence

from hepatomics.errors import InputError
from hepatomics.pacs.exam_job import ExamJob
from hepatomics.pacs.folder import ImportFolder
from hepatomics.pacs.inventory import Inventory, SeriesFiles, Visit, without_workers
from hepatomics.pacs.key import KeyEntry
from hepatomics.pacs.segmentations import references_of
from hepatomics.runtime.session import Session

# About 600 slices of a CT. A file costs as much as 100,000 voxels, whatever its size.
_VOXELS_WORTH_WORKERS = 200_000_000
_VOXELS_A_FILE = 100_000


def run_jobs(jobs: Sequence[ExamJob], session: Session) -> None:
    waiting = [job for job in jobs if not job.is_done()]
    work = sum(series.voxels + _VOXELS_A_FILE * series.count for job in waiting for series in job.series)
    session = session if work >= _VOXELS_WORTH_WORKERS else without_workers(session)
    for _ in session.map("Writing scans", ExamJob.run, waiting, local=True):
        pass


def exam_jobs(
    inventory: Inventory,
    entries: Mapping[Visit, KeyEntry],
    patients: Collection[str],
    folder: ImportFolder,
    secret: str,
) -> list[ExamJob]:
    """In the order of their codes, so that the files' times tell nothing of the export's order."""
    jobs: dict[str, ExamJob] = {}

    def job_of(series: SeriesFiles) -> ExamJob:
        entry = entries[series.visit]
        return jobs.setdefault(entry.exam, ExamJob(entry.patient, entry.exam, folder, secret))

    scans = {}
    for series in inventory.series.values():
        if not series.segmentations:
            job_of(series).series.append(series)
            scans[series.uid] = series
    # A planning system may file a segmentation under an examination, or even a patient, of its own.
    for series in inventory.series.values():
        for file in series.segmentations:
            try:
                segmentation = references_of(file)
            except InputError:
                job_of(series).segmentations.append((series, None))
                continue
            drawn_on = next((scans[uid] for uid in sorted(segmentation.series_uids) if uid in scans), series)
            job_of(drawn_on).segmentations.append((series, segmentation))
    for job in jobs.values():
        job.segmentations.sort(key=lambda pair: pair[1].uid if pair[1] else "")
    return [jobs[code] for code in sorted(jobs) if jobs[code].patient in patients]
