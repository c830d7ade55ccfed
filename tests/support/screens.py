"""Simulated screens, and how far a decoding is from their truth."""

import io
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image as Picture
from scipy import special

from hepatomics.elastography import Scale, decode
from hepatomics.phantoms.screens import draw_screen, smooth_noise
from hepatomics.phantoms.screens_style import PASTEL, ScreenStyle, colour_map
from hepatomics.spatial import Grid
from hepatomics.spatial.screen import Screens
from hepatomics.study.elastography import ScreenLayout

RANGES = {"whole scale": (0, 1), "lowest eighth": (0, 0.125), "liver": (0.1, 0.4), "stiff": (0.6, 1.1)}


KNOTS = {
    "pastel": PASTEL,
    "vivid": [
        (0, (0, 0, 120)), (0.12, (0, 0, 255)), (0.3, (0, 255, 255)), (0.5, (0, 255, 0)),
        (0.7, (255, 255, 0)), (0.88, (255, 0, 0)), (1, (125, 0, 0)),
    ],
    "plain": [(0, (0, 0, 255)), (0.25, (0, 255, 255)), (0.5, (0, 255, 0)), (0.75, (255, 255, 0)), (1, (255, 0, 0))],
    "muted": [
        (0, (20, 15, 140)), (0.14, (25, 30, 215)), (0.34, (70, 185, 210)), (0.5, (95, 205, 110)),
        (0.68, (215, 205, 55)), (0.86, (205, 55, 30)), (1, (135, 25, 20)),
    ],
}  # fmt: skip


def random_style(random):
    def one_of(*options):
        return options[random.integers(len(options))]

    width = int(random.integers(640, 1500))
    return ScreenStyle(
        size=(width, int(width * random.uniform(0.7, 0.9))),
        b_mode=one_of("below", "beside", "none"),
        shape=one_of("sector", "rectangle"),
        opacity=one_of(0.5, 1.0, random.uniform(0.3, 0.9), random.uniform(0.3, 0.9)),
        colours=colour_map(one_of(*KNOTS.values())),
        bar=one_of("left", "right", "bottom"),
        bar_size=(int(random.integers(110, 300)), int(random.integers(8, 26))),
        bar_frame=one_of(False, True),
        outline=one_of((255, 255, 255), (235, 165, 50), (200, 200, 200), (60, 220, 60), None),
        outline_px=one_of(1, 1, 2),
        dashed=one_of(False, False, True),
        q_box=one_of((255, 255, 255), (255, 255, 255), (255, 230, 60), None),
        label=one_of("", "1", "Q-Box 1"),
        marks_on_b_mode=one_of(False, True),
        speckle_px=random.uniform(0.3, 1.8),
        tint=one_of((1.0, 1.0, 1.0), (1.0, 1.0, 1.0), (0.93, 0.93, 1.0), (1.0, 0.9, 0.75)),
        background=one_of((0, 0, 0), (0, 0, 0), (18, 18, 18), (10, 16, 38)),
        banner=one_of((24, 24, 24), (35, 60, 110)),
        holes=one_of(0.0, random.uniform(0, 0.1), random.uniform(0.1, 0.3)),
    )


def simulate(seed, levels=(0, 1), varied=False, **looks):
    random = np.random.default_rng(seed)
    style = replace(random_style(random) if varied else ScreenStyle(), **looks)

    def stiffness(shape):
        even = special.ndtr(smooth_noise(random, shape, shape[1] / random.uniform(6, 16)))
        return levels[0] + (levels[1] - levels[0]) * even

    return draw_screen(random, style, stiffness), style


def as_jpeg(pixels, quality=90):
    file = io.BytesIO()
    Picture.fromarray(pixels).save(file, "JPEG", quality=quality)
    return np.asarray(Picture.open(file))


def as_screens(pixels):
    return Screens(pixels[None], Grid((1, *pixels.shape[:2]), planar=True, calibrated=False))


def decoded(pixels, max_kpa=1, **layout):
    return decode(as_screens(pixels), Scale.up_to(max_kpa), ScreenLayout.parse(layout))


@dataclass
class Agreement:
    """`error` is a share of the scale; the others are shares of the truly filled pixels."""

    error: float
    found: float
    invented: float

    @classmethod
    def of(cls, level, truth):
        known, filled = np.isfinite(level), np.isfinite(truth)
        error = np.abs(level - truth)[known & filled].mean()
        return cls(float(error), (known & filled).sum() / filled.sum(), (known & ~filled).sum() / filled.sum())

    def holds(self, max_error):
        return self.error < max_error and self.found >= 0.95 and self.invented < 0.02
