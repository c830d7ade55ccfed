"""What the forms remember of a study beside its file's settings: its recipe, and the guesses that were declined."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from hepatomics.runtime.files import replacing, writing_to
from hepatomics.study.loading import load_study, recipe_names, recipe_text
from hepatomics.study.schema import Study
from hepatomics.study.yaml_file import parse_yaml
from hepatomics.web.workspace.editing import study_text
from hepatomics.web.workspace.folders import STATE
from hepatomics.web.workspace.studies import StudyFolder


def recipe_of(place: StudyFolder) -> Study | None:
    """A study names its recipe, or is a copy that still has the recipe's opening question or its title."""
    return _recipe_behind(study_text(place.file))


@lru_cache
def _recipe_behind(text: str) -> Study | None:
    content = parse_yaml(text)
    if content.get("recipe"):
        return _recipe(str(content["recipe"]))
    for name in recipe_names():
        if recipe_text(name).partition("\n")[0] in text or content.get("title") == _recipe(name).title:
            return _recipe(name)
    return None


@cache
def _recipe(name: str) -> Study:
    return load_study({"recipe": name})


def declined_guesses(place: StudyFolder) -> dict[str, list[str]]:
    """By question. Offered again, they would slip into the study with the next save."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_file(place).read_text(encoding="utf-8")))
    return {}


def decline_guesses(place: StudyFolder, guesses: Mapping[str, list[str]]) -> None:
    if guesses:
        file = _file(place)
        with writing_to(file):
            file.parent.mkdir(mode=0o700, exist_ok=True)
        with replacing(file) as draft:
            draft.write_text(json.dumps({**declined_guesses(place), **guesses}), encoding="utf-8")


def _file(place: StudyFolder) -> Path:
    return place.inside(STATE, "declined-guesses.json")
