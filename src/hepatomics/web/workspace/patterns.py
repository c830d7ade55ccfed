"""The patterns that pick ready-made features, and what they match."""

from collections.abc import Callable, Iterable, Iterator

from hepatomics.assembly.tables import ready_made_columns
from hepatomics.cohort import Cohort
from hepatomics.cohort.identifiers import is_feature_name
from hepatomics.study.schema import Study
from hepatomics.web.workspace.questions import Answers, Question, Remark, RowField
from hepatomics.wording import abridged, counted, first_few

PATTERNS = ("cohort", "columns")
_HELP = "In place of scans: patterns for the columns that hold features already, such as original_*, or their names."
_EXAMPLES = 3
_LISTED = 60


class FeaturePatterns:
    """`reserved` gives the columns that have another role by the answers."""

    def __init__(self, study: Study, cohort: Cohort, reserved: Callable[[Answers], Iterable[str]]) -> None:
        self._saved = study.cohort.columns
        self._cohort = cohort
        self._reserved = reserved
        rows = [[pattern] for pattern in self._saved]
        fields = [RowField("Pattern")]
        self.question = Question(
            PATTERNS, "Ready-made features", _HELP, "rows", rows, fields=fields, explain=self._matched
        )

    def given(self, answers: Answers) -> list[str]:
        """Commas part several in one field, unless they belong to a name."""
        patterns = []
        for text in self.question.typed(answers):
            patterns += [text] if text in self._saved or self._cohort.has(text) else text.split(",")
        return list(dict.fromkeys(filter(None, map(str.strip, patterns))))

    def _matched(self, answers: Answers) -> Iterator[Remark]:
        if not (patterns := self.given(answers)):
            return
        features = ready_made_columns(self._cohort, patterns, list(self._reserved(answers)))
        yield Remark(f"{counted(len(features), 'column')} will be used: {abridged(features, _EXAMPLES)}")
        named = set(map(str.casefold, patterns))
        if odd := [name for name in features if not is_feature_name(name) and name.casefold() not in named]:
            advice = "If one records the outcome or what followed, such as a survival time, narrow the pattern."
            yield Remark(f"Not named like features: {first_few(odd, _LISTED)}. {advice}", is_warning=True)
