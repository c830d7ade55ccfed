"""What surrounds the numbers: who was left out, what was noted, the scanners and the software."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from hepatomics.analysis.origins import as_numbers
from hepatomics.analysis.phrases import time_phrase
from hepatomics.analysis.results.cohort import Exclusion, Flow, NoteGroup, OutcomeRecord, ScanFact, SetSize
from hepatomics.analysis.scored import Cases
from hepatomics.errors import Note
from hepatomics.study import outcome as settings

_EXAMPLE_NOTES = 5
_MOST_VALUES = 8


def time_unit(column: str | None) -> str:
    """As far as the column's name tells it."""
    named = re.search(r"(?<![a-z])(day|week|month|year)s?(?![a-z])", (column or "").casefold())
    return f"{named[1]}s" if named else ""


def describe_outcome(outcome: settings.Outcome) -> OutcomeRecord:
    if outcome.horizon is not None:
        unit = time_unit(outcome.time)
        by = f"by {time_phrase(outcome.horizon, unit)}"
        groups = {"event": f"Event {by}", "nonevent": f"No event {by}"}
        return OutcomeRecord(
            name=outcome.column,
            positive=outcome.positive,
            competing=outcome.competing,
            censored=outcome.censored,
            horizon=outcome.horizon,
            other_horizons=outcome.other_horizons,
            time_unit=unit,
            **groups,
        )
    if outcome.positive:
        return OutcomeRecord(
            name=outcome.column, event=f"{outcome.column} = {' or '.join(outcome.positive)}", nonevent="Others"
        )
    return OutcomeRecord(name=outcome.column)


def set_size(cases: Cases, role: Literal["train", "cv", "test", "all"], external: bool = False) -> SetSize:
    return SetSize(
        role=role,
        patients=cases.count_patients(),
        cases=len(cases),
        events=int(cases.y.sum()),
        patients_with_event=cases.count_patients(cases.y == 1),
        patients_without_event=cases.count_patients((cases.y == 0) & ~cases.censored),
        followed=cases.followed,
        censored=int(cases.censored.sum()),
        competing=0 if cases.time is None else int((cases.competes & (cases.time <= (cases.horizon or 0))).sum()),
        external=external,
        centres=cases.centre_count,
        compared=cases.count_patients(cases.comparable(cases.centres, by_time=cases.measure == "C-index")),
        measure=cases.measure,
    )


def flow(patients: Sequence[str], exclusions: Iterable[Any]) -> Flow:
    """`patients` has an entry for each analysed case. An exclusion is anything with the fields of `Exclusion`."""
    excluded = [Exclusion.model_validate(exclusion) for exclusion in exclusions]
    return Flow(
        patients=len({*patients, *(exclusion.patient for exclusion in excluded)}),
        cases=len(patients) + len(excluded),
        analysed_patients=len(set(patients)),
        analysed_cases=len(patients),
        causes=dict(Counter(exclusion.cause for exclusion in excluded).most_common()),
        exclusions=excluded,
    )


def group_notes(notes: Iterable[Note]) -> list[NoteGroup]:
    by_cause: dict[str, list[str]] = {}
    for note in dict.fromkeys(notes):
        by_cause.setdefault(str(note.cause), []).append(str(note))
    return [
        NoteGroup(cause=cause, count=len(texts), examples=texts[:_EXAMPLE_NOTES]) for cause, texts in by_cause.items()
    ]


def by_field(acquisition: Sequence[Mapping[str, str]]) -> dict[str, list[str]]:
    """From each case's header fields to each field's value for every case, blank where unknown."""
    names = dict.fromkeys(name for header in acquisition for name in header)
    return {name: [header.get(name, "") for header in acquisition] for name in names}


def scan_facts(fields: Mapping[str, Sequence[str]]) -> Iterator[ScanFact]:
    for name, cells in fields.items():
        counts = Counter(filter(None, cells))
        if len(counts) > 1 and (numbers := as_numbers(cells)) is not None:
            low, middle, high = np.nanquantile(numbers, [0, 0.5, 1])
            yield ScanFact(name=name, known=counts.total(), minimum=low, median=middle, maximum=high)
        else:
            shown = dict(counts.most_common(_MOST_VALUES))
            rest = {"others": counts.total() - sum(shown.values())} if len(shown) < len(counts) else {}
            yield ScanFact(name=name, known=counts.total(), counts=shown | rest)
