"""The software and the settings that results came from."""

import platform
from importlib import metadata
from pathlib import PurePath
from typing import Any

from hepatomics.study.schema import Study


def software(*packages: str) -> dict[str, str]:
    versions = {name: metadata.version(name) for name in ("hepatomics", "NumPy", "SciPy", *packages)}
    return versions | {"Python": platform.python_version()}


def without_folders(study: Study) -> dict[str, Any]:
    """Results are passed on, and folders name people and hospitals."""
    content = study.model_dump(mode="json")
    for key in ("sheet", "clinical_sheet"):
        content["cohort"][key] = content["cohort"][key] and PurePath(content["cohort"][key]).name
    return content
