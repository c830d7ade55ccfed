"""The clinical variables of a study."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, RootModel, field_serializer, model_validator

from hepatomics.errors import nearest_match
from hepatomics.study.liver_scores import GRADES, QUANTITIES, SCORES
from hepatomics.study.settings import Names, Settings, as_list_or_empty, require_known


class Source(Settings):
    """Where a score finds one input. A name is short for `column`, and a number for `value`."""

    column: str | None = Field(None, description="The column that holds it.")
    value: float | None = Field(None, description="One value for everybody, such as the upper limit of AST.")
    unit: str | None = Field(None, description="Its unit, such as mg/dL or µmol/L.")
    coding: dict[str, str] = Field({}, description="What the sheet's codes mean, such as {1: mild, 2: moderate}.")

    @model_validator(mode="before")
    @classmethod
    def _from_one_word(cls, data: Any) -> Any:
        if isinstance(data, str):
            return {"column": data}
        return {"value": data} if isinstance(data, int | float) else data


class Variable(Settings):
    name: str = Field(min_length=1, description="What models and tables call it.")
    column: str | None = Field(None, description="The sheet's column, if it is not called the same.")
    label: str | None = Field(None, description="How the report prints it.")
    unit: str | None = Field(None, description="Its unit. Liver scores need it, and the report prints it.")
    kind: Literal["numeric", "categorical"] | None = Field(None, description="By default, what the column looks like.")
    levels: Names = Field((), description="A category's values in the order to show them, the reference first.")
    reference: str | None = Field(None, description="The level that the others are compared with.")
    coding: dict[str, str] = Field({}, description="What the sheet's codes mean, such as {1: male, 2: female}.")
    cuts: Annotated[tuple[float, ...], BeforeValidator(as_list_or_empty)] = Field(
        (), description="Cut a number into groups at these values."
    )
    at_cut: Literal["below", "above"] = Field("below", description="The group of a value that equals a cut.")
    log: bool | None = Field(
        None, description="Whether to model the natural logarithm. By default each fold decides, for a skewed number."
    )
    modelled: bool = Field(True, description="False for what is only shown in tables, such as findings after surgery.")
    score: str | None = Field(None, description=f"Work it out as one of: {', '.join(SCORES)}.")
    using: dict[str, Source] = Field({}, description="A score's inputs, where no variable of that name declares them.")

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        as_groups = self.levels or self.reference or self.kind == "categorical"
        if self.log and (self.cuts or as_groups):
            raise ValueError("'log' is for a number that stays a number. Remove it, or the cuts and levels.")
        if self.kind == "numeric" and (self.cuts or as_groups):
            raise ValueError("With cuts, levels or a reference the variable is categorical. Remove 'kind'.")
        if list(self.cuts) != sorted(set(self.cuts)):
            raise ValueError("'cuts' must rise.")
        if self.cuts and self.levels and len(self.levels) != len(self.cuts) + 1:
            raise ValueError(f"The cuts make {len(self.cuts) + 1} groups, so 'levels' must name as many.")
        if len({level.casefold() for level in self.levels}) < len(self.levels):
            raise ValueError("A level is listed twice.")
        if self.score is None:
            if self.using:
                raise ValueError("'using' needs 'score'.")
            return self
        require_known("score", self.score, SCORES)
        if self.column:
            raise ValueError("Give 'score' to work it out, or 'column' to read it, and set the other to null.")
        accepted = SCORES[self.score].needs + SCORES[self.score].optional
        for name in self.using.keys() - set(accepted):
            raise ValueError(f"{self.score} does not use '{name}'. {nearest_match(name, accepted)}")
        return self

    @property
    def sources(self) -> dict[str, Source]:
        """A score's inputs. One that is not declared is in the column of its own name."""
        if self.score is None:
            return {}
        given = dict.fromkeys(SCORES[self.score].needs, Source()) | self.using
        return {
            name: source if source.value is not None else source.model_copy(update={"column": source.column or name})
            for name, source in given.items()
        }

    @property
    def inputs(self) -> tuple[str, ...]:
        """The sheet's columns that it is made from."""
        if self.score is None:
            return (self.column or self.name,)
        return tuple(dict.fromkeys(s.column for s in self.sources.values() if s.column and s.value is None))

    @property
    def is_ordered(self) -> bool:
        """Whether the study gives a category's levels an order. Ask it before the levels are read from the sheet."""
        return bool(self.levels or self.cuts or self.score)

    @property
    def title(self) -> str:
        text = self.label or (SCORES[self.score].label if self.score else self.name)
        return f"{text} ({self.unit})" if self.unit and self.unit not in text else text


class ClinicalSettings(RootModel[dict[str, Variable]]):
    """Variables by name, or just a list of columns."""

    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)
    root: dict[str, Variable] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _with_names(cls, data: Any) -> Any:
        items = as_list_or_empty(data)
        if not isinstance(items, Mapping | Sequence):
            return data
        named: dict[str, Any] = {}
        for item in [items] if isinstance(items, Mapping) else items:
            entries = item.items() if isinstance(item, Mapping) else [(item, None)]
            for key, keys in entries:
                if (name := str(key).strip()).casefold() in map(str.casefold, named):
                    raise ValueError(f"'{name}' is listed twice.")
                if isinstance(keys, Variable):
                    named[name] = keys.model_copy(update={"name": name})
                elif keys is None or isinstance(keys, Mapping):
                    named[name] = {**(keys or {}), "name": name}
                else:
                    raise ValueError(f"Follow '{name}' by nothing, or by keys such as {{column: {keys}}}.")
        return named

    @model_validator(mode="after")
    def _scores_can_be_worked_out(self) -> Self:
        for variable in self.variables:
            for name, source in variable.sources.items():
                try:
                    if name not in GRADES:
                        QUANTITIES[name].per_standard_unit(name, source.unit)
                except ValueError as error:
                    raise ValueError(f"For '{variable.name}': {error} Write it as {name}: {{unit: ...}}.") from None
        return self

    @field_serializer("root", mode="wrap")
    def _without_names(self, root: dict[str, Variable], dump: Any) -> Any:
        return {name: {k: v for k, v in keys.items() if k != "name"} for name, keys in dump(root).items()}

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Each stands by itself: a score has taken its inputs' columns and units from the variables named for them."""
        return tuple(map(self._standing_alone, self.root.values()))

    @property
    def modelled(self) -> tuple[Variable, ...]:
        return tuple(variable for variable in self.variables if variable.modelled)

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column of the sheet that is needed."""
        return tuple(dict.fromkeys(column for variable in self.variables for column in variable.inputs))

    def _standing_alone(self, variable: Variable) -> Variable:
        if variable.score is None:
            return variable
        declared = {name.casefold(): other for name, other in self.root.items() if other.score is None}
        using = dict(variable.using)
        for name in SCORES[variable.score].needs + SCORES[variable.score].optional:
            own = using.get(name, Source())
            if other := declared.get((own.column or name).casefold()):
                shared = {
                    "column": other.inputs[0],
                    "unit": own.unit or other.unit,
                    "coding": own.coding or other.coding,
                }
                using[name] = own.model_copy(update=shared)
        if "ast_limit" in using and "ast" in using and using["ast_limit"].unit is None:
            using["ast_limit"] = using["ast_limit"].model_copy(update={"unit": using["ast"].unit})
        return variable.model_copy(update={"using": using})
