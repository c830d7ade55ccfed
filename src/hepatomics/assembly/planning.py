"""Everything that the study and its sheet settle before any image is read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from hepatomics import clinical
from hepatomics.assembly.absent_columns import without_absent_columns
from hepatomics.assembly.columns import usual_source, without_absent_masks
from hepatomics.assembly.exclusions import Exclusions
from hepatomics.assembly.kind import StudyCases, StudyKind, kind_of
from hepatomics.assembly.mask_volumes import with_mask_volumes
from hepatomics.assembly.tables import raw_columns, ready_made_columns, unusable_rows
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort, read_cohort
from hepatomics.errors import InputError, blaming, nearest_match, note
from hepatomics.runtime.session import Session
from hepatomics.study.clinical import Variable
from hepatomics.study.images import ImageSource, columns_of
from hepatomics.study.models import default_models
from hepatomics.study.schema import Study
from hepatomics.study.unused import without_unused
from hepatomics.study.unused_rules import SheetFacts

_WITHOUT_ORGAN = "Without liver masks, delete 'organ' from the study file; margins then run past the liver's edge."
_WITHOUT_LIMIT = "Without these values, delete that entry of 'limits' from the study file."


@dataclass
class StudyPlan:
    """`study` has its images and models filled in, and no unused setting. With any `problems`, it cannot run."""

    study: Study
    kind: StudyKind
    cases: StudyCases
    exclusions: Exclusions
    ready_made: list[str] = field(default_factory=list)
    problems: list[InputError] = field(default_factory=list)

    @property
    def cohort(self) -> Cohort:
        """The cases that are still in."""
        return self.exclusions.cohort.subset(self.exclusions.remaining(self.exclusions.cohort))

    @property
    def sheets(self) -> list[Path]:
        return [Path(name) for name in (self.study.cohort.sheet, self.study.cohort.clinical_sheet) if name]

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Record a problem and go on, so that one pass finds them all."""
        try:
            with blaming(self.exclusions.cohort.path):
                yield
        except InputError as error:
            if str(error) not in map(str, self.problems):
                self.problems.append(error)

    def require_sound(self) -> None:
        if self.problems:
            first = self.problems[0]
            more = f" A check of the cohort lists all {len(self.problems)} problems." if self.problems[1:] else ""
            raise replace(first, remedy=first.remedy + more)
        self.exclusions.require_some_left()


def plan_study(study: Study, session: Session, folder: Path, *, needs_outcome: bool = True) -> StudyPlan:
    """Files that the cases need, such as the masks of placed regions, go into `folder`."""
    settings = study.cohort
    cohort = read_cohort(
        settings.sheet, patient=settings.patient, case=settings.case, clinical_sheet=settings.clinical_sheet
    )
    study, misspelt = without_absent_columns(study, cohort)
    kind = kind_of(study)
    cohort, unmeasured = with_mask_volumes(kind.as_cases(cohort, study.images), study.clinical.columns, session)
    cases = kind.prepare(study, cohort, session, folder)
    plan = StudyPlan(study, kind, cases, Exclusions(cases.cohort))
    plan.exclusions.add(cases.cohort, cases.errors)
    plan.exclusions.add(cases.cohort, _by_case(unmeasured, cohort, cases.cohort))
    cohort = cases.cohort
    plan.problems += misspelt
    with plan.attempt():
        plan.exclusions.add(cohort, _excluded_by_user(cohort, settings.exclude))
    images = study.images or _default_images(study, cohort)
    named = columns_of(images)
    for name, source in dict(images).items():
        with plan.attempt():
            images = {**images, name: without_absent_masks(source, cohort, named)}
    sheet = _sheet_facts(study, plan)
    study = without_unused(_completed(study, images), sheet)
    if sheet.drawn_regions:
        study = study.model_copy(update={"followup": None})
    plan.study = study

    if not needs_outcome and not cohort.has(study.outcome.column):
        note(f"There is no column '{study.outcome.column}', so the outcome is not checked.", Cause.NO_OUTCOME)
    _check_columns(plan, with_outcome=needs_outcome or cohort.has(study.outcome.column))
    return plan


def _by_case(errors: Mapping[int, InputError], sheet: Cohort, cases: Cohort) -> dict[int, InputError]:
    """A row's error holds for each case that was made of it."""
    if cases is sheet:
        return dict(errors)
    by_line = {sheet.rows[row]: error for row, error in errors.items()}
    return {row: by_line[line] for row, line in enumerate(cases.rows) if line in by_line}


