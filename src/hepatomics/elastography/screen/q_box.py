"""The circle that the operator drew."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hepatomics.elastography.screen.colour import Mask, grown

_TRIALS = 600
_PROBES = 72
_SECTORS = 36
_MIN_DRAWN = 0.62
_MAX_CLUTTER = 0.3
_MIN_VISIBLE = 0.75


@dataclass(frozen=True)
class Circle:
    row: float
    column: float
    radius: float

    def mask(self, shape: tuple[int, ...]) -> Mask:
        rows, columns = np.ogrid[: shape[0], : shape[1]]
        return np.asarray((rows - self.row) ** 2 + (columns - self.column) ** 2 < self.radius**2)


def find_q_box(marks: Mask, box: Mask, holes: Mask) -> Circle | None:
    """Of the circles through three marked pixels, the one that is most completely drawn; dots and dashes will do.

    Where a circle crosses a hole it is not marked, and that stretch has no say.
    """
    outline = grown(np.pad(~box, 1, constant_values=True), 3)[1:-1, 1:-1]
    points = np.dot([1, 1j], np.divmod(np.flatnonzero(marks & ~outline), marks.shape[1]))
    if len(points) < 20:
        return None
    a, b, c = np.random.default_rng(0).choice(points, (3, _TRIALS))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = (c - a) / (b - a)
        centres = a + (b - a) * (ratio - np.abs(ratio) ** 2) / (2j * ratio.imag)
    radii = np.abs(a - centres)
    fitting = (radii > max(9, 0.06 * max(marks.shape))) & (radii < 0.55 * min(marks.shape))
    if not fitting.any():
        return None
    centres = centres[fitting]
    radii = radii[fitting]
    near_mark = np.pad(grown(marks & ~outline, 2), 1)
    visible = np.pad(~(holes | outline), 1, constant_values=True) | near_mark

    def drawn(centres: NDArray[np.complex128], radii: NDArray[np.float64], count: int = _PROBES) -> NDArray[np.float64]:
        probes = centres[:, None] + radii[:, None] * np.exp(2j * np.pi * np.arange(count) / count)
        rows = np.clip(probes.real + 1.5, 0, marks.shape[0] + 1).astype(int)
        columns = np.clip(probes.imag + 1.5, 0, marks.shape[1] + 1).astype(int)
        seen = np.maximum(visible[rows, columns].sum(axis=1), _MIN_VISIBLE * count)
        return np.asarray(near_mark[rows, columns].sum(axis=1) / seen)

    likeliest = np.argsort(-drawn(centres, radii, _PROBES // 4 - 1), kind="stable")[: _TRIALS // 8]
    centres = centres[likeliest]
    radii = radii[likeliest]
    support = drawn(centres, radii)
    # A block of text marks every circle through it, and a real circle has a clear inside.
    enough = support >= _MIN_DRAWN
    enough[enough] = drawn(centres[enough], 0.65 * radii[enough]) < _MAX_CLUTTER
    if not enough.any():
        return None
    best = (support * enough).argmax()
    centre = centres[best]
    radius = radii[best]
    for _ in range(2):
        on = points[np.abs(np.abs(points - centre) - radius) < 3]
        fit = np.linalg.lstsq(np.stack([2 * on.real, 2 * on.imag, np.ones(len(on))], axis=1), np.abs(on) ** 2)[0]
        centre = complex(fit[0], fit[1])
        radius = float(np.sqrt(fit[2] + abs(centre) ** 2))
    return Circle(centre.real, centre.imag, radius) if _is_round(points - centre, radius) else None


def _is_round(points: NDArray[np.complex128], radius: float) -> bool:
    """A square with thick sides also lies near a circle, but it runs in and out of it."""
    points = points[np.abs(np.abs(points) - radius) < 6]
    sectors = ((np.angle(points) / (2 * np.pi) + 0.5) * _SECTORS).astype(int) % _SECTORS
    counts = np.bincount(sectors, minlength=_SECTORS)
    strays = np.bincount(sectors, np.abs(points) - radius, _SECTORS)
    return bool((np.abs(strays) < counts).mean() >= 0.5)
