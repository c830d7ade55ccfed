"""The cases that the names under `exclude` stand for."""

from collections import defaultdict
from collections.abc import Mapping

from hepatomics.causes import Cause
from hepatomics.cohort.table import Cohort
from hepatomics.errors import InputError, nearest_match
from hepatomics.wording import abridged


class CaseNames:
    """A name is a patient's or a case's. `patient 2` and `case 2` say which."""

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
        if of_patient and of_case and of_patient != of_case:
            cases = abridged([self._cohort.cases[row] for row in of_patient], 5)
            raise InputError(
                f"'{name}' is to be excluded. That may mean patient {name}, with the cases {cases}, "
                f"or only case {name}, of patient {self._cohort.patients[of_case[0]]}.",
                f"Under `exclude`, write `patient {name}` or `case {name}`.",
                Cause.AMBIGUOUS_EXCLUSION,
            )
        unit, _, own = name.partition(" ")
        return of_patient or of_case or self._rows.get(unit.casefold(), {}).get(own.strip(), [])

    def require(self, name: str) -> None:
        if not self.rows(name):
            known = [*self._rows["patient"], *self._rows["case"]]
            raise InputError(f"'{name}' is to be excluded, but is not in the sheet.", nearest_match(name, known))

    def reasons(self, by_name: Mapping[str, str]) -> dict[int, str]:
        """By row. A case's own reason goes before its patient's."""
        widest_first = sorted(by_name, key=lambda name: -len(self.rows(name)))
        return {row: by_name[name] for name in widest_first for row in self.rows(name)}
