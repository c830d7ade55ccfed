"""Riley's minimum sample size for a study's primary model."""

import numpy as np

from hepatomics import stats
from hepatomics.analysis.results.cohort import SampleSize
from hepatomics.analysis.scored import Scored
from hepatomics.learning.training import Training
from hepatomics.stats.calibrate import finite_logit
from hepatomics.stats.logit import log_likelihood
from hepatomics.stats.sample import Sample
from hepatomics.study.schema import Study


def sample_size(model: str, training: Training, study: Study, cv: Scored) -> SampleSize | None:
    """It counts every candidate, kept or not, and takes the better of two R²."""
    sample = Sample.of(cv.cases.y, *cv.design)
    candidates = _candidates(model, training, study)
    if not sample.both_classes or not candidates:
        return None
    share = sample.mean(sample.y)[0]
    loss = log_likelihood(sample, finite_logit(sample.take(cv.risk))) / sample.weights.sum()
    most = stats.max_r2(share)
    usual = stats.riley(candidates, share)
    seen = min(1 - (1 - most) * np.exp(-2 * loss), 0.9 * most)
    needed = stats.riley(candidates, share, seen) if seen > usual.r2 else usual
    events = cv.cases.count_patients(cv.cases.y == 1)
    return SampleSize(
        model=model,
        patients=cv.cases.count_patients(),
        events=events,
        parameters=candidates,
        candidates=candidates,
        events_per_parameter=events / candidates,
        r2_source="15% of the largest possible" if needed is usual else "as seen in cross-validation",
        required=needed.required,
        **vars(needed),
    )


def _candidates(model: str, training: Training, study: Study) -> int:
    """Of several scores on offer, the one with the most features counts."""
    trained = training.models[model]
    if trained.role in ("size", "comparator"):
        return len(trained.model.terms)
    choices = trained.choices
    features = choices.funnel[0][1] if choices.funnel else 0
    variables = sum(max(1, len(v.levels) - 1) for v in training.variables if v.name in choices.offered)
    bases = (_candidates(base, training, study) for base in study.models[model].score)
    return features + variables + max(bases, default=0)
