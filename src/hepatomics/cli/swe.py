"""The command that turns an elastography screen into stiffness."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hepatomics.cli import common


def swe(
    image: Annotated[Path, Argument(metavar="IMAGE", help="A shear-wave screen: DICOM, PNG or JPEG.")],
    out: Annotated[Path, Option("-o", "--out", metavar="FILE.nrrd", help="Stiffness in kPa, NaN where unknown.")],
    max_kpa: Annotated[float | None, Option(metavar="KPA", help="The top of a colour bar in kPa.")] = None,
    speed: Annotated[str | None, Option(metavar="MIN:MAX", help="The ends of a colour bar in m/s.")] = None,
    frame: Annotated[int | None, Option(metavar="N", help="One frame of a clip, from 1. Default: all.")] = None,
    opacity: Annotated[str | None, Option(metavar="SHARE", help="Such as 0.5 or 50%. Default: found.")] = None,
    layout: Annotated[Path | None, Option(metavar="FILE", help="A YAML file that states parts of the screen.")] = None,
    check: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page of what was found.")] = None,
) -> None:
    """Turn a shear-wave elastography screen into stiffness, and print each frame's quality as CSV."""
    from hepatomics.commands import swe as work

    scale = work.scale_of(max_kpa, speed)
    stated = work.layout_of(layout, opacity)
    with common.options(jobs=1):
        rows = work.decode_file(image, out, scale, stated, frame=frame, check=check)
    common.write_csv(rows, work.COLUMNS, None)
