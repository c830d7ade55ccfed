"""The labelled parts of a mask, and the user's choice among them."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hepatomics.causes import Cause
from hepatomics.errors import InputError, nearest_match
from hepatomics.spatial import Region

Label = int | str | Sequence[int | str]

_MAX_LISTED = 30


@dataclass(frozen=True)
class Segment:
    """`draw` gives the voxels on the mask's own grid, and is called only when they are needed.

    A `binary` segment is all that its file holds, at a value such as 255 that means "inside" and is no label.
    Where `draw` mends or remarks on a segment, `as_drawn` does neither, and serves to list it. `check` refuses a
    chosen segment that can hold no voxels.
    """

    value: int | None
    name: str
    draw: Callable[[], Region]
    binary: bool = False
    placed: bool = True
    as_drawn: Callable[[], Region] | None = None
    check: Callable[[], None] = lambda: None

    def preview(self) -> Region:
        return (self.as_drawn or self.draw)()


def choose(segments: Sequence[Segment], label: Label) -> list[Segment]:
    if not isinstance(label, str) and isinstance(label, Sequence):
        return [segment for choice in label for segment in choose(segments, choice)]
    text = str(label).strip()
    value = int(float(text)) if re.fullmatch(r"\d{1,15}(\.0*)?", text) else None
    tests: list[Callable[[Segment], bool]] = [
        lambda segment: isinstance(label, str) and segment.name == text != "",
        lambda segment: value is not None and (segment.value == value or (segment.binary and value == 1)),
        lambda segment: isinstance(label, str) and _plain(segment.name) == _plain(text) != "",
    ]
    for test in tests:
        matches = [segment for segment in segments if test(segment)]
        if len(matches) == 1:
            matches[0].check()
            return matches
        if matches:
            raise InputError(
                f"Several segments answer to '{text}': {listing(matches)}.",
                "Choose by a name or a number that only one of them has.",
                Cause.AMBIGUOUS_LABEL,
            )
    names = [segment.name for segment in segments if segment.name]
    hint = nearest_match(text, names) if names and value is None else ""
    raise InputError(
        f"The mask has no label '{text}'. It holds {listing(segments) or 'nothing'}.",
        hint if hint.startswith("Did") else "Choose one of its labels.",
        Cause.LABEL_NOT_FOUND,
    )


def only(segments: Sequence[Segment]) -> list[Segment]:
    """Segmentation programs keep segments that were never drawn; those are no rivals."""
    if len(segments) == 1:
        segments[0].check()
        return list(segments)
    drawn = []
    for segment in segments:
        if segment.preview().voxel_count:
            drawn.append(segment)
        if len(drawn) > 1:
            raise InputError(
                f"The mask holds several labels, and none is chosen: {listing(segments)}.",
                "Choose one by number or name, with --label or a `label` column.",
                Cause.SEVERAL_LABELS,
            )
    if not drawn:
        for segment in segments:
            segment.check()
    return drawn


def listing(segments: Sequence[Segment]) -> str:
    drawn = (segment for segment in segments if len(segments) <= _MAX_LISTED or segment.preview().voxel_count)
    entries = [_describe(segment) for segment in itertools.islice(drawn, _MAX_LISTED)]
    return "; ".join(entries) + ("; …" if next(drawn, None) else "")


def _describe(segment: Segment) -> str:
    region = segment.preview()
    if region.grid.planar or not region.grid.calibrated:
        size = f"{region.voxel_count} pixels"
    else:
        size = f"{region.volume_mm3 / 1000:.{3 if region.volume_mm3 < 1000 else 1}f} mL"
    value = "" if segment.value is None else f"{segment.value} "
    name = f"{segment.name!r:.60} " if segment.name else ""
    return f"{value}{name}({size})"


def _plain(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()
