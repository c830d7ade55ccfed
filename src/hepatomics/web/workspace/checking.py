"""A check, as the app's job does it."""

from hepatomics.commands.check import check_study
from hepatomics.commands.check_page import overview, write_check_page
from hepatomics.errors import collecting_notes
from hepatomics.runtime.session import RunOptions
from hepatomics.study.schema import Study
from hepatomics.web.workspace.cases import StudyExclusions
from hepatomics.web.workspace.check_record import CheckRecord, stamps_of
from hepatomics.web.workspace.cohorts import cohort_of
from hepatomics.web.workspace.jobs import Job


def check_and_record(job: Job, study: Study, options: RunOptions) -> None:
    """The stamps are taken first, so that what changes meanwhile counts as not checked."""
    with collecting_notes():
        cohort = cohort_of(study, job.folders)
        stamps = stamps_of(study, cohort, StudyExclusions(study, cohort).by_row, job.folders)
    checked = check_study(study, options)
    write_check_page(checked, job.file("check.html"))
    record = CheckRecord(
        stamps=stamps,
        problems=[job.folders.worded(problem) for problem in checked.problems],
        case_problems=checked.case_problems,
        notes=checked.notes,
        overview=overview(checked),
        outlook=list(checked.outlook.sentences) if checked.outlook else [],
    )
    job.write("check.json", record)
