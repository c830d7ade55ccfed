"""A value with its uncertainty. Intervals are 95% and p-values two-sided throughout."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import special

from hepatomics.stats.sample import ratio

Z95 = 1.959963984540054


def normal_p(z: Any) -> Any:
    return 2 * special.ndtr(-np.abs(z))


def t_p(t: Any, df: Any) -> Any:
    return 2 * special.stdtr(df, -np.abs(t))


def widened_p(p: float, factor: float) -> float:
    """The p-value of a test whose standard error is really `factor` times as large."""
    return p if factor == 1 else float(normal_p(special.ndtri(p / 2) / factor))


@dataclass(frozen=True)
class Estimate:
    """What cannot be estimated is NaN."""

    value: float = np.nan
    se: float = np.nan
    ci: tuple[float, float] = (np.nan, np.nan)
    z: float = np.nan
    p: float = np.nan

    @classmethod
    def normal(
        cls, value: float, variance: float, null: float = 0.0, within: tuple[float, float] = (-np.inf, np.inf)
    ) -> Self:
        """Wald's interval, held `within` the possible values, and the test against `null`."""
        se = float(np.sqrt(variance))
        z = 0.0 if se == 0 and value == null else float(ratio(value - null, se))
        low, high = np.clip([value - Z95 * se, value + Z95 * se], *within).tolist()
        return cls(float(value), se, (low, high), z, float(normal_p(z)))

    def widened(self, factor: float, within: tuple[float, float] = (-np.inf, np.inf)) -> Self:
        """With a standard error that is `factor` times as large."""
        if factor == 1:
            return self
        low, high = np.clip(self.value + factor * (np.array(self.ci) - self.value), *within).tolist()
        return type(self)(self.value, factor * self.se, (low, high), self.z / factor, widened_p(self.p, factor))


@dataclass(frozen=True)
class Significance:
    statistic: float = np.nan
    df: float = np.nan
    p: float = np.nan

    @classmethod
    def chi_square(cls, statistic: float, df: float) -> Self:
        return cls(float(statistic), df, float(special.chdtrc(df, np.maximum(statistic, 0))) if df > 0 else np.nan)
