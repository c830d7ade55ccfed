"""The cases that a name in the study file stands for, and a name for a case that stays with it."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from hepatomics.causes import Cause
from hepatomics.cohort.table import Cohort
from hepatomics.errors import InputError, nearest_match
from hepatomics.wording import abridged

_MARK = " ~"


class CaseNames:
    """A name is a patient's or a case's, and `patient 2` or `case 2` says which.

    `P008 ~3fa9c21b` is the case with that mark, which is made from what the case is and not from where it stands.
    """

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._rows: dict[str, dict[str, list[int]]] = {"patient": defaultdict(list), "case": defaultdict(list)}
        for row, (patient, case) in enumerate(zip(cohort.patients, cohort.cases, strict=True)):
            self._rows["patient"][patient].append(row)
            self._rows["case"][case].append(row)

    def rows(self, name: str) -> list[int]:
        """Empty for a name that the cohort lacks."""
        of_patient = self._rows["patient"].get(name, [])
        of_case = self._rows["case"].get(name, [])
        if self.is_ambiguous(name):
            raise InputError(
                f"The study names '{name}'. {self.both_readings(name)}",
                f"Write `patient {name}` or `case {name}`.",
                Cause.AMBIGUOUS_EXCLUSION,
            )
        if of_patient or of_case:
            return of_patient or of_case
        unit, _, own = name.partition(" ")
        if found := self._rows.get(unit.casefold(), {}).get(own.strip()):
            return found
        return self._marked.get(name, []) if _MARK in name else []

    def is_ambiguous(self, name: str) -> bool:
        of_patient = self._rows["patient"].get(name)
        of_case = self._rows["case"].get(name)
        return bool(of_patient and of_case and of_patient != of_case)

    def both_readings(self, name: str) -> str:
        cases = abridged([self._cohort.cases[row] for row in self._rows["patient"][name]], 5)
        owner = self._cohort.patients[self._rows["case"][name][0]]
        return f"That may mean patient {name}, with the cases {cases}, or only case {name}, of patient {owner}."

    def require(self, name: str) -> None:
        if self.rows(name):
            return
        hint = nearest_match(name, [*self._rows["patient"], *self._rows["case"]])
        if _MARK in name:
            hint = "Its row or its file has changed or gone. Remove that entry, and make it anew if the case is there."
        raise InputError(f"'{name}' is to be excluded, but is not in the sheet.", hint)

    def entries(self, names: Sequence[str]) -> dict[int, list[str]]:
        """By row, the names that stand for it, its own first."""
        found = defaultdict(list)
        for name in sorted(names, key=lambda name: len(self.rows(name))):
            for row in self.rows(name):
                found[row].append(name)
        return dict(found)

    def reasons(self, by_name: Mapping[str, str]) -> dict[int, str]:
        return {row: by_name[names[0]] for row, names in self.entries(list(by_name)).items()}

    def of_case(self, row: int) -> str:
        case = self._cohort.cases[row]
        if case in self._cohort.numbered:
            return next((mark for mark in self._marks(row) if self._marked[mark] == [row]), case)
        return f"case {case}" if self.is_ambiguous(case) else case

    def of_patient(self, row: int) -> str:
        patient = self._cohort.patients[row]
        if self._cohort.patient_column is None:
            return self.of_case(row)
        return f"patient {patient}" if self.is_ambiguous(patient) else patient

    @cached_property
    def _marked(self) -> dict[str, list[int]]:
        marked = defaultdict(list)
        for row in range(len(self._cohort)):
            for mark in self._marks(row):
                marked[mark].append(row)
        return dict(marked)

    def _marks(self, row: int) -> list[str]:
        patient = self._cohort.patients[row] if self._cohort.patient_column else "row"
        contents = dict.fromkeys("\n".join(cells) for cells in self._cohort.contents(row) if cells)
        return [f"{patient}{_MARK}{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}" for text in contents]
