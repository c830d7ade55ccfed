"""Phases that no attribute names, and that only the order or the time of their images tells apart."""

import itertools

import numpy as np

from hepatomics.readers.dicom.frames import SAME_PLACE_MM, Frame, depths_mm

# A table crosses the liver without a pause of this length, and contrast phases lie further apart.
_PAUSE_S = 5.0
_FEWEST_SLICES = 3


def passes_of(frames: list[Frame]) -> list[list[Frame]]:
    """The first frame at each position, the second at each, and so on."""
    depths = depths_mm(frames)
    ordered = np.sort(depths)
    places = np.searchsorted(ordered[1:][np.diff(ordered) > SAME_PLACE_MM], depths, side="right")
    visits: dict[int, list[Frame]] = {}
    for place, frame in zip(places.tolist(), frames, strict=True):
        visits.setdefault(place, []).append(frame)
    return [list(filter(None, turn)) for turn in itertools.zip_longest(*visits.values())]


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
        candidates = [_between_pauses(frames), _sweeps(frames)]
    phases = next(filter(_are_phases, candidates), [frames])
    return sorted(phases, key=lambda phase: min(frame.turn for frame in phase))


def _between_pauses(frames: list[Frame]) -> list[list[Frame]]:
    if not all(map(_seconds, frames)):
        return [frames]
    frames = sorted(frames, key=_seconds)
    groups = [frames[:1]]
    for earlier, later in itertools.pairwise(frames):
        if _seconds(later) - _seconds(earlier) > _PAUSE_S:
            groups.append([])
        groups[-1].append(later)
    return groups


def _seconds(frame: Frame) -> float:
    hours, rest = divmod(frame.moment[0], 10_000)
    minutes, seconds = divmod(rest, 100)
    return 3600 * hours + 60 * minutes + seconds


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
