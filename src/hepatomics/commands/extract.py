"""`extract` on a sheet: features only."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from hepatomics.assembly.columns import usual_source
from hepatomics.assembly.exclusions import Exclusions
from hepatomics.assembly.feature_table import FeatureTable, measure_cases
from hepatomics.assembly.kind import kind_of
from hepatomics.cohort import Cohort, read_cohort
from hepatomics.cohort.writing import as_cells, marked_as_text
from hepatomics.commands.one_case import Params, feature_settings, region_rule
from hepatomics.extraction.case import Case
from hepatomics.extraction.masked import MaskedCells
from hepatomics.runtime.files import refuse_to_overwrite
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.runtime.workers import local_workers
from hepatomics.study.extraction import Extraction

_ROWS_AT_ONCE = 50
_WORTH_SHARING = 1_000_000


@dataclass(frozen=True)
class SheetFeatures:
    cohort: Cohort
    table: FeatureTable

    @property
    def columns(self) -> list[str]:
        return ["patient", "case", *self.table.names]

    def rows(self) -> Iterator[list[object]]:
        """One for each case that could be measured."""
        for row in self.table.facts:
            yield [self.cohort.patients[row], self.cohort.cases[row], *self.table.values[row].tolist()]

    def cells(self, jobs: int | None) -> Iterator[tuple[str, str, str]]:
        """The same for `write_table`, a few rows at a time."""
        rows = list(self.table.facts)
        values = self.table.values
        names = [marked_as_text([column[row] for row in rows]) for column in (self.cohort.patients, self.cohort.cases)]
        blocks = [values[start : start + _ROWS_AT_ONCE] for start in range(0, len(values), _ROWS_AT_ONCE)]
        workers = local_workers(jobs if values.size > _WORTH_SHARING else 1)
        written = enumerate(itertools.chain.from_iterable(workers.map(as_cells, blocks)))
        yield from zip(*names, (numbers for row, numbers in written if row in self.table.facts), strict=True)


def extract_sheet(
    sheet: Path,
    options: RunOptions,
    *,
    params: Params = None,
    label: int | str | None = None,
    organ: str | None = None,
    grow_mm: float | None = None,
    shell_mm: float | None = None,
    patient: str | None = None,
    out: Path | None = None,
) -> SheetFeatures:
    """`organ` is a column, or one file for all cases. `out` is only checked against the inputs."""
    settings = feature_settings(params)
    rule = region_rule(organ is not None, grow_mm, shell_mm)
    with open_session(options) as session:
        cohort = read_cohort(sheet, patient=patient)
        organ_file = Path(organ) if organ and not cohort.has(organ) and Path(organ).exists() else None
        source = usual_source(cohort, taken=["label"] if label is not None else [])
        source = source.model_copy(update={"label": label, "organ": None if organ_file else organ})
        extraction = Extraction(images={"image": source}, regions={"region": rule}, features=settings)
        cases = kind_of(extraction).cases(cohort, extraction)
        if organ_file:
            cases = [_with_organ(case, organ_file.absolute()) for case in cases]
        refuse_to_overwrite([out] if out else [], [sheet, *(path for case in cases for path in case.paths)])
        session.say_new_notes()
        table = measure_cases(cases, extraction, session)
        exclusions = Exclusions(cohort)
        exclusions.add(cohort, table.errors)
        exclusions.require_some_left()
        session.say_new_notes()
        for error in table.errors.values():
            session.monitor.say(f"Left out: {error}")
    return SheetFeatures(cohort, table)


def _with_organ(case: Case, organ: Path) -> Case:
    scans = {name: replace(cells, organ=organ) for name, cells in case.scans.items() if isinstance(cells, MaskedCells)}
    return replace(case, scans=scans)
