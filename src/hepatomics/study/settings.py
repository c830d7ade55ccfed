"""What every part of a study file has in common."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Self, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from hepatomics.causes import Cause
from hepatomics.errors import InputError, nearest_match


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | int | float) else value


def as_list_or_empty(value: Any) -> Any:
    return () if value is None else as_list(value)


def require_known(noun: str, name: Any, known: Collection[str]) -> None:
    if str(name) not in known:
        raise ValueError(f"There is no {noun} '{name}'. {nearest_match(str(name), known)}")


# Users write one name without brackets.
Names = Annotated[tuple[str, ...], BeforeValidator(as_list_or_empty)]


class Settings(BaseModel):
    """Immutable, and strict about keys. A validator raises `ValueError` with a sentence for the user."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            for key in data:
                require_known("key", key, cls.model_fields)
            return {key: value for key, value in data.items() if value is not None or not cls._may_be_blank(key)}
        return {} if data is None else data

    @classmethod
    def _may_be_blank(cls, key: str) -> bool:
        """Text or a list of entries with nothing after its key, as when all are commented out, takes its default."""
        kind = cls.model_fields[key].annotation
        return (get_origin(kind) or kind) in (str, dict)

    @classmethod
    def parse(cls, data: Any) -> Self:
        """Validate what a user wrote, and say where it is wrong."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(_explain(error, data), cause=Cause.INVALID_SETTING) from None


def _explain(error: ValidationError, data: Any) -> str:
    # Each alternative of a union reports a failure; our own sentences and the deepest ones say the most.
    worst = max(error.errors(), key=lambda entry: (entry["type"] == "value_error", len(entry["loc"])))
    place = []
    for key in worst["loc"]:
        if isinstance(data, Mapping) and key in data:
            data = data[key]
            place.append(str(key))
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
            place.append(f"item {key + 1}")
    if worst["type"] == "value_error":
        message = worst["msg"].removeprefix("Value error, ")
    elif worst["type"] == "missing":
        message = f"The key '{worst['loc'][-1]}' is needed."
    else:
        message = f"{worst['msg'].replace('Input', 'The value', 1)}, not {worst['input']!r:.60}."
    return f"Under '{' > '.join(place)}': {message}" if place else message
