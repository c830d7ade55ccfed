"""Every input problem of a cohort, in one pass."""

import statistics
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from hepatomics.analysis.circumstances import by_field, scan_facts
from hepatomics.analysis.outlook import Outlook, outlook
from hepatomics.analysis.results.cohort import ScanFact
from hepatomics.assembly.assemble import assemble, require_ready, usable_cases
from hepatomics.assembly.exclusions import Excluded
from hepatomics.assembly.feature_table import Measurer, extract_features
from hepatomics.assembly.grey_levels import advise_on_filters, spread, typical_levels
from hepatomics.assembly.hidden_patients import ask_about_patients
from hepatomics.assembly.inspection import CaseInspector
from hepatomics.assembly.odd_scans import COHORT_NOTES
from hepatomics.assembly.planning import StudyPlan, plan_study
from hepatomics.cohort.table import Unmatched
from hepatomics.errors import InputError, Note, collecting_notes, note, value_or_error
from hepatomics.extraction.case import Case
from hepatomics.extraction.measure import measure_case
from hepatomics.extraction.sources import sources_of
from hepatomics.runtime.session import RunOptions, Session, open_session
from hepatomics.spatial.overlay import Overlay
from hepatomics.study.extraction import Extraction
from hepatomics.study.schema import Study

MAX_OVERLAYS = 1000
_TIMED_CASES = 3


@dataclass
class Checked:
    """`problems` stop a run. A case in `case_problems` would be left out of it, and may have several."""

    study: Study
    cases: Mapping[str, str]
    """Each case's patient."""
    problems: list[InputError]
    case_problems: list[Excluded]
    notes: list[Note] = field(default_factory=list)
    overlays: list[Overlay] = field(default_factory=list)
    scans: list[ScanFact] = field(default_factory=list)
    grey_levels: dict[str, int] = field(default_factory=dict)
    extraction_seconds: float | None = None
    unmatched: Sequence[Unmatched] = ()
    outlook: Outlook | None = None
    """The patients needed and the interval to expect, for a study that can run."""

    @property
    def by_cause(self) -> dict[str, list[Excluded]]:
        groups = defaultdict(list)
        for one in self.case_problems:
            groups[one.heading].append(one)
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))

    @property
    def is_clean(self) -> bool:
        return not self.problems and all(one.is_intended for one in self.case_problems)


def check_study(study: Study, options: RunOptions, needs_outcome: bool = True) -> Checked:
    """It assembles the study as a run does, so a run accepts what passes here."""
    with open_session(options) as session, TemporaryDirectory() as scratch:
        plan = plan_study(study, session, Path(scratch), needs_outcome=needs_outcome)
        sheet = plan.exclusions.cohort
        cases = dict(zip(sheet.cases, sheet.patients, strict=True))
        checked = Checked(plan.study, cases, plan.problems, plan.exclusions.in_order(), session.notes)
        checked.unmatched = sheet.unmatched
        can_run = not plan.problems and sheet.has(plan.study.outcome.column)
        if can_run:
            with plan.attempt():
                require_ready(plan)
        if plan.problems or not can_run:
            with plan.attempt():
                ask_about_patients(plan)
        measurers: list[Measurer] = [extract_features]
        if extraction := plan.study.extraction:
            with plan.attempt():
                measurers = _check_images(plan, extraction, session, checked)
        dataset = None
        for measurer in measurers:
            if can_run and not plan.problems:
                with plan.attempt():
                    _, dataset = assemble(plan, session, measurer)
        if dataset and not plan.problems:
            checked.outlook = outlook(dataset, plan.study)
        listed = {one.case for one in checked.case_problems}
        checked.case_problems += [one for one in plan.exclusions.in_order() if one.case not in listed]
        session.notes[:] = _without_repeats(session.notes)
    return checked


def _without_repeats(notes: Sequence[Note]) -> list[Note]:
    """The study is assembled again without the cases that failed. A run counts as the first pass does."""
    kept: dict[object, Note] = {}
    for entry in notes:
        kept.setdefault(entry.cause if entry.cause in COHORT_NOTES else entry, entry)
    return list(kept.values())


def _check_images(plan: StudyPlan, extraction: Extraction, session: Session, checked: Checked) -> list[Measurer]:
    """Also those of a case that the sheet already rules out. Returns what to assemble the study with, in turn."""
    withdrawn = {one.case for one in checked.case_problems if one.is_intended}
    withdrawn |= {plan.cases.cohort.cases[row] for row in plan.cases.errors}
    cohort = plan.exclusions.cohort.subset([case not in withdrawn for case in checked.cases])
    cases = plan.kind.cases(cohort, extraction)
    inspector = CaseInspector(extraction)
    pictured = spread(len(cases), MAX_OVERLAYS // len(extraction.images))
    found = inspector.inspect(cases, session, "Checking cases", pictured)
    for row, inspected in enumerate(found):
        checked.case_problems += [plan.exclusions.describe(cohort, row, error) for error in inspected.errors]
        for entry in inspected.notes:
            note(entry.text, entry.cause, cases[row].name)
    usable = set(usable_cases(plan, session, inspector.measure).cohort.cases)

    checked.overlays = [*plan.cases.pictures, *(overlay for inspected in found for overlay in inspected.overlays)]
    checked.scans = list(scan_facts(by_field([inspected.facts.acquisition for inspected in found if inspected.facts])))
    checked.grey_levels = typical_levels((inspected.spans for inspected in found), extraction)
    if not usable:
        return [inspector.measure]
    usable_ones = [case for case in cases if case.name in usable]
    advise_on_filters(usable_ones, extraction, session)
    seconds, all_work = _try_some(usable_ones, extraction)
    checked.extraction_seconds = seconds * len(usable) / session.workers.count
    # Only the features show that rows share a patient, or that a setting fails on some. The run then finds them in
    # the cache. Work that is meant for SLURM is not begun here.
    is_last_doubt = checked.is_clean and len(usable) == len(cases)
    if (is_last_doubt or not all_work) and not plan.study.slurm:
        return [inspector.measure, extract_features]
    return [inspector.measure]


def _try_some(cases: Sequence[Case], extraction: Extraction) -> tuple[float, bool]:
    """The seconds that a case takes, and whether all that were tried gave features."""
    for source in sources_of(extraction):
        source.warm_up()
    seconds = []
    results = []
    for row in spread(len(cases), _TIMED_CASES):
        start = time.perf_counter()
        with collecting_notes():
            results.append(value_or_error(partial(measure_case, cases[row], extraction)))
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), not any(isinstance(result, InputError) for result in results)
