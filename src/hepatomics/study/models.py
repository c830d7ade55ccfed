"""The models of a study, and which of them are compared."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hepatomics.errors import nearest_match
from hepatomics.parts import CLASSIFIERS
from hepatomics.study.selection import Agreement, Selection
from hepatomics.study.settings import Names, Settings, require_known
from hepatomics.study.threshold import Threshold, ThresholdRule

SIZE = "size"
Role = Literal["radiomics", "clinical", "combined", "size", "comparator"]


def _known_classifiers(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value or ()
    if isinstance(names, Sequence):
        for name in names:
            require_known("classifier", name, CLASSIFIERS)
    return names


class ModelSettings(Settings):
    """A model takes features, other models' scores, clinical variables, or one column as a comparator."""

    features: Names = Field((), description="Patterns of the features to choose from, such as '*' or 'ap_*'.")
    selection: Selection | None = Field(None, description="This model's own steps, in place of the study's.")
    classifier: Annotated[tuple[str, ...], BeforeValidator(_known_classifiers)] = Field(
        (), description="'blend' for features, else 'logistic'. Of several, inner cross-validation chooses one."
    )
    trees: int = Field(300, ge=10, le=2000, description="The trees of a forest.")
    score: Names = Field((), description="A model whose out-of-fold score is an input. Of several, the best one.")
    variables: Literal["all"] | Names = Field((), description="Clinical variables, or 'all' that may be modelled.")
    variables_of: str | None = Field(None, description="Take the clinical variables that this other model kept.")
    screen_p: float | None = Field(None, gt=0, lt=1, description="Keep variables with a univariable p below this.")
    stepwise: Literal["none", "backward", "forward", "both"] = Field(
        "none", description="Then drop or add variables one by one, by AIC."
    )
    stepwise_p: float | None = Field(
        None, gt=0, lt=1, description="In place of AIC, stepwise selection keeps variables with a p below this."
    )
    comparator: str | None = Field(None, description="One clinical variable or liver score alone, or 'size'.")
    threshold: Threshold = Field(
        (),
        exclude_if=lambda words: not words,
        description="This model's own threshold. For a comparator, also one of its values or levels.",
    )

    @model_validator(mode="after")
    def _inputs_fit_together(self) -> Self:
        others = self.features or self.score or self.variables or self.variables_of
        if not others and not self.comparator:
            raise ValueError("A model needs 'features', 'score', 'variables' or 'comparator'.")
        if others and self.comparator:
            raise ValueError("A comparator stands alone. List it under 'variables' to join it to other inputs.")
        if self.features and self.score:
            raise ValueError("Give 'features' or 'score', not both.")
        if self.variables and self.variables_of:
            raise ValueError("Give 'variables' or 'variables_of', not both.")
        if self.selection is not None and not self.features:
            raise ValueError("'selection' needs 'features' to select from.")
        if self.selects_variables and not self.variables:
            raise ValueError("'screen_p' and 'stepwise' choose among 'variables', and there are none.")
        ThresholdRule.read(self.threshold, takes_values=self.role == "comparator")
        return self

    @property
    def classifiers(self) -> tuple[str, ...]:
        return self.classifier or (("blend",) if self.features else ("logistic",))

    @property
    def role(self) -> Role:
        if self.comparator:
            return "size" if self.comparator == SIZE else "comparator"
        if self.features or self.score:
            return "combined" if self.variables or self.variables_of else "radiomics"
        return "clinical"

    @property
    def builds_on(self) -> tuple[str, ...]:
        return (*self.score, self.variables_of) if self.variables_of else self.score

    @property
    def selects_variables(self) -> bool:
        return bool(self.screen_p) or self.stepwise != "none"

    @property
    def clinical_inputs(self) -> tuple[str, ...]:
        """The variables that it lists, or its comparator. 'all' must have been written out."""
        return (str(self.comparator),) if self.role == "comparator" else tuple(self.variables)


def _check_models(models: dict[str, ModelSettings]) -> dict[str, ModelSettings]:
    for name, model in models.items():
        # A model's name is also its file's, on every system.
        is_reserved = re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", name)
        if is_reserved or not re.fullmatch(r"\w([\w +.-]{0,58}[\w+])?", name):
            raise ValueError(f"'{name}' cannot name a model's file. Use up to 60 letters, digits, spaces and + - _.")
        for other in model.builds_on:
            if other not in models.keys() - {name}:
                hint = nearest_match(other, models.keys() - {name})
                raise ValueError(f"'{name}' builds on '{other}', which is not another model. {hint}")
        if wrong := [other for other in model.score if not models[other].features]:
            raise ValueError(f"'{name}' takes the score of '{wrong[0]}', which must be a model with 'features'.")
        if model.variables_of and not models[model.variables_of].variables:
            raise ValueError(f"'{name}' takes the variables of '{model.variables_of}', which lists none.")
    if len({name.casefold() for name in models}) < len(models):
        raise ValueError("Two models' names differ only in letter case. Rename one.")
    return models


Models = Annotated[dict[str, ModelSettings], Field(max_length=100), AfterValidator(_check_models)]
# The new model, then the one that it should beat.
Comparisons = tuple[tuple[str, str], ...]


def default_models(*, features: bool, size: bool, clinical: bool) -> dict[str, ModelSettings]:
    """The models of a study that names none, from what it has."""
    wanted = {
        "radiomics": (features, ModelSettings(features=("*",))),
        "size": (size, ModelSettings(comparator=SIZE)),
        "clinical": (clinical, ModelSettings(variables="all")),
        "combined": (features and clinical, ModelSettings(score=("radiomics",), variables_of="clinical")),
    }
    return {name: model for name, (possible, model) in wanted.items() if possible}


def default_comparisons(models: Mapping[str, ModelSettings]) -> Comparisons:
    """Each model that uses the images against each that does not, and against the score that it builds on."""
    baselines = [name for name, model in models.items() if model.role in ("clinical", "size", "comparator")]
    new = [name for name in models if name not in baselines]
    new = new or [name for name in baselines if models[name].role == "clinical"]
    pairs = [(name, other) for name in new for other in baselines if other not in new]
    pairs += [(name, models[name].score[0]) for name in new if len(models[name].score) == 1]
    return tuple(pairs)


def check_comparisons(comparisons: Comparisons, models: Mapping[str, ModelSettings]) -> None:
    for pair in comparisons:
        if pair[0] == pair[1]:
            raise ValueError(f"'{pair[0]}' is compared with itself.")
        for name in pair:
            if name not in models:
                raise ValueError(f"'{name}' is compared, but is not a model. {nearest_match(name, models)}")


def selections_in_use(selection: Selection, models: Mapping[str, ModelSettings]) -> list[Selection]:
    return [model.selection or selection for model in models.values() if model.features]


def agreement_steps(selection: Selection, models: Mapping[str, ModelSettings]) -> list[Agreement]:
    """If there are any, training needs a second reading of some cases."""
    return [step for used in selections_in_use(selection, models) for step in used.steps if isinstance(step, Agreement)]
