"""Baseline characteristics, by set and by outcome."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hepatomics import stats
from hepatomics.analysis.results.cohort import (
    BaselineRow,
    BaselineTable,
    Level,
    OutcomeRecord,
    Summary,
)
from hepatomics.analysis.scored import Cases, Scored
from hepatomics.stats.estimate import widened_p
from hepatomics.stats.sample import Floats, Ints, ratio
from hepatomics.study.clinical import Variable

Values = Mapping[str, Floats]


def baseline_tables(
    cohort: Cases,
    sets: Mapping[str, Cases],
    variables: Sequence[Variable],
    values: Values,
    outcome: OutcomeRecord,
    scores: Mapping[str, Mapping[str, Scored]],
) -> Iterator[BaselineTable]:
    """The sets side by side, if there are several; then each set by outcome. `scores` are by model, then by set."""
    shown = {v.name: np.exp(values[v.name]) if v.log else values[v.name] for v in variables}
    risks = [Variable(name=f"{model} (risk)", label=f"Risk by ‘{model}’, when unseen") for model in scores]
    for risk, by_set in zip(risks, scores.values(), strict=True):
        shown[risk.name] = np.full(len(cohort), np.nan)
        for scored in (scored for name, scored in by_set.items() if name != "train"):
            shown[risk.name][scored.cases.rows] = scored.score
    if len(sets) > 1:
        levels: tuple[str, ...] = (outcome.nonevent, outcome.event)
        if cohort.censored.any():
            levels += ("Censored earlier",)
        status = Variable(name=f"{outcome.name} (outcome)", label=outcome.name, kind="categorical", levels=levels)
        shown[status.name] = np.where(cohort.censored, 2, cohort.y)
        yield _table(
            None, cohort, {name: cases.rows for name, cases in sets.items()}, [*variables, *risks, status], shown
        )
    if not variables:
        return
    for name, cases in sets.items():
        without_event = (cases.y == 0) & ~cases.censored
        groups = {outcome.nonevent: cases.rows[without_event], outcome.event: cases.rows[cases.y == 1]}
        table = _table(name, cohort, groups, [*variables, *risks], shown)
        rows = list(table.rows)
        for place, by_set in enumerate(scores.values(), len(variables)):
            if (p := rows[place].p) is not None:
                widening = by_set["cv" if name == "train" else name].widening
                rows[place] = rows[place].model_copy(update={"p": widened_p(p, widening)})
        yield table.model_copy(update={"rows": tuple(rows)})


def _table(
    name: str | None, cohort: Cases, groups: Mapping[str, Ints], variables: Sequence[Variable], values: Values
) -> BaselineTable:
    """Counts patients where that loses nothing. Tests always take one row of a patient in each group."""
    once = [rows[cohort.take(rows).first_of_each()] for rows in groups.values()]
    everyone = np.concatenate(list(groups.values()))
    distinct = cohort.take(everyone).first_of_each(*(values[variable.name][everyone] for variable in variables))
    by_patient = sum(map(len, once)) == len(distinct) == cohort.take(everyone).count_patients()
    described = once if by_patient else list(groups.values())
    return BaselineTable(
        set=name,
        unit="patients" if by_patient else "cases",
        groups=list(groups),
        sizes=[len(rows) for rows in described],
        rows=[_row(variable, values[variable.name], described, once) for variable in variables],
    )


def _row(variable: Variable, values: Floats, described: Sequence[Ints], tested: Sequence[Ints]) -> BaselineRow:
    known = [values[rows][~np.isnan(values[rows])] for rows in described]
    missing = [len(rows) - len(part) for rows, part in zip(described, known, strict=True)]
    name = variable.name
    label = variable.title
    if variable.kind != "categorical":
        test, p, normal = stats.compare_numbers([values[rows] for rows in tested])
        summaries = [_summary(part) for part in known]
        return BaselineRow(name=name, label=label, summaries=summaries, normal=normal, missing=missing, test=test, p=p)
    counts = _level_counts(variable, values, described)
    levels = [
        Level(name=level, counts=row.tolist(), shares=ratio(row, counts.sum(axis=0)).tolist())
        for level, row in zip(variable.levels, counts, strict=True)
    ]
    test, p = stats.compare_counts(_level_counts(variable, values, tested))
    return BaselineRow(name=name, label=label, levels=levels, missing=missing, test=test, p=p)


def _level_counts(variable: Variable, values: Floats, groups: Sequence[Ints]) -> Ints:
    return np.array([[np.sum(values[rows] == code) for rows in groups] for code in range(len(variable.levels))])


def _summary(values: Floats) -> Summary:
    n = len(values)
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75]) if n else (None, None, None)
    return Summary(
        n=n, mean=values.mean() if n else None, sd=values.std(ddof=1) if n > 1 else None, median=median, q1=q1, q3=q3
    )
