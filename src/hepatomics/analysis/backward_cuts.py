"""A typed cut that calls the healthy side positive, as `threshold: 3.5` does for albumin."""

import math
from collections.abc import Iterator

from hepatomics.analysis.phrases import figure, model_phrase, set_phrase
from hepatomics.analysis.results import Results, Worry
from hepatomics.analysis.results.performance import Performance

_TURNED = {"≥": "below", ">": "up to", "≤": "above", "<": "from"}
_PLAIN_SHORTFALL = 0.1


def backward_cuts(results: Results) -> Iterator[Worry]:
    """Judged in the training set where there is one, so that no test patient has a say in the remedy."""
    name = "train" if "train" in results.sets else results.headline_set
    for model, details in results.details.items():
        found = results.models[model].get(name)
        if not (details.positive_if and found and _is_worse_than_chance(found)):
            continue
        sign, _, value = details.positive_if.partition(" ")
        remedy = "Turn the threshold round, as with 'below' before its value."
        if sign in _TURNED and not found.triage and " or " not in value:
            remedy = f"If the other side means the event, write the threshold as '{_TURNED[sign]} {value}'."
        text = (
            f"The threshold of {model_phrase(results, model)} points the wrong way: calling {details.positive_if} "
            f"positive has a sensitivity of {figure(found.sensitivity)} and a specificity of "
            f"{figure(found.specificity)} in {set_phrase(results, name)}, which is worse than a coin toss. {remedy}"
        )
        yield Worry(code="backward_cut", text=text, serious=True, model=model)


def _is_worse_than_chance(found: Performance) -> bool:
    if found.sensitivity is None or found.specificity is None:
        return False
    margin = _PLAIN_SHORTFALL
    if found.sensitivity_ci and found.specificity_ci:
        error = math.hypot(found.sensitivity_ci[1] - found.sensitivity, found.specificity_ci[1] - found.specificity)
        margin = min(margin, error)
    return 1 - found.sensitivity - found.specificity > margin
