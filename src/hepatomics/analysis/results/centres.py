"""A model over the centres that it had not seen, and whether subgroups differ."""

from hepatomics.analysis.results.record import EstimateRecord, Interval, Names, Number, Record


class CentreRecord(Record):
    name: str
    n: int
    events: int
    is_followed: bool = True
    """Whether enough of its patients reach the horizon for it to have figures."""


class PooledFigure(Record):
    """`each` is in the order of the centres. `mean` is the average centre's, by random effects.

    `prediction` is where a new centre's true figure will lie. For the AUC, `tau` is on the logit scale.
    """

    each: tuple[EstimateRecord, ...]
    centres: int
    """Those that have the figure."""
    mean: EstimateRecord
    prediction: Interval
    tau: Number
    i2: Number
    heterogeneity_p: Number


class CentrePooling(Record):
    """One model over the centres of some `sets`. A score that is no probability has only the AUC."""

    model: str
    sets: Names
    variable: str | None
    """The column that names the centres. Without one, each external set is a centre."""
    centres: tuple[CentreRecord, ...]
    auc: PooledFigure
    calibration_slope: PooledFigure | None = None
    calibration_in_the_large: PooledFigure | None = None


class SubgroupTest(Record):
    """Whether one model's AUC, and its calibration, differ between the levels of a variable."""

    variable: str
    model: str
    set: str
    auc_p: Number
    calibration_p: Number
