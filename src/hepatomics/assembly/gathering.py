"""A study's images to the dataset that it learns from."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hepatomics import learning
from hepatomics.assembly.feature_table import CaseFacts, measure_cases
from hepatomics.assembly.grey_levels import advise_on_bin_width, spread
from hepatomics.assembly.hidden_patients import ask_about_patients
from hepatomics.assembly.planning import StudyPlan
from hepatomics.assembly.tables import RowErrors, dataset_of, number_columns
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, collecting_notes, note
from hepatomics.extraction.case import cases_of, second_readings
from hepatomics.learning.dataset import Dataset
from hepatomics.model import REGION_SIZE
from hepatomics.runtime.session import Session
from hepatomics.spatial.kind import ImageKind
from hepatomics.spatial.overlay import Overlay
from hepatomics.study.extraction import Extraction
from hepatomics.study.models import agreement_steps
from hepatomics.study.schema import Study

OVERLAYS = 12
_FEATURES_THAT_IDENTIFY = 50


@dataclass(frozen=True)
class Gathered:
    """`cohort`, `dataset` and `facts` have the same rows. Without images there are no facts."""

    cohort: Cohort
    dataset: Dataset
    facts: Sequence[CaseFacts] = ()
    overlays: Sequence[Overlay] = ()


def gather(plan: StudyPlan, session: Session) -> Gathered:
    study, cohort, extraction = plan.study, plan.cohort, plan.study.extraction
    ask_about_patients(plan)
    if extraction is None:
        return Gathered(cohort, dataset_of(study, cohort, number_columns(cohort, plan.ready_made)))

    cases = cases_of(cohort, extraction)
    advise_on_bin_width(cases, extraction, session)
    session.say_new_notes()
    table = measure_cases(cases, extraction, session, overlays_for=spread(len(cases), OVERLAYS))
    plan.exclusions.add(cohort, table.errors)
    marks = {row: list(one.images) for row, one in table.facts.items()}
    # A copy saved in another format has another digest, but the same features.
    for row in marks if len(table.names) >= _FEATURES_THAT_IDENTIFY else ():
        marks[row].append(hashlib.sha256(table.values[row]).hexdigest())
    plan.exclusions.add(cohort, repeated_images(cohort, marks))
    plan.exclusions.require_some_left()

    rows = plan.exclusions.remaining(cohort)
    cohort, facts = cohort.subset(rows), [table.facts[row] for row in rows]
    measured = table.columns(rows)
    ask_about_patients(plan, measured)
    features = {**number_columns(cohort, plan.ready_made), **measured}
    dataset = dataset_of(study, cohort, features, {REGION_SIZE: np.array([one.size for one in facts])})
    dataset = replace(dataset, image_kind=facts[0].kind)
    dataset = _with_second_reading(dataset, study, extraction, cohort, session, facts[0].kind)
    return Gathered(cohort, dataset, facts, [table.overlays[row] for row in rows if row in table.overlays])


def repeated_images(cohort: Cohort, digests: Mapping[int, Iterable[str]]) -> RowErrors:
    """An image stays with the first patient who has it."""
    owners: dict[str, str] = {}
    errors = {}
    for row, marks in digests.items():
        patient = cohort.patients[row]
        if other := next((owners[mark] for mark in marks if owners.get(mark, patient) != patient), None):
            errors[row] = InputError(
                f"This is the same image as patient {other}'s, so it would leak across folds.",
                "Give both rows one patient identifier, or correct the path.",
                Cause.SAME_IMAGE_UNDER_TWO_PATIENTS,
            )
        else:
            owners |= dict.fromkeys(marks, patient)
    return errors


def _with_second_reading(
    dataset: Dataset, study: Study, extraction: Extraction, cohort: Cohort, session: Session, kind: ImageKind
) -> Dataset:
    if not (steps := agreement_steps(study.selection, study.models)):
        return dataset
    cases = second_readings(cohort, extraction)
    training = np.flatnonzero(learning.assign_sets(dataset, study) == "train").tolist()
    rows = [row for row in training if not all(cells.perturb for cells in cases[row].scans.values())]
    if not rows:
        chosen = _some_patients({cohort.patients[row] for row in training}, max(s.patients for s in steps), study.seed)
        rows = [row for row in training if cohort.patients[row] in chosen]
        note(
            f"With no second reader, agreement is measured on perturbed masks of {len(chosen)} patients.",
            Cause.PERTURBED,
        )
    elif lacking := sum(cells.perturb for row in rows for cells in cases[row].scans.values()):
        note(
            f"Where the second reader left out a phase ({lacking} scans), a perturbed mask stands in.", Cause.PERTURBED
        )
    with collecting_notes():
        table = measure_cases([cases[row] for row in rows], extraction, session, kind=kind, stage="Second reading")
    for error in table.errors.values():
        note(f"The second reading is not used. {error.problem}", Cause.SECOND_READING_FAILED, error.case)
    measured = list(table.facts)
    return replace(dataset, second_reading=table.columns(measured), second_rows=[rows[row] for row in measured])


def _some_patients(patients: set[str], count: int, seed: int) -> set[str]:
    """Drawn by name alone, so that no outcome and no other patient has a say."""
    return set(sorted(patients, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())[:count])
