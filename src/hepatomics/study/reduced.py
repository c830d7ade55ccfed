"""What is left of a study's models without some of its clinical variables."""

from collections.abc import Collection

from hepatomics.study.models import Comparisons, ModelSettings
from hepatomics.study.schema import Study


def without_variables(
    study: Study, lacking: Collection[str], others_added: bool = False
) -> tuple[dict[str, ModelSettings], Comparisons]:
    """A model goes with its last variable and with any model that it builds on, and a comparison with either model."""
    any_left = others_added or any(variable.name not in lacking for variable in study.clinical.modelled)
    models = {}
    for name, model in study.models.items():
        if model.variables == "all":
            if any_left:
                models[name] = model
        elif model.comparator not in lacking:
            variables = tuple(variable for variable in model.variables if variable not in lacking)
            if variables or not model.variables:
                models[name] = model.model_copy(update={"variables": variables})
    while orphans := [name for name, model in models.items() if not set(model.builds_on) <= models.keys()]:
        models = {name: model for name, model in models.items() if name not in orphans}
    return models, tuple(pair for pair in study.comparisons if set(pair) <= models.keys())
