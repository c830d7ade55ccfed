"""How sentences name models, sets and figures."""

from collections.abc import Sequence

from hepatomics.analysis.results import Results
from hepatomics.analysis.results.record import Interval, Number
from hepatomics.cohort.origins import names_a_hospital
from hepatomics.wording import listed

ABSENT = "–"


def model_phrase(results: Results, model: str) -> str:
    details = results.details[model]
    if results.task == "evaluate":
        return f"the score ‘{model}’"
    if details.kind in ("size", "comparator"):
        return "size alone" if details.kind == "size" else f"‘{details.label}’ alone"
    return f"the {model} model" if model in ("radiomics", "clinical", "combined") else f"the model ‘{model}’"


def set_phrase(results: Results, name: str) -> str:
    size = results.sets[name]
    if size.role != "test":
        return {"train": "the training set", "cv": "cross-validation", "all": "this cohort"}[size.role]
    kind = "the external test set" if size.external else "the test set"
    return kind if name.casefold().replace("_", " ") in ("test", "external", "external test") else f"{kind} ‘{name}’"


def sets_phrase(results: Results, names: Sequence[str]) -> str:
    return listed(set_phrase(results, name) for name in names) + (" together" if len(names) > 1 else "")


def within_phrase(results: Results) -> str:
    if all(map(names_a_hospital, results.judged_within)):
        return "within centres"
    if results.judged_within == ("scanner",):
        return "within scanners"
    return f"within groups of the same {listed(name.replace('_', ' ') for name in results.judged_within)}"


def models_phrase(results: Results, models: Sequence[str]) -> str:
    if len(models) == 1:
        return model_phrase(results, models[0])
    return f"the models {listed(f'‘{model}’' for model in models)}"


def hazard_model(has_competing: bool) -> str:
    return "Fine-Gray" if has_competing else "Cox"


def time_phrase(time: float, unit: str) -> str:
    """
    >>> time_phrase(24, "months"), time_phrase(1, "years"), time_phrase(2, "")
    ('24 months', '1 year', 'time 2')
    """
    return f"{time:g} {unit.removesuffix('s') if time == 1 else unit}" if unit else f"time {time:g}"


def figure(value: Number, interval: Interval = None, decimals: int = 2) -> str:
    """
    >>> figure(0.031, (-0.012, 0.07))
    '0.03 (95% CI −0.01 to 0.07)'
    """
    if value is None:
        return "undefined"
    ends = f" (95% CI {interval[0]:z.{decimals}f} to {interval[1]:z.{decimals}f})" if interval else ""
    return f"{value:z.{decimals}f}{ends}".replace("-", "−")


def p_value(p: float | None) -> str:
    """Never rounded across 0.05.

    >>> p_value(0.0004), p_value(0.0496), p_value(0.31)
    ('<0.001', '0.0496', '0.310')
    """
    if p is None:
        return ABSENT
    return "<0.001" if p < 0.001 else f"{min(p, 0.0499):.4f}" if 0.0495 <= p < 0.05 else f"{p:.3f}"


def p_phrase(p: float | None) -> str:
    text = p_value(p)
    return "p not defined" if p is None else f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"