def _check_columns(plan: StudyPlan, with_outcome: bool) -> None:
    study = plan.study
    cohort = plan.exclusions.cohort
    ways_out = {source.organ: _WITHOUT_ORGAN for source in study.images.values() if source.organ}
    ways_out |= dict.fromkeys(study.cohort.limits, _WITHOUT_LIMIT)
    for column in (*columns_of(study.images), *study.cohort.subgroups, *study.cohort.limits):
        with plan.attempt(), _or_else(ways_out.get(column)):
            cohort.column(column)
    for find in unusable_rows(study, cohort, with_outcome):
        with plan.attempt():
            plan.exclusions.add(cohort, find())
    for variable in study.clinical.variables:
        with plan.attempt():
            _check_variable(study, plan.cohort, variable)
    if study.cohort.columns:
        with plan.attempt():
            plan.ready_made = ready_made_columns(cohort, study.cohort.columns, _reserved(study, cohort))


@contextmanager
def _or_else(way_out: str | None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if way_out:
            error.remedy += f" {way_out}"
        raise


def _check_variable(study: Study, cohort: Cohort, variable: Variable) -> None:
    answers = {name.casefold() for name in (study.outcome.column, study.outcome.time) if name}
    for column in variable.inputs:
        if variable.modelled and column.casefold() in answers:
            raise InputError(f"'{column}' is the outcome, so it cannot also predict it.", "Remove it.", Cause.LEAK)
    table = raw_columns(cohort, variable.inputs)
    clinical.derive(clinical.resolve([variable], table), table)


def _excluded_by_user(cohort: Cohort, reasons: Mapping[str, str]) -> dict[int, InputError]:
    known = {*cohort.cases, *cohort.patients}
    for name in reasons.keys() - known:
        raise InputError(f"'{name}' is to be excluded, but is not in the sheet.", nearest_match(name, known))
    return {
        row: InputError(reasons[case if case in reasons else patient], cause=Cause.EXCLUDED_BY_THE_AUTHORS)
        for row, (patient, case) in enumerate(zip(cohort.patients, cohort.cases, strict=True))
        if case in reasons or patient in reasons
    }


def _default_images(study: Study, cohort: Cohort) -> dict[str, ImageSource]:
    has_images = cohort.has("image") or cohort.has("mask")
    uses_images = any(model.features or model.role == "size" for model in study.models.values())
    if study.cohort.columns or (study.models and not uses_images):
        return {}
    if study.clinical.variables and not has_images:
        note("The sheet has no columns 'image' and 'mask', so only clinical values are used.", Cause.NO_IMAGES)
        return {}
    if not has_images and not any("mask" in column.casefold() for column in cohort.columns):
        raise InputError(
            "There are no columns 'image' and 'mask'.",
            "Add them; or name ready-made features with --columns, or clinical variables with --clinical.",
            Cause.NO_IMAGE_COLUMNS,
            file=cohort.path,
        )
    return {"image": usual_source(cohort, _reserved(study, cohort))}


def _completed(study: Study, images: Mapping[str, ImageSource]) -> Study:
    models = study.models or default_models(
        features=bool(images or study.cohort.columns), size=bool(images), clinical=bool(study.clinical.modelled)
    )
    return Study.parse({**dict(study), "images": images, "models": models})


def _sheet_facts(study: Study, plan: StudyPlan) -> SheetFacts:
    centres: set[str] = set()
    if study.split.external and study.cohort.centre:
        with plan.attempt():
            centres = set(plan.cohort.categories(study.cohort.centre)) - {""}
    return SheetFacts(
        one_centre=len(centres) == 1,
        drawn_regions=plan.cases.has_drawn_regions,
    )


def _reserved(study: Study, cohort: Cohort) -> list[str]:
    """Columns with a role of their own, which no pattern turns into features."""
    split = study.split
    outcome = study.outcome
    single = (cohort.patient_column, cohort.case_column, study.cohort.centre, outcome.column, outcome.time)
    return [
        *filter(None, (*single, split.column, split.date, split.calibration)),
        *study.cohort.subgroups,
        *study.clinical.columns,
        *columns_of(study.images),
    ]
