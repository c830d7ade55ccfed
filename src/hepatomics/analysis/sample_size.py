"""Riley's minimum sample size for a study's primary model."""

from collections.abc import Mapping, Sequence

import numpy as np

from hepatomics import stats
from hepatomics.analysis.results.cohort import SampleSize
from hepatomics.analysis.scored import Scored
from hepatomics.learning.training import Training
from hepatomics.stats.calibrate import finite_logit
from hepatomics.stats.logit import log_likelihood
from hepatomics.stats.sample import Sample
from hepatomics.study.clinical import Variable
from hepatomics.study.schema import Study


def sample_size(model: str, training: Training, study: Study, cv: Scored) -> SampleSize | None:
    """It counts every candidate, kept or not, and takes the better of two R²."""
    sample = Sample.of(cv.cases.y, *cv.design)
    funnels = {name: trained.choices.funnel for name, trained in training.models.items()}
    features = {name: funnel[0][1] for name, funnel in funnels.items() if funnel}
    candidates = count_candidates(model, study, training.variables, features)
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
        required_if_modest=usual.required,
        **vars(needed),
    )


def count_candidates(model: str, study: Study, variables: Sequence[Variable], features: Mapping[str, int]) -> int:
    """`features` says how many each model chooses from. Of several scores on offer, the one with the most counts."""
    settings = study.models[model]
    if settings.role == "size":
        return 1
    source = study.models[settings.variables_of or model]
    offered = [v for v in variables if (v.modelled if source.variables == "all" else v.name in source.clinical_inputs)]
    parameters = sum(max(1, len(variable.levels) - 1) for variable in offered)
    bases = (count_candidates(base, study, variables, features) for base in settings.score)
    return features.get(model, 0) + parameters + max(bases, default=0)
