"""Simulated shear-wave screens whose stiffness is known at every pixel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont
from scipy import ndimage

from hepatomics.phantoms.screens_style import ScreenStyle

Mask = NDArray[np.bool_]
Field = NDArray[np.float32]

BOX_WIDTH_MM = 40.0
Q_BOX_MM = 20.0
_MARGIN_PX = 70
_BANNER_PX = 40
_GAP_PX = 8


@dataclass(frozen=True, eq=False)
class SimulatedScreen:
    """`level` is the truth, as a share of the scale, and NaN without colour. Panels are left, top, right, bottom."""

    pixels: NDArray[np.uint8]
    level: Field
    box: Mask
    q_box: Mask
    panels: tuple[tuple[int, int, int, int], ...]
    pixel_mm: float


def smooth_noise(random: np.random.Generator, shape: tuple[int, ...], grain_px: float) -> Field:
    """Of unit variance. Coarse noise is drawn small and enlarged."""
    shrink = max(grain_px / 1.5, 1)
    white = random.standard_normal([max(round(side / shrink), 4) for side in shape], dtype=np.float32)
    small = Picture.fromarray(ndimage.gaussian_filter(white, grain_px / shrink, mode="wrap"))
    noise = np.asarray(small.resize((shape[1], shape[0]), Picture.Resampling.BICUBIC))
    return np.asarray((noise - noise.mean()) / noise.std(), dtype=np.float32)


def draw_screen(
    random: np.random.Generator,
    style: ScreenStyle,
    stiffness: Callable[[tuple[int, ...]], Field],
    name: str = "SIMULATED PATIENT",
) -> SimulatedScreen:
    """`stiffness` gives shares of the scale for an array of the box's size. `name` is burnt into the banner."""
    panels = _panels(style)
    left, top, right, bottom = panels[0]
    shape = (bottom - top, right - left)
    scanned, box = _scan_and_box(random, shape, style)
    bounds = ndimage.find_objects(box.view(np.uint8))[0]
    level = np.full(shape, np.nan, dtype=np.float32)
    level[bounds] = np.clip(stiffness(box[bounds].shape), 0, 1)
    level[bounds][_holes(random, box[bounds], style.holes) | ~box[bounds]] = np.nan

    b_mode = np.where(scanned[..., None], _speckle(random, shape, style)[..., None] * style.tint, style.background)
    blended = b_mode.copy()
    filled = np.isfinite(level)
    colours = style.colours[np.rint(level[filled] * (len(style.colours) - 1)).astype(int)]
    blended[filled] = style.opacity * colours + (1 - style.opacity) * b_mode[filled]

    box_width_px = bounds[1].stop - bounds[1].start
    radius = min(box_width_px * Q_BOX_MM / BOX_WIDTH_MM / 2, 0.36 * (bounds[0].stop - bounds[0].start))
    row, column = (round(at + random.uniform(-0.1, 0.1) * radius) for at in ndimage.center_of_mass(box))
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    q_box = np.hypot(rows - row, columns - column) < radius

    screen = Picture.new("RGB", style.size, style.background)
    for panel, pixels in zip(panels, (blended, b_mode), strict=False):
        marked = pixels is blended or style.marks_on_b_mode
        picture = Picture.fromarray(np.rint(pixels).astype(np.uint8))
        screen.paste(_with_marks(picture, style, box, (column, row), radius) if marked else picture, panel[:2])
    _draw_furniture(screen, style, name)
    padding = ((top, style.size[1] - bottom), (left, style.size[0] - right))
    level = np.pad(level, padding, constant_values=np.nan)
    pixel_mm = BOX_WIDTH_MM / box_width_px
    return SimulatedScreen(np.asarray(screen), level, np.pad(box, padding), np.pad(q_box, padding), panels, pixel_mm)


def _panels(style: ScreenStyle) -> tuple[tuple[int, int, int, int], ...]:
    left = _MARGIN_PX
    top = _BANNER_PX + _GAP_PX
    right = style.size[0] - _MARGIN_PX
    bottom = style.size[1] - 50
    if style.b_mode == "below":
        height = (bottom - top - _GAP_PX) // 2
        return (left, top, right, top + height), (left, bottom - height, right, bottom)
    if style.b_mode == "beside":
        width = (right - left - _GAP_PX) // 2
        return (right - width, top, right, bottom), (left, top, left + width, bottom)
    return ((left, top, right, bottom),)


