"""Scans with their regions outlined."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from hepatomics.report.document import Figure
from hepatomics.report.drawing.fonts import text_width
from hepatomics.report.drawing.keys import Marker, colour_bar, key
from hepatomics.report.drawing.labels import wrapped
from hepatomics.report.drawing.sheet import FULL_WIDTH, Box, Pen, Picture, Sheet
from hepatomics.report.render.thumbnails import coloured, looked_up, outline_colours, scales
from hepatomics.spatial.overlay import Overlay

GAP = 0.06
TITLE_HEIGHT = 0.32
BLACK = "#000000"
WHITE = "#FFFFFF"


def overlay_figure(name: str, caption: str, overlays: Sequence[Overlay], note: str = "") -> Figure:
    """For a dozen overlays or so; more belong in a `ContactSheet`."""
    return Figure(name, caption, partial(draw_overlays, list(overlays)), note)


def draw_overlays(overlays: Sequence[Overlay], sheet: Sheet) -> None:
    columns = 3 if len(overlays) in (1, 2, 3, 5, 6, 9) else 4
    pitch = FULL_WIDTH / columns
    colours = outline_colours(overlays)
    bars = scales(overlays)
    for index, overlay in enumerate(overlays):
        left = index % columns * pitch + GAP
        top = index // columns * (pitch + TITLE_HEIGHT) + TITLE_HEIGHT
        title = "\n".join(wrapped(text, pitch - GAP, 1) for text in (overlay.case, overlay.title) if text)
        sheet.text(left, top - 0.03, title, level="end")
        _draw_case(sheet, overlay, coloured(overlay, bars), colours, Box(left, top, pitch - GAP, pitch - GAP))
    bottom = sheet.size[1] + 0.04
    key(sheet, {name: Marker(colour, "patch") for name, colour in colours.items()}, 0, FULL_WIDTH - 2 * len(bars))
    for index, (unit, (colour_map, low, high)) in enumerate(bars.items()):
        shades = looked_up(colour_map, np.linspace(0, 1, 64))
        colour_bar(sheet, FULL_WIDTH - 2 * index, bottom, shades, (f"{low:.3g}", unit, f"{high:.3g}"))


def _draw_case(sheet: Sheet, overlay: Overlay, rgb: Any, colours: dict[str, str], frame: Box) -> None:
    from contourpy import contour_generator

    rows, columns = rgb.shape[:2]
    pixel = np.array([1, overlay.aspect]) * frame.width / max(columns, rows * overlay.aspect)
    extent = pixel * (columns, rows)
    start = frame[:2] + (frame.width - extent) / 2
    sheet.rectangle(frame, BLACK)
    sheet.marks.append(Picture(rgb, Box(*start, *extent)))
    for name, mask in reversed(list(overlay.outlines.items())):
        if mask.any():
            # Repeating the border leaves an outline open where the crop cuts the region.
            generator = contour_generator(z=np.pad(mask, 1, "edge").astype(float), line_type="ChunkCombinedNan")
            if (points := generator.lines(0.5)[0][0]) is not None:
                outline = np.clip(start + (np.asarray(points) - 0.5) * pixel, start, start + extent)
                sheet.shape(outline, Pen(colours[name], 0.8))
    for text, (row, column) in overlay.marks.items():
        x, y = start + pixel * (column + 0.5, row + 0.5)
        label = wrapped(text, 0.6, 1, 6)
        width = text_width(label, 6) + 0.05
        sheet.rectangle(Box(x - width / 2, y - 0.06, width, 0.12), BLACK, Pen(WHITE, 0.4))
        sheet.text(x, y, label, "middle", size=6, colour=WHITE)
