"""A study's cases, with what the last check found and who was excluded."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, field_validator

from hepatomics.assembly.exclusions import Excluded
from hepatomics.assembly.kind import kind_of
from hepatomics.causes import Cause
from hepatomics.errors import InputError, Note
from hepatomics.study.schema import Study
from hepatomics.version import VERSION
from hepatomics.web.workspace.cohorts import cohort_of, sheet_stamps
from hepatomics.web.workspace.editing import REMOVE, Edits, edit_study
from hepatomics.web.workspace.folders import not_found
from hepatomics.web.workspace.remedies import APP_REMEDIES
from hepatomics.web.workspace.studies import StudyFolder

MAX_REASON = 300


class CheckRecord(BaseModel):
    """`fingerprint` tells whether the release, the study and its sheets are still those of the check."""

    fingerprint: str
    problems: list[str]
    case_problems: list[Excluded]
    notes: list[Note]
    overview: list[tuple[str, str]]

    @field_validator("case_problems", mode="before")
    @classmethod
    def _from_format_1(cls, problems: list[Any]) -> list[Any]:
        """There `cause` holds the heading, which ends in the cause's words."""

        def migrated(stored: dict[str, Any]) -> dict[str, Any]:
            heading = stored["cause"]
            intended = (Cause.EXCLUDED_BY_THE_AUTHORS, Cause.OUTSIDE_THE_INCLUSION_CRITERIA)
            return {**stored, "heading": heading, "cause": next(filter(heading.endswith, intended), heading)}

        return [migrated(entry) if isinstance(entry, dict) and "heading" not in entry else entry for entry in problems]


def fingerprint(study: Study) -> str:
    settings = study.model_dump(mode="json", exclude={"title": True, "cohort": {"exclude"}})
    return hashlib.sha256(json.dumps([VERSION, settings, sheet_stamps(study)]).encode()).hexdigest()


@dataclass
class CaseRow:
    """`excluded` is the user's reason. A case that was excluded during the check was not looked at."""

    case: str
    patient: str
    excluded: str | None
    was_checked: bool
    ineligible: str = ""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def status(self) -> str:
        if self.excluded is not None:
            return "excluded"
        if self.ineligible:
            return "ineligible"
        return "problem" if self.problems else "ready" if self.was_checked else "unchecked"


def _in_app_terms(excluded: Excluded) -> str:
    if excluded.remedy and excluded.cause in APP_REMEDIES:
        return excluded.reason.removesuffix(excluded.remedy) + APP_REMEDIES[excluded.cause]
    return excluded.reason


class CaseList:
    """They carry no outcome, so that it cannot sway an exclusion."""

    def __init__(self, place: StudyFolder, check: CheckRecord | None = None) -> None:
        self.place = place
        self.check = check
        self.study = place.load()
        self.cohort = cohort_of(self.study, place.folders)
        self.rows = self._rows()
        self.is_stale = check is not None and check.fingerprint != fingerprint(self.study)

    def position(self, case: str) -> int:
        if case not in self.cohort.cases:
            raise not_found("case")
        return self.cohort.cases.index(case)

    def exclude(self, case: str, reason: str, whole_patient: bool = False) -> None:
        row = self.rows[self.position(case)]
        reason = " ".join(reason.split())
        if not 0 < len(reason) <= MAX_REASON:
            remedy = f"Give it in up to {MAX_REASON} letters; the report's patient flow will show it."
            raise InputError("An exclusion needs a reason.", remedy, Cause.INVALID_SETTING)
        self._edit({("cohort", "exclude", row.patient if whole_patient else case): reason})

    def include(self, case: str) -> None:
        row = self.rows[self.position(case)]
        excluded = self.study.cohort.exclude
        self._edit({("cohort", "exclude", name): REMOVE for name in (case, row.patient) if name in excluded})

    @property
    def strays(self) -> list[str]:
        """Exclusions of cases that the sheet no longer has. A follow-up study may also name the regions it places."""
        known = {*self.cohort.cases, *self.cohort.patients}
        if kind_of(self.study).places_regions:
            return []
        return [name for name in self.study.cohort.exclude if name not in known]

    def forget_strays(self) -> None:
        self._edit({("cohort", "exclude", name): REMOVE for name in self.strays})

    @property
    def general_notes(self) -> list[str]:
        return [entry.text for entry in (self.check.notes if self.check else ()) if entry.case is None]

    def _edit(self, edits: Edits) -> None:
        edit_study(self.place.file, edits, self.place.folders)

    def _rows(self) -> list[CaseRow]:
        cohort = self.cohort
        reasons = self.study.cohort.exclude
        was_checked = self.check is not None and not self.check.problems
        rows = {
            case: CaseRow(case, patient, reasons.get(case, reasons.get(patient)), was_checked)
            for case, patient in zip(cohort.cases, cohort.patients, strict=True)
        }
        if self.check is None:
            return list(rows.values())
        of_patient = defaultdict(list)
        for row in rows.values():
            of_patient[row.patient].append(row)
        for problem in self.check.case_problems:
            # The regions that a follow-up study places are cases, but have no row in the sheet.
            for row in [rows[problem.case]] if problem.case in rows else of_patient[problem.patient][:1]:
                if problem.cause is Cause.EXCLUDED_BY_THE_AUTHORS:
                    row.was_checked = False
                elif problem.is_intended:
                    row.ineligible = problem.reason
                else:
                    reason = _in_app_terms(problem)
                    row.problems.append(reason if problem.case == row.case else f"{problem.case}: {reason}")
        for entry in self.check.notes:
            if entry.case in rows:
                rows[entry.case].notes.append(entry.text)
        return list(rows.values())
