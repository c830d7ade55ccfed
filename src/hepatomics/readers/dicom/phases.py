"""Phases that no attribute names, and that only the order or the time of their images tells apart."""

import itertools
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.readers.dicom.frames import SAME_PLACE_MM, Frame, depths_mm
from hepatomics.wording import abridged

Item = TypeVar("Item")

# A table crosses the liver without a pause of this length, and contrast phases lie further apart.
_PAUSE_S = 5.0
_CLEARLY_LATER_S = 1.0
_DAY_S = 86_400
_FEWEST_SLICES = 3
_MOST_NAMED = 3


def passes_of(frames: list[Frame]) -> list[list[Frame]]:
    """The first frame at each position, the second at each, and so on."""
    visits = [in_time(own, lambda frame: [frame]) for own in _visits(frames)]
    return [list(filter(None, turn)) for turn in itertools.zip_longest(*visits)]


def in_time(items: list[Item], frames_in: Callable[[Item], list[Frame]]) -> list[Item]:
    """By time, where their times differ clearly, and else as they are. Image numbers may run against the clock."""
    if len(items) < 2:
        return items
    groups = list(map(frames_in, items))
    seconds = _seconds(list(itertools.chain(*groups)))
    starts = np.minimum.reduceat(seconds, np.cumsum([0, *map(len, groups[:-1])]))
    moments = _runs(starts, _CLEARLY_LATER_S)
    return [items[index] for index in np.argsort(moments, kind="stable")]


def _runs(values: NDArray[np.float64], gap: float) -> NDArray[np.intp]:
    """Numbers each value by its run, from the lowest. A step of over `gap` starts a new one."""
    ordered = np.sort(values)
    return np.searchsorted(ordered[1:][np.diff(ordered) > gap], values, side="right")


def _grouped_by(keys: NDArray[np.intp], frames: list[Frame]) -> list[list[Frame]]:
    groups: dict[int, list[Frame]] = {}
    for key, frame in zip(keys.tolist(), frames, strict=True):
        groups.setdefault(key, []).append(frame)
    return [groups[key] for key in sorted(groups)]


def _visits(frames: list[Frame]) -> list[list[Frame]]:
    """The frames at each position."""
    return _grouped_by(_runs(depths_mm(frames), SAME_PLACE_MM), frames)


def phases_of(frames: list[Frame]) -> list[list[Frame]]:
    """`frames` are in turn. They stay together where there is one phase, or where it is unclear which is which."""
    located = zip(depths_mm(frames), frames, strict=True)
    # Only file names, or the order of storage, would then decide which slice goes to which phase.
    if len({(round(depth / SAME_PLACE_MM), frame.turn) for depth, frame in located}) < len(frames):
        return [frames]
    passes = passes_of(frames)
    if len(passes) == 1:
        # MR acquires every other slice in each of two breath-holds.
        candidates = [_between_pauses(frames)] if frames[0].modality == "CT" else []
    elif len(passes[0]) == len(passes[-1]):
        return passes
    else:
        candidates = [_between_pauses(frames), _sweeps(frames), _alternating(frames, len(passes))]
    return in_time(next(filter(_are_phases, candidates), [frames]), list)


def check_passes_whole(frames: list[Frame], *, to_the_ends: bool) -> None:
    """For frames that could not be sorted into phases. Passes of unequal length lack slices only at their ends."""
    visits = _visits(frames)
    count = max(map(len, visits))
    short = [own[0] for own in (visits if to_the_ends else visits[1:-1]) if len(own) < count]
    if short and sum(len(own) == count for own in visits) >= max(len(visits) / 2, _FEWEST_SLICES):
        raise InputError(
            f"A slice is missing: the series holds {count} phases, but fewer at the position of "
            f"{abridged([frame.title for frame in short], _MOST_NAMED)}, and it is unclear which phase lacks it.",
            "Export the whole series again.",
            Cause.MISSING_SLICE,
        )


def _between_pauses(frames: list[Frame]) -> list[list[Frame]]:
    return _grouped_by(_runs(_seconds(frames), _PAUSE_S), frames)


def _seconds(frames: list[Frame]) -> NDArray[np.float64]:
    """When each was taken; all at once, if only some say so. Some scanners count a dynamic scan in trigger time."""
    clocks, triggers_ms = np.array([frame.moment for frame in frames]).T
    if clocks.any() and not clocks.all():
        return np.zeros(len(frames))
    seconds = 3600 * (clocks // 10_000) + 60 * (clocks // 100 % 100) + clocks % 100
    is_after_midnight = seconds < seconds.max() - _DAY_S / 2
    return np.asarray(seconds + _DAY_S * is_after_midnight + triggers_ms / 1000)


def _alternating(frames: list[Frame], count: int) -> list[list[Frame]]:
    """Numbered through all phases at one position and then at the next, with a number left out for what is missing."""
    blocks = [{(frame.instance - 1) // count for frame in own} for own in _visits(frames)]
    is_regular = all(len(own) == 1 for own in blocks) and len(set().union(*blocks)) == len(blocks)
    # A last position that is not full may have been numbered afresh.
    if not is_regular or frames[-1].instance % count:
        return [frames]
    return _grouped_by(np.array([(frame.instance - 1) % count for frame in frames]), frames)


def _sweeps(frames: list[Frame]) -> list[list[Frame]]:
    """A new one starts wherever the table jumps back."""
    steps = np.diff(depths_mm(frames))
    starts = np.flatnonzero(steps * np.sign(np.median(steps)) < SAME_PLACE_MM) + 1
    return [frames[start:stop] for start, stop in itertools.pairwise([0, *starts.tolist(), len(frames)])]


def _are_phases(groups: list[list[Frame]]) -> bool:
    """Each is a volume, and all cross the same part of the patient."""
    if len(groups) < 2 or any(len(group) < _FEWEST_SLICES or len(passes_of(group)) > 1 for group in groups):
        return False
    depths = list(map(depths_mm, groups))
    return bool(max(own.min() for own in depths) < min(own.max() for own in depths) - SAME_PLACE_MM)
