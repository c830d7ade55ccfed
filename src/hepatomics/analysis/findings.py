"""The answer in plain words. Only unseen patients count, and a doubt goes against the model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hepatomics.analysis.contests import ADDS_TO_CLINICAL, ADDS_TO_SIZE, BEATS_SIZE, Contest, contests
from hepatomics.analysis.results import Finding, Results
from hepatomics.analysis.signals import NOTHING, other_sets, signal
from hepatomics.wording import capital

_ORDER = (BEATS_SIZE, ADDS_TO_SIZE, ADDS_TO_CLINICAL, "beats_comparator", "beats_model")


@dataclass(frozen=True)
class Questions:
    """What the findings answer. The first of `signals` is the primary model, and of `contests` the primary one."""

    signals: Mapping[str, int]
    """Each model to test against chance, and of how many models it was the best in cross-validation."""
    contests: Sequence[Contest] = ()
    asides: Mapping[str, str] = field(default_factory=dict)
    """Why a model is named, where there are several like it."""


def findings(results: Results, questions: Questions) -> Iterator[Finding]:
    def against_chance(model: str) -> Finding:
        return signal(results, model, questions.signals.get(model, 1), questions.asides.get(model))

    answers = [against_chance(model) for model in questions.signals]
    duels = list(contests(results, questions.contests, lambda model: against_chance(model).verdict == "yes"))
    found_something = any(finding.verdict == "yes" for finding in (*answers, *duels))
    for index, answer in enumerate(answers):
        # That opening speaks for the whole study.
        if answer.text.startswith(NOTHING) and (index or found_something):
            answer = answer.model_copy(update={"text": capital(answer.text.partition(": ")[2])})
        yield answer
        if not index:
            yield from other_sets(results)
    yield from sorted(duels, key=lambda finding: _ORDER.index(finding.code))
