"""How strongly the overlay is blended into the B-mode."""

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.elastography.screen.b_mode import Shift
from hepatomics.elastography.screen.box import ColourBox
from hepatomics.elastography.screen.colour import MIN_CHROMA, Colours, Floats, grown
from hepatomics.elastography.screen.matching import match_hue
from hepatomics.errors import InputError, note
from hepatomics.spatial.grid import corner_of

_SAMPLES = 300
_TRIED = np.linspace(0.16, 1, 43, dtype=np.float32)
_MAX_MISFIT = 20
_NARROW = 0.09
_NO_GREY = 1.5
_RING_PX = (3, 12)


def find_opacity(screen: Colours, box: ColourBox, bar: Floats, shift: Shift | None) -> float:
    """The opacity under which the box's chroma lies on the bar's.

    A healthy liver is one blue throughout, which many opacities fit. What is left of the B-mode's grey then decides.
    """
    corner = corner_of(box.window)
    step = max(int((box.mask.sum() / _SAMPLES) ** 0.5), 1)
    points = _calm(screen, np.argwhere(box.mask[::step, ::step]) * step + corner)
    if len(points) < 10:
        raise InputError(
            "The colour on this screen is too scattered for an elastogram.",
            "Use a frame on which the elastogram has formed.",
            Cause.NO_COLOUR_BOX,
        )
    seen = screen.split(screen.pixels[*points.T])
    misfits = _misfits(seen, bar, _TRIED)
    fitting = _TRIED[misfits <= 1.4 * misfits.min() + 0.8]
    step = _TRIED[1] - _TRIED[0]
    if fitting[-1] == 1 and np.abs(seen[0] - bar[0, match_hue(seen, bar)]).mean() < _NO_GREY:
        return 1.0
    exact = None if shift is None else _from_speckle(screen, points, shift)
    if exact is not None and np.abs(fitting - exact).min() < 2 * step:
        opacity = exact
    elif np.ptp(fitting) < (_NARROW if shift is None else _NARROW / 2):
        finer = _TRIED[misfits.argmin()] + step * np.linspace(-0.6, 0.6, 7, dtype=np.float32)
        opacity = float(finer[_misfits(seen, bar, finer).argmin()])
    else:
        if shift is None:
            opacity = _from_the_rim(screen, box, bar)
        else:
            opacity = _from_grey(seen, screen.split(screen.pixels[*(points + shift).T])[0], bar)
        nearest = fitting[np.abs(fitting - opacity).argmin()]
        opacity = float(np.clip(opacity, nearest - step / 2, nearest + step / 2))
    if opacity <= _TRIED[0]:
        raise InputError(
            "The colour is too faint for an overlay, and may be a tinted B-mode.",
            "State the place of the elastogram as box, and its opacity.",
            Cause.OPACITY_UNKNOWN,
        )
    return 1.0 if opacity > 0.985 else opacity


def _misfits(seen: Floats, bar: Floats, opacities: Floats) -> Floats:
    """For each opacity, the typical distance on the screen from a pixel's chroma to the bar's."""
    undimmed = seen[:, None] / opacities[:, None]
    levels = match_hue(undimmed, bar)
    # The last colour may fill much of the box, yet be a single blurred pixel of the bar.
    misses = (undimmed[1:] - bar[1:, levels]) * np.where(levels > 0.97 * bar.shape[1], 0.4, 1)
    squares = np.minimum((misses**2).sum(axis=0) * opacities[:, None] ** 2, _MAX_MISFIT**2)
    return np.asarray(np.sqrt(squares.mean(axis=1)))


def _calm(screen: Colours, points: NDArray[np.intp]) -> NDArray[np.intp]:
    """Those with about the same chroma all round, so neither on a mark nor beside a hole."""
    points = points[((points >= 2) & (points < np.array(screen.vivid.shape) - 2)).all(axis=1)]
    cross = points[:, None] + np.array([(0, 0), (-2, -2), (-2, 2), (2, -2), (2, 2)])
    chroma = screen.split(screen.pixels[cross[..., 0], cross[..., 1]])[1:]
    strength = np.hypot(*chroma[..., 0])
    change = np.hypot(*(chroma - chroma[..., :1])).max(axis=1)
    coloured = strength > MIN_CHROMA
    if not coloured.any():
        return np.empty((0, 2), dtype=np.intp)
    roughness = change[coloured] / strength[coloured]
    return np.asarray(points[coloured][roughness <= max(float(np.median(roughness)), 0.2)])


def _from_speckle(screen: Colours, points: NDArray[np.intp], shift: Shift) -> float | None:
    """How much the overlay dims the B-mode's steps from one pixel to the next, if it dims all of them alike."""
    pairs = np.stack([points, points - (0, 1)])
    shown, plain = (np.diff(screen.split(screen.pixels[*(pairs + by).T])[0]).ravel() for by in ((0, 0), shift))
    steep = np.abs(plain) >= 10
    if steep.sum() < 30:
        return None
    lower, median, upper = np.quantile(shown[steep] / plain[steep], (0.25, 0.5, 0.75))
    return 1 - float(median) if upper - lower < 0.06 else None


def _from_grey(seen: Floats, grey: Floats, bar: Floats) -> float:
    """Solve luma = opacity × the bar's luma + (1 − opacity) × grey. Only the mean of `grey` has to be right."""
    opacity = 0.5
    for _ in range(3):
        colour_luma = opacity * bar[0, match_hue(seen, opacity * bar)]
        opacity = min(max(1 - float((seen[0] - colour_luma).mean() / max(grey.mean(), 1)), 0.1), 1)
    return opacity


def _from_the_rim(screen: Colours, box: ColourBox, bar: Floats) -> float:
    near, far = _RING_PX
    mask = np.pad(box.mask, far)
    corner = np.array([side.start - far for side in box.window])
    inner = _calm(screen, np.argwhere(grown(~mask, far) & ~grown(~mask, near - 1)) + corner)
    outer = np.argwhere(grown(mask, far) & ~grown(mask, near - 1)) + corner
    outer = outer[((outer >= 0) & (outer < screen.vivid.shape)).all(axis=1)]
    # Holes leave stretches of the inner ring out, and the same stretches of the outer one must go.
    beside = np.zeros_like(mask)
    beside[*(inner - corner).T] = True
    grey = screen.split(screen.pixels[*outer[grown(beside, far + near)[*(outer - corner).T]].T])[0]
    # The ring may reach beyond the scan, where all is black.
    grey = grey[grey >= 1]
    if len(inner) < 50 or len(grey) < 50 or grey.mean() < 10:
        raise InputError(
            "The overlay's opacity cannot be told: the box has one hue, and no B-mode to compare with.",
            "State the opacity, which the scanner shows on the screen.",
            Cause.OPACITY_UNKNOWN,
        )
    note(
        "The box has one hue and the screen no B-mode panel, so the opacity was judged by how the grey dims at the "
        "box's edge. Stating the opacity is more exact.",
        Cause.OPACITY_ESTIMATED,
    )
    return _from_grey(screen.split(screen.pixels[*inner.T]), grey, bar)
