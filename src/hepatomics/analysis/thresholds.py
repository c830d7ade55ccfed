"""A threshold's rule, applied to scores and put into words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import TypeAdapter

from hepatomics.analysis.scored import Scored
from hepatomics.causes import Cause
from hepatomics.errors import InputError, nearest_match
from hepatomics.model.cuts import ValueCuts, choose_cuts
from hepatomics.stats.sample import Floats
from hepatomics.study.threshold import Threshold, ThresholdRule

if TYPE_CHECKING:
    from hepatomics.model import Model

IN_TRAINING = "on the training set’s out-of-fold scores; in cross-validation, each fold took it from the other folds"
IN_THESE_PATIENTS = "on these same patients"
EVERY_SCORE = "*"
_TARGETS = {"sensitivity", "specificity"}


def cut_as_saved(scored: Scored, model: "Model", values: Floats | None) -> Scored:
    """`values` are from the model's `cut_values`, for the same rows."""
    scored = replace(scored, rule=model.rule, threshold=model.threshold, rule_out=model.rule_out)
    return scored if model.value_cuts is None or values is None else _cut_by_value(scored, model.value_cuts, values)


def cut_as_asked(scored: Scored, name: str, rule: ThresholdRule) -> Scored:
    """For a score that has no other patients to choose a cut on."""
    scored = replace(scored, rule=rule, chose_threshold=rule.is_youden)
    if rule.values:
        return _cut_by_value(scored, ValueCuts.of(rule.values, name), scored.score)
    if rule.risks and (scored.score.min() < 0 or scored.score.max() > 1):
        problem = f"'{name}' is not a probability between 0 and 1, so it cannot be cut at a risk."
        raise InputError(problem, f"Give it a value of its own, as in {name}=4.", Cause.NOT_A_PROBABILITY)
    rule_out, threshold = choose_cuts(rule, scored.cases.y, scored.score, scored.cases.weights)
    if np.isnan(threshold):
        return scored
    return replace(scored, threshold=threshold, rule_out=rule_out if rule.has_grey_zone else None)


def _cut_by_value(scored: Scored, cuts: ValueCuts, values: Floats) -> Scored:
    rule_out = cuts.rule_out if scored.rule.has_grey_zone else None
    return replace(scored, value_cuts=cuts, values=cuts.direction * values, threshold=cuts.rule_in, rule_out=rule_out)


def rules_for(scores: Sequence[str], asked: Any) -> dict[str, ThresholdRule]:
    """`asked` is one threshold for all, or a mapping by score in which `*` stands for the rest."""
    is_by_score = isinstance(asked, Mapping) and not (asked.keys() <= _TARGETS - set(scores))
    by_score = dict(asked) if is_by_score else {EVERY_SCORE: asked}
    for name in sorted(by_score.keys() - {EVERY_SCORE, *scores}):
        problem = f"There is a threshold for '{name}', which is not among the scores."
        raise InputError(problem, nearest_match(name, scores), Cause.INVALID_SETTING)
    read = TypeAdapter[tuple[str, ...]](Threshold).validate_python
    try:
        return {name: ThresholdRule.read(read(by_score.get(name, by_score.get(EVERY_SCORE))), True) for name in scores}
    except ValueError as error:
        raise InputError(str(error), cause=Cause.INVALID_SETTING) from None


def described(rule: ThresholdRule, cuts: ValueCuts | None, chosen: str) -> dict[str, Any]:
    """The fields of `ModelDetails`. `chosen` says on whom a cut that is not fixed was chosen."""
    texts = {"negative_if": cuts.negative_if, "positive_if": cuts.positive_if} if cuts else {}
    return {"threshold_rule": rule.words, "threshold_source": _source(rule, cuts, chosen), **texts}


def _source(rule: ThresholdRule, cuts: ValueCuts | None, chosen: str) -> str:
    if cuts:
        rule_out = f", with a rule-out cut at {cuts.negative_if}" if rule.has_grey_zone else ""
        return f"fixed at {cuts.positive_if}{rule_out}"
    if rule.risks:
        rule_out = f", with a rule-out cut at {rule.risks[0] * 100:g}%" if rule.has_grey_zone else ""
        return f"fixed at a risk of {rule.risks[-1] * 100:g}%{rule_out}"
    shares = {"specificity": rule.specificity, "sensitivity": rule.sensitivity}
    targets = [f"a {name} of {share * 100:g}%" for name, share in shares.items() if share]
    return f"set for {', with a rule-out cut for '.join(targets)}, {chosen}" if targets else f"Youden’s {chosen}"
