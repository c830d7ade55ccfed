"""Many cases to one feature table, in parallel and through the cache."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hepatomics.assembly.case_job import CaseJob, Measured
from hepatomics.elastography.examinations import failed_examinations
from hepatomics.errors import InputError, note
from hepatomics.extraction.case import Case
from hepatomics.extraction.measure import images_to_show
from hepatomics.runtime.session import Session
from hepatomics.spatial.kind import ImageKind, other_kind
from hepatomics.spatial.overlay import Overlay
from hepatomics.study.extraction import Extraction


@dataclass(frozen=True)
class CaseFacts:
    """All that was learned about a case, besides its features."""

    kind: ImageKind
    size: float
    acquisition: Mapping[str, str]
    facts: Mapping[str, float]
    images: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class FeatureTable:
    """Row i of `values` belongs to case i of those given. A case has either `facts` or an entry in `errors`."""

    names: tuple[str, ...]
    values: NDArray[np.float64]
    facts: Mapping[int, CaseFacts]
    errors: Mapping[int, InputError]
    overlays: Mapping[int, Overlay]

    def columns(self, rows: Sequence[int]) -> dict[str, NDArray[np.float64]]:
        return dict(zip(self.names, self.values[list(rows)].T, strict=True))


def measure_cases(
    cases: Sequence[Case],
    extraction: Extraction,
    session: Session,
    *,
    only: frozenset[str] | None = None,
    overlays_for: Collection[int] = (),
    kind: ImageKind | None = None,
    stage: str = "Extracting features",
) -> FeatureTable:
    """Cases whose images are not of `kind`, by default the commonest, count as errors."""
    shown = dict(zip(overlays_for, itertools.cycle(images_to_show(cases[0], extraction)))) if cases else {}
    jobs = [CaseJob(case, extraction, session.cache, only, shown.get(row)) for row, case in enumerate(cases)]
    tables: dict[tuple[str, ...], NDArray[np.float64]] = {}
    table_of, facts, errors, overlays, cached = {}, {}, {}, {}, 0
    session.monitor.advance(stage, 0, len(jobs))
    for row, result in enumerate(_run(jobs, session)):
        session.monitor.advance(stage, row + 1, len(jobs))
        if isinstance(result, InputError):
            errors[row] = result
            continue
        one = result.measurement
        if one.names not in tables:
            tables[one.names] = np.empty((len(jobs), len(one.names)))
        table_of[row] = tables[one.names]
        table_of[row][row] = one.values
        facts[row] = CaseFacts(one.kind, one.size, one.acquisition, one.facts, result.images)
        if result.overlay:
            overlays[row] = result.overlay
        for entry in result.notes:
            note(entry.text, entry.cause, entry.case)
        cached += result.from_cache
    if cached:
        session.monitor.say(f"{cached} of {len(jobs)} cases came from the cache.")

    whose = "the other cases" if kind is None else "the model's training cases"
    kind = kind or next(
        (name for name, _ in Counter(one.kind for one in facts.values()).most_common(1)), ImageKind.SCAN
    )
    values = next((table_of[row] for row, one in facts.items() if one.kind == kind), np.empty((len(jobs), 0)))
    for row in [row for row, one in facts.items() if one.kind != kind or table_of[row] is not values]:
        found: str = facts.pop(row).kind
        found = found if found != kind else "a mixture of 2D and 3D images"
        errors[row] = replace(other_kind(found, kind, whose), case=cases[row].name)
        overlays.pop(row, None)
    for row, error in failed_examinations(cases, {row: one.facts for row, one in facts.items()}, extraction).items():
        errors[row] = error
        del facts[row]
        overlays.pop(row, None)
    values[list(errors)] = np.nan
    names = next((names for names, table in tables.items() if table is values), ())
    return FeatureTable(names, values, facts, dict(sorted(errors.items())), overlays)


def _run(jobs: list[CaseJob], session: Session) -> Iterator[Measured | InputError]:
    """The first new case is measured here, so that the kernels compile once and not in every worker."""
    done = 0
    while done < len(jobs) and session.workers.are_local:
        result = jobs[done].run()
        done += 1
        yield result
        if isinstance(result, Measured) and not result.from_cache:
            break
    yield from session.workers.map(CaseJob.run, jobs[done:])
