"""A study's clinical variables: their columns, and adding, taking out and putting back."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

from hepatomics.assembly.absent_columns import lacking_variables
from hepatomics.cohort import Cohort
from hepatomics.cohort.identifiers import is_feature_name
from hepatomics.study.clinical import Variable
from hepatomics.study.reduced import without_variables
from hepatomics.study.schema import Study
from hepatomics.web.workspace.editing import REMOVE, Edits
from hepatomics.web.workspace.guesses import ColumnFacts
from hepatomics.web.workspace.questions import Answers, Group, Question, Remark
from hepatomics.web.workspace.variable_models import ModelChanges, unmodelled
from hepatomics.wording import listed

MORE = ("more variables",)
FEWER = ("fewer variables",)
AGAIN = ("variables again",)
SCORE_INPUT = "score input"
_MOST_TICKS = 100


class VariableQuestions:
    """`guessing` completes a question for a column. `recipe` is the one that the study began as."""

    def __init__(
        self, study: Study, recipe: Study | None, cohort: Cohort, guessing: Callable[[Question], Question]
    ) -> None:
        self._study = study
        self._recipe = recipe
        self._cohort = cohort
        self._variables = {variable.name: variable for variable in study.clinical.variables}
        known = set(map(str.casefold, self._variables))
        of_recipe = recipe.clinical.root if recipe else {}
        self._former = {name: variable for name, variable in of_recipe.items() if name.casefold() not in known}
        self._inputs = _score_inputs(study)
        self.columns = list(map(guessing, self._column_questions()))

    def groups(self, spare: Mapping[str, ColumnFacts]) -> list[Group]:
        names = [name for name, facts in spare.items() if not facts.has_paths and name not in self._variables]
        ticked = [name for name in names if not is_feature_name(name)][:_MOST_TICKS]
        note = "Tick only what is known before the outcome. No other column is used."
        more = Question(MORE, "Add variables", note, "several", choices={name: name for name in names})
        questions = [*self.columns, *([replace(more, unlisted={*names} - {*ticked})] if names else [])]
        if questions:
            questions[-1] = replace(questions[-1], explain=self._consequences)
        changing = []
        if titles := {name: variable.title for name, variable in self._variables.items()}:
            changing.append(Question(FEWER, "Take out", "", "several", choices=titles, explain=self._losses))
        if titles := {name: variable.title for name, variable in self._former.items()}:
            note = "As the recipe has them, with their cuts and models."
            changing.append(Question(AGAIN, "Put back", note, "several", choices=titles))
        return [
            Group("Clinical variables", questions, sections=[("clinical", "*")]),
            Group("Take variables out, or put them back", changing, is_folded=True),
        ]

    def moved(self, answers: Answers) -> dict[str, str]:
        """Each new column, by the one that the study names."""
        moved = {}
        for question in self.columns:
            if (chosen := question.typed(answers)) and chosen != question.held:
                name = question.key[1]
                is_input = question.key[0] == SCORE_INPUT
                moved[self._inputs[name] if is_input else self._variables[name].inputs[0]] = chosen[0]
        return moved

    def edits(self, changed: Edits) -> tuple[Edits, list[str]]:
        """`changed` are a form's changes, of which this translates its own. Also returns what to tell the user."""
        edits = dict(changed)
        added, gone, again = (edits.pop(key, []) for key in (MORE, FEWER, AGAIN))
        pointed = {name: edits.pop((SCORE_INPUT, name)) for name in self._inputs if (SCORE_INPUT, name) in edits}
        for name in gone:
            if column := edits.pop(("clinical", name, "column"), None):
                pointed[name] = column
            edits["clinical", name] = REMOVE
        for variable in self._variables.values():
            if variable.name not in gone:
                edits |= self._kept_inputs(variable, pointed, gone)
        # A ticked column with the name of a recipe's variable is that variable.
        former = {name.casefold(): name for name, variable in self._former.items() if not variable.score}
        again = [*again, *(former[name.casefold()] for name in added if name.casefold() in former)]
        added = [name for name in added if name.casefold() not in former]
        edits |= {("clinical", name): {} for name in added}
        for name in again:
            edits["clinical", name] = self._as_the_recipe_has(name, {*self._variables, *again} - {*gone})
        models = ModelChanges(self._study, self._recipe, gone, again, added)
        return edits | models.edits(), list(models.sentences())

    def _kept_inputs(self, score: Variable, pointed: Mapping[str, str], gone: Collection[str]) -> Edits:
        """A score keeps the column and the unit that it had from a variable that goes."""
        lost = {self._variables[name].inputs[0] for name in gone if not self._variables[name].score}
        edits: Edits = {}
        for name, source in score.sources.items():
            if name in pointed or source.column in lost:
                moved = {"column": pointed[name]} if name in pointed else {}
                edits["clinical", score.name, "using", name] = source.model_dump(exclude_defaults=True) | moved
        return edits

    def _as_the_recipe_has(self, name: str, present: Collection[str]) -> dict[str, object]:
        keys = self._former[name].model_dump(mode="json", exclude_defaults=True, exclude={"name"})
        whole = next(one for one in (self._recipe or self._study).clinical.variables if one.name == name)
        sources = {key: source for key, source in whole.sources.items() if key in self._former and key not in present}
        if sources:
            using = {key: source.model_dump(exclude_defaults=True) for key, source in sources.items()}
            keys["using"] = keys.get("using", {}) | using
        return keys

    def _column_questions(self) -> Iterator[Question]:
        for name, variable in self._variables.items():
            if not variable.score:
                key = ("clinical", name, "column")
                yield Question(key, variable.title, "", "column", variable.inputs[0], required=True)
        for name, column in self._inputs.items():
            label = name.replace("_", " ").capitalize()
            yield Question((SCORE_INPUT, name), label, "For a liver score.", "column", column, required=True)

    def _consequences(self, answers: Answers) -> Iterator[Remark]:
        study = self._study
        added = [name for name in answers.get(MORE[0], ()) if name]
        if lacking := lacking_variables(study, self._cohort, self.moved(answers)):
            titles = listed(self._variables[name].title for name in lacking)
            kept, _ = without_variables(study, lacking, bool(added))
            if study.cohort.absent_columns == "refuse" or (study.models and not kept):
                text = f"The sheet has no values for {titles}. To run the study, give their columns or take them out."
            else:
                text = f"Left out of a run for as long as the sheet has no values for them: {titles}."
                if idle := [name for name in study.models if name not in kept]:
                    text += f" So are these models: {listed(idle)}."
                text += " They stay in the study."
            yield Remark(text, is_warning=True)
        if not added and (unused := unmodelled(study)):
            yield Remark(f"No model uses {listed(self._variables[name].title for name in unused)}.", is_warning=True)
        yield from map(Remark, self.edits({MORE: added})[1])

    def _losses(self, answers: Answers) -> Iterator[Remark]:
        ticked = {FEWER: self._variables, AGAIN: self._former}
        changed: Edits = {
            key: [name for name in known if name in answers.get(key[0], ())] for key, known in ticked.items()
        }
        yield from map(Remark, self.edits(changed)[1])


def _score_inputs(study: Study) -> dict[str, str]:
    """The column of each value that a liver score reads and no variable declares."""
    variables = study.clinical.variables
    declared = {variable.inputs[0] for variable in variables if not variable.score}
    sources = (entry for variable in variables for entry in variable.sources.items())
    return {name: source.column for name, source in sources if source.column and source.column not in declared}
