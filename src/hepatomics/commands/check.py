"""Every input problem of a cohort, in one pass and before any long work."""

import statistics
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from hepatomics import features, learning
from hepatomics.analysis.circumstances import by_field, scan_facts
from hepatomics.analysis.results.cohort import ScanFact
from hepatomics.assembly.contents import Contents
from hepatomics.assembly.exclusions import Excluded
from hepatomics.assembly.gathering import repeated_images
from hepatomics.assembly.grey_levels import Spans, spans_in, spread, typical_levels
from hepatomics.assembly.hidden_patients import ask_about_patients
from hepatomics.assembly.planning import StudyPlan, plan_study
from hepatomics.assembly.tables import dataset_of
from hepatomics.causes import Cause
from hepatomics.elastography.examinations import failed_examinations
from hepatomics.errors import InputError, Note, collecting_notes, note
from hepatomics.extraction.case import Case, cases_of, second_readings
from hepatomics.extraction.measure import acquisition_of, images_to_show, measure_case, overlay_of, regions_of
from hepatomics.extraction.scans import read_scan
from hepatomics.readers import source_files
from hepatomics.runtime.session import RunOptions, Session, open_session
from hepatomics.spatial.kind import ImageKind, other_kind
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

    @property
    def by_cause(self) -> dict[str, list[Excluded]]:
        groups = defaultdict(list)
        for one in self.case_problems:
            groups[one.heading].append(one)
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))

    @property
    def is_clean(self) -> bool:
        return not self.problems and all(one.is_intended for one in self.case_problems)


@dataclass
class _Inspected:
    errors: list[InputError] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    spans: Spans = field(default_factory=dict)
    images: list[str] = field(default_factory=list)
    kind: ImageKind | None = None
    acquisition: Mapping[str, str] = field(default_factory=dict)
    overlays: list[Overlay] = field(default_factory=list)
    facts: Mapping[str, float] = field(default_factory=dict)


def check_study(study: Study, options: RunOptions, needs_outcome: bool = True) -> Checked:
    with open_session(options) as session, TemporaryDirectory() as scratch:
        plan = plan_study(study, session, Path(scratch), needs_outcome=needs_outcome)
        study, sheet = plan.study, plan.exclusions.cohort
        cases = dict(zip(sheet.cases, sheet.patients, strict=True))
        checked = Checked(study, cases, plan.problems, plan.exclusions.in_order(), session.notes)
        with plan.attempt():
            ask_about_patients(plan)
        if study.extraction:
            with plan.attempt():
                _check_images(plan, study.extraction, session, checked)
        if not plan.problems and sheet.has(study.outcome.column):
            with plan.attempt():
                plan.exclusions.require_some_left()
                learning.assign_sets(dataset_of(study, plan.cohort, {}), study)
    return checked


def _check_images(plan: StudyPlan, extraction: Extraction, session: Session, checked: Checked) -> None:
    withdrawn = {one.case for one in checked.case_problems if one.is_intended}
    withdrawn |= {plan.placed.cohort.cases[row] for row in plan.placed.errors} if plan.placed else set()
    cohort = plan.exclusions.cohort.subset([case not in withdrawn for case in checked.cases])
    cases, shown = cases_of(cohort, extraction), set(spread(len(cohort), MAX_OVERLAYS // len(extraction.images)))
    items = list(
        zip(cases, second_readings(cohort, extraction), [row in shown for row in range(len(cases))], strict=True)
    )
    found = list(session.map("Checking cases", partial(_inspect, extraction), items))

    kinds = [one.kind for one in found if one.kind]
    usual = statistics.mode(kinds) if kinds else ImageKind.SCAN
    for row, error in repeated_images(cohort, {row: one.images for row, one in enumerate(found)}).items():
        found[row].errors.append(error)
    good = {row: one.facts for row, one in enumerate(found) if not one.errors}
    for row, error in failed_examinations(cases, good, extraction).items():
        found[row].errors.append(error)
    for row, one in enumerate(found):
        if one.kind and one.kind != usual:
            one.errors.append(other_kind(one.kind, usual, "the other cases"))
        for error in one.errors:
            checked.case_problems.append(plan.exclusions.describe(cohort, row, error))
            plan.exclusions.add(cohort, {row: error})
        for entry in one.notes:
            note(entry.text, entry.cause, cases[row].name)
    checked.overlays = [*(plan.placed.matches if plan.placed else ()), *(x for one in found for x in one.overlays)]
    checked.scans = list(scan_facts(by_field([one.acquisition for one in found if one.kind])))
    checked.grey_levels = typical_levels((one.spans for one in found), extraction)
    if sound := [case for case, one in zip(cases, found, strict=True) if not one.errors]:
        checked.extraction_seconds = _seconds_a_case(sound, extraction) * len(sound) / session.workers.count


def _inspect(extraction: Extraction, item: tuple[Case, Case, bool]) -> _Inspected:
    (case, second, with_overlay), found = item, _Inspected()

    def record(error: InputError) -> None:
        if str(error) not in map(str, found.errors):
            found.errors.append(error.with_traceback(None))

    for path in case.paths:
        try:
            source_files(path)
        except InputError as error:
            record(error)
    with collecting_notes() as found.notes:
        for name, cells in case.scans.items():
            try:
                scan = read_scan(case, extraction, name)
                found.images += Contents.of([cells.image] if cells.image else []).digests.values()
                if not found.kind:
                    found.facts = scan.facts
                    found.kind, found.acquisition = ImageKind.of(scan.image.grid), acquisition_of(scan.image)
                if with_overlay and name in images_to_show(case, extraction):
                    regions = {title: region for title, _, region in regions_of(scan, extraction, name)}
                    found.overlays += [overlay_of(case.name, name, scan, regions, extraction), *scan.plans(case.name)]
                found.spans |= spans_in(scan, extraction, name)
            except InputError as error:
                record(replace(error, file=error.file or cells.mask))
                continue
            try:
                if not second.scans[name].perturb:
                    read_scan(second, extraction, name)
            except InputError as error:
                note(f"The second reading cannot be used. {error.problem} {error.remedy}", Cause.SECOND_READING_FAILED)
    return found


def _seconds_a_case(cases: Sequence[Case], extraction: Extraction) -> float:
    features.warm_up(extraction.features)
    seconds = []
    for row in spread(len(cases), _TIMED_CASES):
        start = time.perf_counter()
        with collecting_notes(), suppress(InputError):
            measure_case(cases[row], extraction)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)
