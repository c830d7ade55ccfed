"""Finding and reading the colour bar."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hepatomics.causes import Cause
from hepatomics.elastography.screen.colour import Colours, Floats, Mask, Pixels, Window, hue_degrees, turn_degrees
from hepatomics.errors import InputError, note
from hepatomics.study.elastography import ScreenLayout

LEVELS = 2200
_MIN_LENGTH_PX = 36
_MIN_ASPECT = 2.5
_USUAL_WIDTH_PX = 48
# Each half of a Doppler bar turns through 60° of hue, from red to yellow or from blue to cyan.
_MIN_TURN_DEGREES = 150
_MAX_STEP_DEGREES = 60
_MAX_COARSE_STEP_DEGREES = 100
_GREEN_DEGREES = 120
_PROBES = 32
_ALIKE = 40
_FADED = 100
_BLURRED_END_PX = 2


@dataclass(frozen=True, eq=False)
class ColourBar:
    """`colours` has the RGB of each of `LEVELS` levels, from soft to stiff."""

    window: Window
    stiff_end: str
    colours: Floats


def find_bar(screen: Colours, layout: ScreenLayout) -> ColourBar:
    window = _search(screen) if layout.colour_bar is None else stated_window(layout.colour_bar, screen, "colour bar")
    strip = screen.pixels[window]
    upright = strip.shape[0] >= strip.shape[1]
    if max(strip.shape[:2]) < 16 or (layout.stiff_end and upright != (layout.stiff_end in ("top", "bottom"))):
        raise InputError(
            f"A colour bar of {strip.shape[1]} × {strip.shape[0]} pixels does not fit the stated layout.",
            "Correct colour_bar or stiff_end.",
            Cause.WRONG_LAYOUT,
        )
    profile = _profile(strip if upright else strip.transpose(1, 0, 2))
    stiff_end = layout.stiff_end or ("top" if upright else "right")
    if stiff_end in ("top", "left"):
        profile = profile[::-1]
    redness = profile[:, 0] - profile[:, 2]
    if layout.stiff_end is None and redness[0] > 0 > redness[-1]:
        note(
            f"The colour bar is blue at its {stiff_end}, so blue was read as stiff. "
            "If the numbers beside the bar say otherwise, state stiff_end.",
            Cause.BLUE_IS_STIFF,
        )
    return ColourBar(window, stiff_end, _interpolated(profile))


def stated_window(corners: tuple[int, int, int, int], screen: Colours, name: str) -> Window:
    left, top, right, bottom = corners
    height, width = screen.vivid.shape
    if right > width or bottom > height:
        raise InputError(
            f"The stated {name} reaches beyond the screen's {width} × {height} pixels.",
            "Correct it, or leave it to be found.",
            Cause.WRONG_LAYOUT,
        )
    return slice(top, bottom), slice(left, right)


def _search(screen: Colours) -> Window:
    found = list(_upright_bars(screen.pixels, screen.vivid))
    if not any(_stands_alone(screen.vivid, window) for window in found):
        found += [(columns, rows) for rows, columns in _upright_bars(screen.pixels.transpose(1, 0, 2), screen.vivid.T)]
    if not found:
        raise InputError(
            "This is not an elastography screen: it has no colour bar that runs through the spectrum. "
            "Plain B-mode and colour Doppler have none.",
            "Export the whole shear-wave screen with its bar. If the bar is there, state its place as colour_bar.",
            Cause.NOT_ELASTOGRAPHY,
        )

    def merit(window: Window) -> tuple[bool, bool, int]:
        width, length = sorted(screen.vivid[window].shape)
        return _stands_alone(screen.vivid, window), width <= _USUAL_WIDTH_PX, length

    return max(found, key=merit)


def _stands_alone(vivid: Mask, window: Window) -> bool:
    """A strip of the elastogram, cut off by a vessel, may run through the spectrum too, but its sides are ragged."""

    def widened(pixels: int) -> Mask:
        return vivid[tuple(slice(max(side.start - pixels, 0), side.stop + pixels) for side in window)]

    close = widened(3)
    wide = widened(6)
    around = (wide.sum() - close.sum()) / max(wide.size - close.size, 1)
    return bool(vivid[window].mean() > 0.9 and around < 0.1)


def _upright_bars(pixels: Pixels, vivid: Mask) -> Iterator[Window]:
    seen_until = (-1, -1)
    for column, top, bottom in _spectral_runs(pixels, vivid):
        if column < seen_until[0] and top < seen_until[1]:
            continue
        rows = np.linspace(top, bottom - 1, 11).astype(int)[1:-1]
        across = pixels[rows].astype(np.int16)
        # Compression leaves a vivid fringe, so the bar ends where most of its colour is gone.
        unlike = np.abs(across - across[:, column, None]).max(axis=2).mean(axis=0)
        alike = unlike < max(0.7 * np.ptp(across[:, column], axis=1).mean(), _ALIKE)
        solid = np.pad(alike & (vivid[rows].mean(axis=0) > 0.5), 1)
        left = column - int(np.argmin(solid[column + 1 :: -1])) + 1
        right = column + int(np.argmin(solid[column + 1 :]))
        if not 3 <= right - left <= (bottom - top) / _MIN_ASPECT:
            continue
        if abs(column - (left + right - 1) / 2) > max(1.5, (right - left) / 4):
            continue
        if np.median(np.ptp(_core(pixels[rows, left:right]), axis=1).max(axis=1)) < _ALIKE:
            seen_until = (right, bottom)
            yield _exact_ends(pixels[:, left:right], top, bottom), slice(left, right)


def _spectral_runs(pixels: Pixels, vivid: Mask) -> list[list[int]]:
    """Column, top and bottom of each unbroken run of colour whose hue turns one way, and far."""
    lines = np.pad(vivid[:, ::3].T, ((0, 0), (2, 2)))
    # A tick may cross the whole bar.
    lines[:, 2:-2] |= (lines[:, :-4] | lines[:, 1:-3]) & (lines[:, 3:-1] | lines[:, 4:])
    line, position = np.divmod(np.flatnonzero(lines[:, 1:] != lines[:, :-1]), lines.shape[1] - 1)
    runs = np.stack([line[::2] * 3, position[::2] - 1, position[1::2] - 1], axis=1)
    runs = runs[runs[:, 2] - runs[:, 1] >= _MIN_LENGTH_PX]
    quarters = runs[:, 1:2] + (runs[:, 2:] - runs[:, 1:2]) * np.array([1, 3, 5, 7]) // 8
    rough = turn_degrees(np.diff(hue_degrees(pixels[quarters, runs[:, :1]]), axis=1))
    runs = runs[np.abs(rough).sum(axis=1) > _MIN_TURN_DEGREES / 2]
    rows = np.linspace(runs[:, 1] + 3, runs[:, 2] - 4, _PROBES, axis=1).astype(int)
    # Summed with its neighbours, a probe that falls on a tick takes their hue.
    probes = pixels[rows[..., None] + (-2, 0, 2), runs[:, :1, None]].sum(axis=2, dtype=np.float32)
    hues = hue_degrees(probes)
    steps = turn_degrees(np.diff(hues, axis=1))
    turn = np.abs(steps.sum(axis=1))
    path = np.abs(steps)
    # A palette leaves steps in a bar. It still passes through green, where a Doppler bar jumps from red to blue.
    green = (np.abs(hues - _GREEN_DEGREES) < 45).any(axis=1)
    widest = np.where(green, _MAX_COARSE_STEP_DEGREES, _MAX_STEP_DEGREES)
    smooth = (path.sum(axis=1) < 1.25 * turn) & (path.max(axis=1) < widest)
    found: list[list[int]] = runs[smooth & (turn > _MIN_TURN_DEGREES)].tolist()
    return found


def _exact_ends(strip: Pixels, top: int, bottom: int) -> slice:
    """Compression smears colour beyond the bar, which ends halfway up the steepest rise in chroma."""
    chroma = np.ptp(_middle(strip[max(top - 4, 0) : bottom + 4]), axis=1)
    chroma = np.pad(chroma, (max(4 - top, 0), max(bottom + 4 - len(strip), 0)))
    insets = []
    for end in (chroma, chroma[::-1]):
        steepest = 2 + int(np.argmax(end[3:13] - end[1:11]))
        rise = end[steepest - 2 : steepest + 3]
        insets.append(steepest - 6 + int(np.argmax(rise > 0.48 * rise[0] + 0.52 * rise[-1])))
    top = max(top + insets[0], 0)
    bottom = min(bottom - insets[1], len(strip))
    reach = (bottom - top) // 4
    above = _middle(strip[max(top - reach, 0) : top + 3])[::-1]
    below = _middle(strip[bottom - 3 : bottom + reach])
    return slice(top - _fading_px(above), bottom + _fading_px(below))


def _fading_px(outwards: Floats) -> int:
    """How far a bar that has no edge runs on, as it fades into black. `outwards` starts 3 pixels inside it."""
    changes = np.abs(outwards[3:] - outwards[:-3]).max(axis=1)
    if len(changes) < 4 or changes[:3].max() > _ALIKE or outwards[2].max() > _FADED:
        return 0
    return max(int(np.argmin(np.append((changes > 1) & (changes <= _ALIKE), False))) - 3, 0)


def _core(strip: Pixels) -> Pixels:
    width = strip.shape[1]
    margin = max(width // 4, min(2, width // 2 - 1))
    return strip[:, margin : width - margin]


def _middle(strip: Pixels) -> Floats:
    return np.asarray(np.median(_core(strip), axis=1), dtype=np.float32)


def _profile(strip: Pixels) -> Floats:
    """The bar's colours along its length. A running median removes ticks, and the noise of compression."""
    colours = _middle(strip)
    padded = np.pad(colours, ((2, 2), (0, 0)), mode="edge")
    smooth = np.median(np.lib.stride_tricks.sliding_window_view(padded, 5, axis=0), axis=-1)
    crisp = (strip[:, [0, -1]] == colours[:, None]).all(axis=(1, 2)).mean() > 0.7
    if not crisp:
        return _mend_ends(smooth)
    return np.where(np.abs(colours - smooth).max(axis=1, keepdims=True) > _ALIKE, smooth, colours)


def _mend_ends(profile: Floats) -> Floats:
    """The last pixels are mixed with the background, so the ramp before them is carried on."""
    profile = profile.copy()
    span = min(max(len(profile) // 20, 2), 8)
    for end in (profile, profile[::-1]):
        slope = (end[_BLURRED_END_PX + span] - end[_BLURRED_END_PX]) / span
        end[:_BLURRED_END_PX] = end[_BLURRED_END_PX] - np.arange(_BLURRED_END_PX, 0, -1)[:, None] * slope
    return np.clip(profile, 0, 255)


def _interpolated(profile: Floats) -> Floats:
    """A colour that is repeated over several pixels stands for their middle."""
    starts = np.flatnonzero(np.append(True, np.diff(profile, axis=0).any(axis=1)))
    middles = (starts + np.append(starts[1:], len(profile)) - 1) / 2
    middles[[0, -1]] = 0, len(profile) - 1
    levels = np.linspace(0, len(profile) - 1, LEVELS)
    return np.stack([np.interp(levels, middles, channel) for channel in profile[starts].T], axis=1, dtype=np.float32)
