"""The feature reference as Markdown: `python -m hepatomics.study.catalogue.reference docs/feature-reference.md`."""

import sys
from pathlib import Path

from hepatomics.study.catalogue import FAMILIES, REMOVED, Family, Feature

_INTRODUCTION = """# Feature reference

Every feature, with its name under each convention, its IBSI code and its formula. The
[directional bank](directional-bank.md) and [voxel maps](feature-maps.md) use the same formulas.

- Under PyRadiomics' convention a column is `IMAGE_FAMILY_NAME`, such as `original_glcm_Contrast`. A name with a star
  is measured only when the settings list it.
- Under `convention: ibsi` a column is `IMAGE_TAG`, and a texture tag ends in its aggregation, such as
  `original_cm_contrast_3D_avg`.

| Aggregation | Neighbours | Matrices | Features |
|---|---|---|---|
| `2D_avg` | in the slice | one for each slice and direction | averaged |
| `2D_comb`, `2D` | in the slice | one for each slice | averaged |
| `2_5D_avg` | in the slice | one for each direction | averaged |
| `2_5D_comb`, `2_5D` | in the slice | one | |
| `3D_avg` | all 26 | one for each of 13 directions | averaged |
| `3D_comb`, `3D` | all 26 | one | |

A feature that a region cannot have, such as co-occurrence without any pair of neighbours, is NaN.

This page is generated from the catalogue: run
`python -m hepatomics.study.catalogue.reference docs/feature-reference.md` after changing it.
"""


def reference_page() -> str:
    sections = [_section(key, family) for key, family in FAMILIES.items() if key != "directional"]
    return "\n".join([_INTRODUCTION, *sections])


def _section(key: str, family: Family) -> str:
    lines = [f"## {family.title}: `{key}`", "", family.notation, ""]
    lines += ["| Feature | PyRadiomics | IBSI | Code | Formula |", "|---|---|---|---|---|", *map(_row, family.features)]
    if REMOVED[key]:
        names = ", ".join(f"`{name}`" for name in REMOVED[key])
        lines += ["", f"As in PyRadiomics, these names are accepted and give no column: {names}."]
    return "\n".join([*lines, ""])


def _row(feature: Feature) -> str:
    name, tag = (f"`{text}`" if text else "" for text in (feature.pyradiomics, feature.ibsi))
    if feature.on_request:
        name += "\\*"
    cells = [feature.title, name, tag, feature.code, feature.formula.replace("|", "\\|")]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference_page(), encoding="utf-8", newline="\n")
