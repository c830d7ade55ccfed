"""The cuts that a trained model is saved with."""

from collections.abc import Sequence
from dataclasses import replace

from hepatomics import clinical
from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.learning.target import Target
from hepatomics.model import Model
from hepatomics.model.archive import Floats
from hepatomics.model.cuts import ValueCuts, choose_cuts
from hepatomics.study.clinical import Variable
from hepatomics.study.schema import Study


def value_cuts(name: str, study: Study, variables: Sequence[Variable]) -> ValueCuts | None:
    """For a comparator whose threshold is a value of its own column."""
    if not (words := study.threshold_of(name).values):
        return None
    (variable,) = (variable for variable in variables if variable.name == study.models[name].comparator)
    levels = variable.levels
    if len(levels) > 2 and not (study.clinical.root[variable.name].is_ordered or clinical.are_grades(levels)):
        problem = f"The levels of '{variable.name}' have no order, so they cannot be cut."
        raise InputError(problem, "List its 'levels', from the lowest risk to the highest.", Cause.INVALID_SETTING)
    return ValueCuts.of(words, variable.name, levels)


def with_threshold(model: Model, study: Study, target: Target, out_of_fold: Floats) -> Model:
    rule = study.threshold_of(model.name)
    model = replace(model, threshold_rule=rule.words)
    if rule.values:
        return model
    cuts = choose_cuts(rule, target.label, out_of_fold, target.weight)
    rule_out, threshold = (cut if 0 <= cut <= 1 else target.event_share for cut in cuts)
    return replace(model, threshold=threshold, rule_out=min(rule_out, threshold) if rule.has_grey_zone else None)
