"""What becomes of a study's models when its variables change."""

import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence

from hepatomics.study.models import ModelSettings, default_models
from hepatomics.study.reduced import without_variables
from hepatomics.study.schema import Study
from hepatomics.web.workspace.editing import REMOVE, Edits
from hepatomics.wording import listed


class ModelChanges:
    """Variables are `gone`, there `again` from the recipe, or newly `added`."""

    def __init__(
        self, study: Study, recipe: Study | None, gone: Sequence[str], again: Sequence[str], added: Sequence[str]
    ) -> None:
        self._study = study
        self._gone = gone
        of_recipe = recipe.clinical.root if recipe else {}
        self._shown_only = [name for name in again if not of_recipe[name].modelled]
        self._joining = [name for name in (*again, *added) if name not in self._shown_only]
        self._models, comparisons = without_variables(study, gone, bool(self._joining))
        self._comparisons = list(comparisons)
        if study.models and recipe and (again or added):
            self._restore(recipe, again)
        if study.models and (homeless := [name for name in self._joining if not _users(self._models, name)]):
            self._house(homeless)

    def edits(self) -> Edits:
        before = self._study.models
        edits: Edits = {("models", name): REMOVE for name in before if name not in self._models}
        for name, model in self._models.items():
            if name not in before:
                edits["models", name] = model.model_dump(mode="json", exclude_defaults=True)
            elif model.variables != before[name].variables:
                edits["models", name, "variables"] = list(model.variables)
        if tuple(self._comparisons) != self._study.comparisons:
            edits["comparisons",] = self._comparisons
        return edits

    def sentences(self) -> Iterator[str]:
        study = self._study
        if self._gone:
            yield f"Taken out of the study: {listed(study.clinical.root[name].title for name in self._gone)}."
        if dropped := [name for name in study.models if name not in self._models]:
            yield f"These models need those variables, and are taken out too: {listed(dropped)}."
        if new := [name for name in self._models if name not in study.models]:
            yield f"Models added to the study: {listed(new)}."
        models = self._models or default_models(features=True, size=False, clinical=True)
        by_users: dict[str, list[str]] = {}
        for name in self._joining:
            by_users.setdefault(listed(_users(models, name)), []).append(name)
        if self._joining and not (self._models or study.images or study.cohort.columns):
            by_users = {"clinical and, once the study has features, combined": self._joining}
        for users, names in by_users.items():
            yield f"Models that take {listed(names)}: {users}."
        if self._shown_only:
            yield f"Only shown in the tables, as in the recipe: {listed(self._shown_only)}."

    def _restore(self, recipe: Study, again: Collection[str]) -> None:
        """Only the models that these variables make possible, since the user may have removed others."""
        kept = [variable for variable in self._study.clinical.variables if variable.name not in self._gone]
        has_modelled = any(variable.modelled for variable in kept)
        lacking = recipe.clinical.root.keys() - {variable.name for variable in kept}
        without, pairs_left = without_variables(recipe, lacking, has_modelled)
        possible, comparisons = without_variables(recipe, lacking - {*again}, has_modelled or bool(self._joining))
        restored = []
        for name, model in sorted(possible.items(), key=lambda entry: bool(entry[1].builds_on)):
            own = self._models.get(name)
            if own is None and name not in without and self._models.keys() >= set(model.builds_on):
                self._models[name] = model
                restored.append(name)
            elif own and own.variables != "all":
                self._extend(name, [variable for variable in model.variables if variable in again])
        # A study that emptied the list itself has chosen the usual comparisons.
        for pair in comparisons if self._study.comparisons or not pairs_left else ():
            if set(pair) & set(restored) and self._models.keys() >= set(pair):
                self._comparisons.append(pair)

    def _house(self, variables: Sequence[str]) -> None:
        """In the study's one clinical model, or else in a new one, with a combined model beside it."""
        clinical = [name for name, model in self._models.items() if model.role == "clinical" and model.variables]
        if len(clinical) == 1:
            self._extend(clinical[0], variables)
            return
        scores = [name for name, model in self._models.items() if model.features and model.role == "radiomics"]
        alone = self._free_name("clinical")
        self._models[alone] = ModelSettings(variables="all")
        if scores:
            combined = self._free_name("combined")
            self._models[combined] = ModelSettings(score=(scores[0],), variables_of=alone)
            if self._comparisons:
                self._comparisons += [(combined, alone), (combined, scores[0])]

    def _extend(self, name: str, variables: Sequence[str]) -> None:
        model = self._models[name]
        self._models[name] = model.model_copy(
            update={"variables": tuple(dict.fromkeys((*model.variables, *variables)))}
        )

    def _free_name(self, wanted: str) -> str:
        taken = {name.casefold() for name in (*self._models, *self._study.models)}
        names = (f"{wanted} {number}" if number > 1 else wanted for number in itertools.count(1))
        return next(name for name in names if name not in taken)


def unmodelled(study: Study) -> list[str]:
    """The variables that may be modelled, and that no model takes."""
    return [one.name for one in study.clinical.modelled if study.models and not _users(study.models, one.name)]


def _users(models: Mapping[str, ModelSettings], variable: str) -> list[str]:
    direct = [name for name, model in models.items() if model.variables == "all" or variable in model.clinical_inputs]
    return [name for name, model in models.items() if name in direct or model.variables_of in direct]
