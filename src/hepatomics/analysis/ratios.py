"""Odds or hazard ratios of the clinical variables, from univariable and multivariable regression."""

from collections.abc import Collection, Sequence

from hepatomics import clinical, stats
from hepatomics.analysis.baseline import Values
from hepatomics.analysis.results.cohort import (
    RatioRow,
    RatioTable,
)
from hepatomics.analysis.results.record import EstimateRecord
from hepatomics.analysis.scored import Cases
from hepatomics.analysis.survival import as_ratio
from hepatomics.learning.training import Training
from hepatomics.stats.sample import floats
from hepatomics.study.clinical import Variable
from hepatomics.study.schema import Study


def ratio_tables(train: Cases, values: Values, training: Training, study: Study, primary: str) -> dict[str, RatioTable]:
    """By their keys in the results."""
    if not training.variables:
        return {}
    adjusting = next((name for name, trained in training.models.items() if trained.role == "clinical"), primary)
    terms = {term.variable: term for term in training.models[adjusting].model.terms if term.variable}
    survival = study.outcome.analysis == "survival"
    tables = {"ratios": _table(train, training.variables, values, survival, adjusting, terms)}
    if logged := {name: term.of_variable(values[name]) for name, term in terms.items() if term.floor}:
        variables = [v.model_copy(update={"log": True}) if v.name in logged else v for v in training.variables]
        tables["ratios_as_modelled"] = _table(train, variables, {**values, **logged}, survival, adjusting, terms)
    return tables


def _table(
    cases: Cases,
    variables: Sequence[Variable],
    values: Values,
    survival: bool,
    model: str | None,
    kept: Collection[str],
) -> RatioTable:
    """Each variable alone, and those that `model` kept together. Rows that only repeat a patient count once."""
    columns = {variable.name: values[variable.name][cases.rows] for variable in variables}
    if len(distinct := cases.first_of_each(cases.y, *columns.values())) == cases.count_patients():
        cases = cases.take(distinct)
    terms = {v.name: clinical.design_columns(v, values[v.name][cases.rows]) for v in variables}

    def fit(names: Collection[str]) -> tuple[dict[str, EstimateRecord], stats.Regression]:
        inputs = {term: column for name in names for term, column in terms[name].items()}
        x = floats(list(inputs.values())).reshape(len(inputs), len(cases)).T
        if survival and cases.time is not None:
            found = stats.cox(x, cases.time, cases.event, groups=cases.patients, firth="auto", profile=True)
        else:
            found = stats.logistic(x, cases.y, cases.weights, cases.patients, firth="auto", profile=True)
        first = len(found.coef) - len(inputs)
        return {term: as_ratio(found.estimate(j)) for j, term in enumerate(inputs, first)}, found

    adjusted, together = fit([name for name in terms if name in kept])
    rows = []
    for variable in variables:
        alone, found = fit([variable.name])
        reference = clinical.reference_level(variable)
        levels = [level for level in variable.levels if level != reference] if variable.levels else [None]
        for (term, estimate), level in zip(alone.items(), levels, strict=True):
            rows.append(
                RatioRow(
                    variable=variable.name,
                    label=f"ln {variable.title}" if variable.log else variable.title,
                    level=level,
                    reference=reference,
                    n=found.n,
                    univariable=estimate,
                    multivariable=adjusted.get(term),
                    firth=found.firth or (term in adjusted and together.firth),
                )
            )
    measure = "hazard ratio" if survival else "odds ratio"
    return RatioTable(measure=measure, model=model if adjusted else None, n=together.n, rows=rows)
