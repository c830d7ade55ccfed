"""A key of the study file for each entry in a table of parts. Its value is the part, with the user's settings."""

from collections.abc import Mapping
from functools import partial
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, create_model

from hepatomics.study.settings import Settings


def keys_for(parts: Mapping[str, str]) -> type[Settings]:
    """A base class with those keys. One that is not used is not written, so a new part changes no stored file."""
    fields: dict[str, Any] = {
        key: (Annotated[Any, BeforeValidator(partial(_part, home))], Field(None, exclude_if=_is_absent))
        for key, home in parts.items()
    }
    return create_model("PartKeys", __base__=Settings, **fields)


def parts_in(settings: Settings, parts: Mapping[str, str]) -> dict[str, Any]:
    """Those that are switched on, in the table's order."""
    return {key: part for key in parts if (part := getattr(settings, key))}


def _part(home: str, value: Any) -> Any:
    """`true` takes the part with its defaults. `false` is kept, since it can overrule what would be inherited."""
    if value is None or value is False:
        return value
    return resolve_name(home).model_validate({} if value is True else value)


def is_off(value: object) -> bool:
    """For a key that is written only where it is used, so that the files of other studies stay as they are."""
    return value is None or value is False or value == ()


def _is_absent(part: object) -> bool:
    return part is None
