"""Where a score is cut: at a risk, at a value of a comparator, or where training reaches a target."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import BeforeValidator

from hepatomics.study.settings import as_list_or_empty

YOUDEN = "youden"
_TARGET = re.compile(r"(sensitivity|specificity)\W*?([\d.,]+ *%?)|([\d.,]+ *%?) *(sensitivity|specificity)")
_EXAMPLES = "Write a risk such as 20%, a target such as 'sensitivity 90%', or 'youden'."


def _as_words(value: Any) -> Any:
    if isinstance(value, Mapping):
        return [f"{target} {share}" for target, share in value.items()]
    cuts = re.split(r",\s+", value) if isinstance(value, str) else as_list_or_empty(value)
    if not isinstance(cuts, Sequence):
        return cuts
    words = [word for cut in cuts for word in (_as_words(cut) if isinstance(cut, Mapping) else [str(cut).strip()])]
    return [word for word in words if word]


# One cut, or a rule-out and a rule-in cut, as they were typed.
Threshold = Annotated[tuple[str, ...], BeforeValidator(_as_words)]


@dataclass(frozen=True)
class ThresholdRule:
    """With nothing else, it is Youden's. Of two cuts, the first rules out and the second rules in."""

    words: tuple[str, ...] = ()
    sensitivity: float | None = None
    specificity: float | None = None
    risks: tuple[float, ...] = ()
    values: tuple[str, ...] = ()

    @classmethod
    def read(cls, words: Sequence[str], takes_values: bool = False) -> Self:
        """Where it `takes_values`, a cut that is no percentage is a value of the column itself.

        >>> ThresholdRule.read(["10%", "0.5"]).risks, ThresholdRule.read(["sensitivity 90%"]).sensitivity
        ((0.1, 0.5), 0.9)
        """
        words = tuple(words)
        if len(words) > 2:
            raise ValueError("A threshold is one cut, or two: the one that rules out, then the one that rules in.")
        if [word.casefold() for word in words] in ([], [YOUDEN]):
            return cls(words)
        if targets := [found for word in words if (found := _TARGET.fullmatch(word.casefold()))]:
            shares = {found[1] or found[4]: _share(found[2] or found[3]) for found in targets}
            if len(shares) < len(words):
                raise ValueError("Two cuts are either both fixed, or a target sensitivity and a target specificity.")
            return cls(words, shares.get("sensitivity"), shares.get("specificity"))
        if takes_values and not any(re.fullmatch(r"[\d.,]+ *%", word) for word in words):
            return cls(words, values=words)
        risks = tuple(map(_share, words))
        if max(risks) == 1:
            raise ValueError(f"Nobody reaches a risk of 100%. {_EXAMPLES}")
        if len(risks) == 2 and risks[0] >= risks[1]:
            raise ValueError("The cut that rules out comes first, and must be the lower one.")
        return cls(words, risks=risks)

    @property
    def is_fixed(self) -> bool:
        return bool(self.risks or self.values)

    @property
    def is_youden(self) -> bool:
        return not (self.is_fixed or self.sensitivity or self.specificity)

    @property
    def has_grey_zone(self) -> bool:
        return len(self.words) == 2


def _share(text: str) -> float:
    if not (typed := re.fullmatch(r"(\d*[.,]?\d+) *(%?)", text)):
        raise ValueError(f"{text!r:.60} is no threshold. {_EXAMPLES} A level belongs under its comparator.")
    number = typed[1].replace(",", ".")
    share = float(f"{number}e-2" if typed[2] else number)
    if not 0 < share <= 1:
        raise ValueError(f"{text!r:.60} is not a share between 0 and 1. {_EXAMPLES}")
    return share
