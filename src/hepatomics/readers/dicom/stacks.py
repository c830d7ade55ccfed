"""The volumes that a heap of frames holds."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TypeVar

from hepatomics.causes import Cause
from hepatomics.errors import note
from hepatomics.readers.dicom.frames import SAME_PLACE_MM, Frame, depths_mm
from hepatomics.readers.dicom.headers import parsing, read_dataset
from hepatomics.readers.dicom.phases import in_time, passes_of, phases_of

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class FrameStack:
    """`name` is what chooses it, such as {"series": "4", "echo": "2"}."""

    frames: list[Frame]
    name: dict[str, str]


def stacks_of(frames: list[Frame]) -> list[FrameStack]:
    frames = sorted(frames, key=lambda frame: (float(frame.traits.get("series", 0)), frame.turn))
    stacks = []
    for series in _series(frames):
        name = {"series": series[0].traits.get("series", "0")}
        parts = [FrameStack(part, name) for part in _parallel_parts(_without_copies(series))]
        for trait in ("type", "echo", "b", "time", "stack", "phase", "acquisition"):
            parts = [piece for part in parts for piece in _split(part, trait)]
        stacks += [piece for part in parts for piece in _repeats(part)]
    named = _grouped(stacks, lambda stack: tuple(stack.name.items()))
    return [
        replace(stack, name=stack.name | {"part": str(ordinal)}) if len(namesakes) > 1 else stack
        for namesakes in named
        for ordinal, stack in enumerate(namesakes, 1)
    ]


def _grouped(items: list[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _series(frames: list[Frame]) -> Iterator[list[Frame]]:
    """Some anonymisers give every slice a series identifier of its own."""
    for numbered in _grouped(frames, lambda frame: frame.traits.get("series")):
        groups = _grouped(numbered, lambda frame: frame.series_uid)
        yield from [numbered] if len(groups) == len(numbered) > 2 else groups


def _without_copies(frames: list[Frame]) -> list[Frame]:
    """An archive that sends a slice twice may rewrite its header, so the pixels are compared."""
    pixels_in = cache(_pixel_digest)
    kept: list[Frame] = []
    for twins in _grouped(
        frames, lambda frame: (frame.position_mm, frame.index, frame.turn, frame.rescale, *frame.traits.items())
    ):
        kept += [twins[0], *(frame for frame in twins[1:] if pixels_in(frame.file) != pixels_in(twins[0].file))]
    if len(kept) < len(frames):
        note("Copies of slices were left out.", Cause.DUPLICATE_SLICE)
    return kept


def _pixel_digest(file: Path) -> bytes:
    with parsing():
        return hashlib.sha256(read_dataset(file, pixels=True).get("PixelData") or file.read_bytes()).digest()


def _parallel_parts(frames: list[Frame]) -> list[list[Frame]]:
    """Frames without a position stay with their file."""
    unplaced = {frame.file for frame in frames if not frame.placed}
    parts: list[list[Frame]] = []
    for frame in (frame for frame in frames if frame.file not in unplaced):
        if home := next((part for part in parts if frame.is_like(part[0])), None):
            home.append(frame)
        else:
            parts.append([frame])
    loose = [replace(frame, position_mm=()) for frame in frames if frame.file in unplaced]
    return parts + _grouped(loose, lambda frame: frame.file)


def _split(stack: FrameStack, trait: str) -> list[FrameStack]:
    """Scanners also count acquisitions along one volume, so only parts that cover the same ground are separate."""
    if trait == "phase":
        groups = in_time(_grouped(stack.frames, lambda frame: frame.dimensions), list)
        names = [str(ordinal) for ordinal, _ in enumerate(groups, 1)]
    else:
        groups = _grouped(stack.frames, lambda frame: frame.traits.get(trait, "none"))
        names = [group[0].traits.get(trait, "none") for group in groups]
    if len(groups) == 1 or not stack.frames[0].placed:
        return [stack]
    if trait != "type":
        spans = sorted((depths.min(), depths.max()) for depths in map(depths_mm, groups))
        overlap = any(later[0] < earlier[1] + SAME_PLACE_MM for earlier, later in itertools.pairwise(spans))
        visits = len(passes_of(stack.frames))
        # MR acquires every other slice in each of two breath-holds.
        interleaved = trait in ("stack", "phase", "acquisition") and stack.frames[0].modality == "MR" and visits == 1
        if not overlap or interleaved or (len(groups) > visits and min(map(len, groups)) == 1):
            return [stack]
    return [FrameStack(group, stack.name | {trait: name}) for group, name in zip(groups, names, strict=True)]


def _repeats(stack: FrameStack) -> list[FrameStack]:
    """Phases that only the order of the images tells apart, and the frames of a clip."""
    first = stack.frames[0]
    if first.placed:
        key = "phase"
        parts = phases_of(stack.frames)
    else:
        key = "frame"
        stored = sorted(stack.frames, key=lambda frame: frame.index)
        parts = [stored] if first.modality in ("CT", "MR") else [[frame] for frame in stored]
    if len(parts) == 1:
        return [replace(stack, frames=parts[0])]
    return [FrameStack(frames, stack.name | {key: str(ordinal)}) for ordinal, frames in enumerate(parts, 1)]
