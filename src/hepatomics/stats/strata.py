"""A sample whose rows fall into centres or subgroups."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from hepatomics.stats.sample import Flags, Floats, Sample


@dataclass(frozen=True)
class Strata:
    sample: Sample
    values: Floats
    names: tuple[str, ...]
    members: tuple[Flags, ...]
    """For each name, its rows of the sample."""

    @classmethod
    def of(
        cls, y: ArrayLike, values: ArrayLike, labels: ArrayLike, weights: ArrayLike | None, groups: ArrayLike | None
    ) -> Self:
        """A row whose label is blank, None or NaN is left out."""
        from pandas import isna

        cells = np.asarray(labels, dtype=object)
        cells = np.where(isna(cells), "", cells)
        sample = Sample.of(y, weights, groups, values, np.where(cells == "", np.nan, 0))
        names, codes = np.unique(cells[sample.kept].tolist(), return_inverse=True)
        members = tuple(codes == code for code in range(len(names)))
        return cls(sample, sample.take(values), tuple(map(str, names)), members)

    def parts(self) -> list[tuple[Sample, Floats]]:
        """Each stratum as a sample of its own, with its values."""
        sample = self.sample
        return [
            (Sample.of(sample.y[rows], sample.weights[rows], sample.patients[rows]), self.values[rows])
            for rows in self.members
        ]
