"""Naming the settings that cannot act in their study, and leaving them out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, RootModel

from hepatomics.causes import Cause
from hepatomics.errors import note
from hepatomics.study.schema import Study
from hepatomics.study.texture import TextureSettings
from hepatomics.study.unused_rules import RULES, KeyPath, Place, SheetFacts


@dataclass(frozen=True)
class Unused:
    """`is_set` is false for a key at its default, or at the value that a model inherits from the study."""

    path: KeyPath
    reason: str
    is_set: bool

    @property
    def name(self) -> str:
        return " > ".join(f"item {key + 1}" if isinstance(key, int) else key for key in self.path)


def without_unused(study: Study, sheet: SheetFacts) -> Study:
    """The study that its results' study file describes. One note names what the user set in vain."""
    unused = list(_unused_under(study, Place(study, sheet)))
    names: dict[str, list[str]] = {}
    for setting in unused:
        if setting.is_set:
            names.setdefault(setting.reason, []).append(f"'{setting.name}'")
    if not names:
        return study
    clauses = [f"{', '.join(keys)} ({reason})" for reason, keys in names.items()]
    note(f"These settings are unused: {'; '.join(clauses)}.", Cause.UNUSED_SETTINGS)
    return Study.parse(_content_without(study, unused))


def settings_in_effect(study: Study) -> dict[str, Any]:
    """As plain data, with every default filled in, and without the keys that cannot act."""
    return _content_without(study, list(_unused_under(study, Place(study, SheetFacts()))))


def _content_without(study: Study, unused: list[Unused]) -> dict[str, Any]:
    content = study.model_dump(mode="json")
    for setting in unused:
        *parents, key = setting.path
        section: Any = content
        for parent in parents:
            section = section[parent]
        # A part that is not switched on is not written in the first place.
        section.pop(key, None)
    return content


def _unused_under(part: object, place: Place) -> Iterator[Unused]:
    """A key that is unused as a whole stands for all the keys beneath it."""
    rules = [rule for rule in RULES if isinstance(part, rule.section) and place.study.models]
    for key, value in _entries(part).items():
        below = replace(place, path=(*place.path, key))
        reasons = (rule.reason for rule in rules if key in rule.keys and rule.applies(part, below))
        if reason := next(reasons, None):
            yield Unused(below.path, reason, value != _default(part, str(key)) and not _is_inherited(below))
        else:
            yield from _unused_under(value, below)


def _entries(part: object) -> Mapping[Any, object]:
    if isinstance(part, RootModel):
        return _entries(part.root)
    if isinstance(part, BaseModel | Mapping):
        return dict(part)
    return dict(enumerate(part)) if isinstance(part, tuple) else {}


def _default(part: object, key: str) -> object:
    # The only plain mapping that has rules is a filter's `override`. Of its pair of bin keys, one is always null.
    if not isinstance(part, BaseModel):
        return None if key in ("bin_width", "bin_count") else TextureSettings.model_fields[key].default
    if isinstance(part, TextureSettings) and key == "bin_width" and part.bin_count:
        return None
    return type(part).model_fields[key].get_default(call_default_factory=True)


def _is_inherited(place: Place) -> bool:
    match place.path:
        case ("models", str(model), "selection", str(key), *_):
            own = place.study.models[model].selection
            return bool(getattr(own, key) == getattr(place.study.selection, key))
    return False
