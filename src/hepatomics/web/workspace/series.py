"""What a DICOM folder holds, as a list to pick from."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from hepatomics.errors import InputError
from hepatomics.readers.formats import format_of
from hepatomics.web.workspace.confinement import confine_image
from hepatomics.web.workspace.folders import Folders
from hepatomics.wording import counted

if TYPE_CHECKING:
    from hepatomics.readers.dicom.stacks import FrameStack


@dataclass(frozen=True)
class SeriesChoice:
    """`value` is what a sheet's cell would say. `lasting` fits no other series, whatever the folder comes to hold."""

    value: str
    text: str
    lasting: str


def series_in(folders: Folders, name: str) -> list[SeriesChoice]:
    """None for another kind of file, or where there is no DICOM image: scoring then says why."""
    from hepatomics.readers.dicom.choice import mark_of
    from hepatomics.readers.dicom.volumes import stacks_in

    path = folders.readable(name)
    confine_image(path, folders)
    try:
        stacks = stacks_in(path) if format_of(path) in ("dicom", "folder") else []
    except InputError:
        return []
    places = [_place(stack, path) for stack in stacks]
    choices = []
    for place, stack in sorted(zip(places, stacks, strict=True), key=lambda pair: pair[0]):
        value = " ".join(f"{key}={value}" for key, value in stack.name.items())
        has_twin = sum(mark_of(other) == mark_of(stack) and "part" in other.name for other in stacks) > 1
        lasting = " ".join(part for part in value.split() if has_twin or not part.startswith("part="))
        lasting += f" mark={mark_of(stack)}"
        choices.append(SeriesChoice(value, _text(stack, place if len(set(places)) > 1 else ""), lasting))
    return choices


def _place(stack: "FrameStack", path: Path) -> str:
    """The folder above the series' own, which in an export is the examination's."""
    above = stack.frames[0].file.parent.parent
    return above.relative_to(path).as_posix() if path in above.parents else ""


def _text(stack: "FrameStack", place: str) -> str:
    first = stack.frames[0]
    name = ", ".join(f"{key} {value}" for key, value in stack.name.items() if key != "part" or not place)
    facts = [name.capitalize(), first.description, f"{first.modality}, {counted(len(stack.frames), 'slice')}", place]
    return " · ".join(filter(None, facts))
