"""The steps from one frame to its elastogram."""

import numpy as np
from numpy.typing import NDArray

from hepatomics.causes import Cause
from hepatomics.elastography.elastogram import Elastogram
from hepatomics.elastography.scale import Scale
from hepatomics.elastography.screen.b_mode import find_b_mode
from hepatomics.elastography.screen.bar import find_bar, stated_window
from hepatomics.elastography.screen.box import ColourBox, find_box
from hepatomics.elastography.screen.colour import Colours, Floats, Window
from hepatomics.elastography.screen.marks import CLEAN, MARK, Unblended, classify
from hepatomics.elastography.screen.matching import match_hue
from hepatomics.elastography.screen.opacity import find_opacity
from hepatomics.elastography.screen.overlay import overlay_rim
from hepatomics.errors import InputError
from hepatomics.spatial.grid import shifted
from hepatomics.spatial.screen import Screens
from hepatomics.study.elastography import ScreenLayout


def decode(screens: Screens, scale: Scale, layout: ScreenLayout | None = None, frame: int = 0) -> Elastogram:
    """Raises `InputError` for a screen that is not an elastogram."""
    layout = layout or ScreenLayout()
    screen = Colours.of(screens.frames[frame])
    bar = find_bar(screen, layout)
    stated_box = None if layout.box is None else stated_window(layout.box, screen, "box")
    rim, rivals = overlay_rim(screen, bar.window, stated_box)
    panels = [(region.rows, region.columns) for region in screens.regions]
    box = find_box(screen, rim, stated_box or _clear_of(bar.window, rim, _panel_around(rim, panels, screen)), layout)
    in_box = rivals - [side.start for side in box.window]
    if ((in_box < 0) | (in_box >= box.mask.shape)).any():
        raise InputError(
            "The screen has two boxes of colour, such as stiffness beside a confidence map.",
            "State the place of the stiffness box as box.",
            Cause.TWO_COLOUR_BOXES,
        )
    shift = find_b_mode(screen, box, panels, layout)
    bar_split = screen.split(bar.colours)
    opacity = layout.opacity or find_opacity(screen, box, bar_split, shift)
    parts = _unblend(screen, box, bar_split, opacity, shift)
    states = classify(parts, box.mask, box.outlined)
    if np.count_nonzero(states == MARK) >= np.count_nonzero(states == CLEAN):
        raise InputError(
            "Most colours in the box are not those of the colour bar.",
            "Check that this is a shear-wave screen, and any stated opacity and layout.",
            Cause.COLOURS_NOT_ON_THE_BAR,
        )
    return Elastogram(screens.grid, screens.acquisition, scale, bar, box, shift, screen.axes, parts, states)


def _panel_around(rim: NDArray[np.float64], panels: list[Window], screen: Colours) -> Window:
    """The largest of the file's panels that holds all the colour, or else the screen."""
    height, width = screen.vivid.shape
    low = rim.min(axis=0)
    high = rim.max(axis=0)
    holding = [
        (rows, columns)
        for rows, columns in panels
        if 0 <= rows.start <= low[0] <= high[0] < rows.stop <= height
        and 0 <= columns.start <= low[1] <= high[1] < columns.stop <= width
    ]
    return max(holding, key=lambda panel: screen.vivid[panel].size, default=(slice(0, height), slice(0, width)))


def _clear_of(bar: Window, rim: NDArray[np.float64], panel: Window) -> Window:
    """The panel, cut off at a bar that faces the colour, whose edges would pass for an outline."""
    gaps = np.array([[side.start for side in bar] - rim.max(axis=0), rim.min(axis=0) - [side.stop for side in bar]])
    before, axis = np.unravel_index(gaps.argmax(), gaps.shape)
    if gaps.max() <= 0 or gaps[:, 1 - axis].max() > 0:
        return panel
    start = panel[axis].start
    stop = panel[axis].stop
    cut = slice(max(start, bar[axis].stop), stop) if before else slice(start, min(stop, bar[axis].start))
    return (panel[0], cut) if axis else (cut, panel[1])


def _unblend(screen: Colours, box: ColourBox, bar: Floats, opacity: float, shift: tuple[int, int] | None) -> Unblended:
    overlay = shown = screen.split(screen.pixels[box.window])
    b_mode = None
    if shift is not None and opacity < 1:
        b_mode = screen.split(screen.pixels[shifted(box.window, shift)])
        overlay = shown - (1 - opacity) * b_mode
    return Unblended(shown, overlay, b_mode, opacity * bar, match_hue(overlay, opacity * bar), opacity)
