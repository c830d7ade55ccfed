"""From all features to the few that a model uses. Every step is fitted anew inside each fold."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from hepatomics.parts import FOLD_STEPS
from hepatomics.study.part_keys import keys_for, parts_in
from hepatomics.study.settings import Settings, require_known


class Agreement(Settings):
    """Keep features on which two readers agree, or which survive a perturbed mask. An undefined ICC fails."""

    step: Literal["agreement"] = "agreement"
    icc: float = Field(0.75, gt=0, lt=1, description="The lowest intraclass correlation that is kept.")
    form: Literal["2,1", "1,1", "3,1"] = Field("2,1", description="Which ICC; '2,1' is absolute agreement.")
    shift_p: float | None = Field(
        None, gt=0, lt=1, description="Also drop a feature when one reader's values are shifted, with p below this."
    )
    patients: int = Field(30, ge=5, description="Without a second reader, the patients whose masks are perturbed.")


class Variance(Settings):
    """Drop features that hardly vary. Constant ones are always dropped."""

    step: Literal["variance"] = "variance"
    same_in: float = Field(0.95, gt=0.5, le=1, description="Drop a feature with one value in this share of the rows.")


class Correlation(Settings):
    """Of each correlated pair, drop the one that correlates more with all the others."""

    step: Literal["correlation"] = "correlation"
    above: float = Field(0.9, gt=0, lt=1, description="The absolute correlation above which a pair is redundant.")
    method: Literal["spearman", "pearson"] = Field("spearman", description="By ranks, or by values.")


class Univariable(Settings):
    """Keep features that go with the outcome, each tested alone."""

    step: Literal["univariable"] = "univariable"
    test: Literal["anova", "welch", "mann-whitney", "logistic"] = Field(
        "anova", description="The test. A survival analysis always uses Cox's score test."
    )
    p: float = Field(0.05, gt=0, le=1, description="Keep features with a corrected p below this.")
    correction: Literal["none", "bonferroni", "fdr"] = Field("none", description="The correction for many tests.")
    at_most: int | None = Field(None, ge=1, description="Keep no more than this many, the best first.")


class Lasso(Settings):
    """Keep the features to which a cross-validated lasso, or elastic net, gives a weight."""

    step: Literal["lasso"] = "lasso"
    mix: float = Field(1.0, ge=0.01, le=1, description="1 is the lasso; less is an elastic net, nearer to ridge.")
    folds: int = Field(10, ge=2, le=20, description="The folds that choose the penalty.")
    rule: Literal["best", "one standard error"] = Field(
        "best", description="The penalty that does best, or the strongest within one standard error of it."
    )


class Elimination(Settings):
    """Recursive feature elimination: drop the weakest again and again, and keep the set that validates best."""

    step: Literal["elimination"] = "elimination"
    by: Literal["logistic", "forest"] = Field("logistic", description="The model that ranks the features.")
    at_most: int = Field(20, ge=1, description="The largest set that may be kept.")
    folds: int = Field(
        10, ge=2, le=20, description="The folds that choose the size. A forest uses out-of-bag patients."
    )


AnyStep = Agreement | Variance | Correlation | Univariable | Lasso | Elimination
_STEPS = [kind.model_fields["step"].default for kind in get_args(AnyStep)]


def _named_step(data: Any) -> Any:
    data = {"step": data} if isinstance(data, str) else data
    if isinstance(data, Mapping):
        if "step" not in data:
            raise ValueError(f"Name the step, as in 'step: lasso'. Choose from: {', '.join(_STEPS)}.")
        require_known("step", data["step"], _STEPS)
    return data


Step = Annotated[AnyStep, Field(discriminator="step"), BeforeValidator(_named_step)]


def _steps_with_keys() -> dict[str, str]:
    return {name: home for name, home in FOLD_STEPS.items() if name != "combat"}


if TYPE_CHECKING:
    _FoldStepKeys = Settings
else:
    _FoldStepKeys = keys_for(_steps_with_keys())


class Selection(_FoldStepKeys):
    """Centres are harmonised, features standardised and missing values imputed, and then the steps run in order.

    A plain list is short for `steps`.
    """

    missing: Literal["median", "neighbours"] = Field(
        "median", description="Impute a missing feature with the training median, or from the most similar cases."
    )
    neighbours: int = Field(5, ge=1, le=100, description="How many similar cases.")
    harmonise: Literal["none", "combat"] = Field("none", description="'combat' evens out differences between centres.")
    reference_centre: str | None = Field(None, description="The centre that ComBat leaves as it is.")
    steps: tuple[Step, ...] = Field((), max_length=20, description="The steps, in order.")

    @model_validator(mode="before")
    @classmethod
    def _from_a_list(cls, data: Any) -> Any:
        return spelt_out_selection(data)

    @model_validator(mode="after")
    def _reference_is_used(self) -> Self:
        if self.reference_centre and self.harmonise == "none":
            raise ValueError("'reference_centre' needs 'harmonise: combat'.")
        return self

    @property
    def fold_steps(self) -> dict[str, Any]:
        """Those that are switched on, in the order that they run."""
        steps = parts_in(self, _steps_with_keys())
        if self.harmonise == "none":
            return steps
        combat = resolve_name(FOLD_STEPS[self.harmonise])(reference_centre=self.reference_centre)
        return {self.harmonise: combat, **steps}


def spelt_out_selection(data: Any) -> Any:
    return {"steps": data} if isinstance(data, list | tuple) else data


def within_study(own: Any, study: Any) -> Any:
    """A model's own selection, as typed, with the study's keys where it names none."""
    own = spelt_out_selection(own)
    study = spelt_out_selection(study)
    if not isinstance(own, Mapping) or not isinstance(study, Mapping):
        return own
    settled = {"reference_centre"} if own.get("harmonise") == "none" else set()
    inherited = {key: value for key, value in study.items() if key not in settled}
    switched_off = {key: False for key in _steps_with_keys() if key in own and own[key] is None}
    return {**inherited, **own, **switched_off}