def _scan_and_box(random: np.random.Generator, shape: tuple[int, int], style: ScreenStyle) -> tuple[Mask, Mask]:
    height, width = shape
    box_width = min(0.62 * width, 0.8 * height) * random.uniform(0.8, 1)
    box_height = box_width * random.uniform(0.65, 0.8)
    top = (height - box_height) * random.uniform(0.3, 0.6)
    shift = random.uniform(-0.08, 0.08) * box_width
    rows, columns = np.ogrid[:height, :width]
    across = columns - width / 2
    if style.shape == "rectangle":
        box = (np.abs(across - shift) < box_width / 2) & (rows >= top) & (rows < top + box_height)
        return np.ones(shape, dtype=np.bool_), box
    apex = box_width * random.uniform(1.0, 2.0)
    depth = np.hypot(across, rows + apex) - apex
    angle = np.arctan2(across, rows + apex)
    middle = apex + top + box_height / 2
    box = (np.abs(angle * middle - shift) < box_width / 2) & (depth >= top) & (depth < top + box_height)
    return (depth > 4) & (depth < height) & (np.abs(angle) < 0.6), box


def _holes(random: np.random.Generator, box: Mask, share: float) -> Mask:
    """The wave fades with depth, so most holes are low in the box."""
    weakness = smooth_noise(random, box.shape, box.shape[1] / 22) + np.linspace(0, 1.5, len(box))[:, None]
    return np.asarray(weakness > np.quantile(weakness[box], 1 - share))


def _speckle(random: np.random.Generator, shape: tuple[int, int], style: ScreenStyle) -> Field:
    echo = np.hypot(*(smooth_noise(random, shape, style.speckle_px) for _ in range(2)))
    tissue = random.uniform(60, 120) + 14 * smooth_noise(random, shape, 30) - np.linspace(-12, 12, shape[0])[:, None]
    return np.asarray(np.clip(tissue + random.uniform(20, 45) * np.log(echo + 0.1), 0, 255), dtype=np.float32)


def _with_marks(
    panel: Picture.Image, style: ScreenStyle, box: Mask, centre: tuple[int, int], radius: float
) -> Picture.Image:
    if style.outline:
        edge = box & ~ndimage.binary_erosion(box, iterations=style.outline_px)
        if style.dashed:
            edge &= np.indices(box.shape).sum(axis=0) % 9 < 6
        panel.paste(style.outline, mask=Picture.fromarray(edge))
    pen = ImageDraw.Draw(panel)
    if style.q_box:
        pen.circle(centre, radius, outline=style.q_box, width=style.outline_px)
    pen.text(centre, style.label, fill=style.q_box or "white", font=ImageFont.load_default(13), anchor="mm")
    return panel


def _draw_furniture(screen: Picture.Image, style: ScreenStyle, name: str) -> None:
    pen = ImageDraw.Draw(screen)
    font = ImageFont.load_default(14)
    pen.rectangle((0, 0, screen.width, _BANNER_PX), fill=style.banner)
    pen.text((_MARGIN_PX, 12), name, fill="white", font=font)
    pen.ellipse((8, 6, 36, 34), fill=(40, 170, 200))
    pen.text((4, screen.height - 90), f"SWE\nO {style.opacity:.0%}", fill=(240, 180, 60), font=font)
    length, width = style.bar_size
    colours = style.colours[np.rint(np.linspace(0, len(style.colours) - 1, length)).astype(int)]
    bar = Picture.fromarray(np.rint(np.tile(colours, (width, 1, 1))).astype(np.uint8))
    corner = {"left": (14, 81), "right": (screen.width - 45, 74), "bottom": (151, screen.height - 36)}[style.bar]
    if style.bar != "bottom":
        bar = bar.transpose(Picture.Transpose.ROTATE_90)
        greys = Picture.linear_gradient("L").rotate(180).resize((7, length))
        screen.paste(greys, (corner[0] - 11, corner[1]))
    if style.bar_frame:
        pen.rectangle((corner[0] - 1, corner[1] - 1, corner[0] + bar.width, corner[1] + bar.height), fill="silver")
    screen.paste(bar, corner)
    pen.text((corner[0], corner[1] - 4), "kPa", fill="white", font=font, anchor="lb")
