"""What is found on a screen, what can be stated, and what is refused."""

import numpy as np
import pydicom
import pytest
from scipy import ndimage
from support.plain_screens import plain_screen
from support.screens import Agreement, as_jpeg, decoded, simulate

from hepatomics.elastography import Scale, decode
from hepatomics.errors import InputError, collecting_notes
from hepatomics.phantoms.screens_dicom import write_dicom
from hepatomics.phantoms.screens_style import PASTEL, colour_map
from hepatomics.readers import read_screens
from hepatomics.study.elastography import Elastography

BAR = np.s_[74:294, 595:609]


def refusal(pixels, **layout):
    with pytest.raises(InputError) as caught:
        decoded(pixels, **layout)
    return caught.value.cause


@pytest.mark.parametrize("b_mode", ["below", "beside", "none"])
@pytest.mark.parametrize("shape", ["sector", "rectangle"])
def test_panel_box_and_opacity_are_found(b_mode, shape):
    screen, _ = simulate(1, b_mode=b_mode, shape=shape, opacity=0.63, holes=0.2)
    elastogram = decoded(screen.pixels)
    first, last = screen.panels[0], screen.panels[-1]
    assert elastogram.b_mode_shift == (None if b_mode == "none" else (last[1] - first[1], last[0] - first[0]))
    assert elastogram.box.shape == shape
    assert elastogram.opacity == pytest.approx(0.63, abs=0.01)
    box = np.zeros_like(screen.box)
    box[elastogram.box.window] = elastogram.box.mask
    assert (box ^ screen.box).sum() < 0.04 * screen.box.sum()


def test_a_stated_layout_gives_what_a_found_one_does():
    screen, _ = simulate(2, shape="rectangle", outline=None)
    rows, columns = np.nonzero(screen.box)
    stated = decoded(
        screen.pixels,
        colour_bar=(595, 74, 609, 294),
        box=(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1),
        box_shape="rectangle",
        b_mode=(0, screen.panels[1][1] - screen.panels[0][1]),
        opacity=0.5,
    )
    np.testing.assert_allclose(stated.level, decoded(screen.pixels).level, atol=0.003)


@pytest.mark.parametrize(
    "layout",
    [
        {"b_mode": "beside"},
        {"b_mode": (0, 900)},
        {"box": (0, 0, 900, 9)},
        {"stiff_end": "left"},
        {"colour_bar": (1, 1, 4, 9)},
    ],
)
def test_a_stated_layout_that_does_not_fit_is_refused(layout):
    assert refusal(simulate(2)[0].pixels, **layout) == "wrong layout"


def test_a_stated_bar_that_is_not_there_is_refused():
    with pytest.raises(InputError):
        decoded(simulate(2)[0].pixels, colour_bar=(20, 100, 34, 300))


def test_the_top_of_the_bar_is_stiff_unless_stated():
    screen, _ = simulate(3)
    pixels = screen.pixels.copy()
    pixels[BAR] = pixels[BAR][::-1]
    with collecting_notes() as notes:
        assert Agreement.of(decoded(pixels).on_screen().voxels[0], 1 - screen.level).holds(0.01)
    assert [note.cause for note in notes] == ["blue is stiff"]
    assert Agreement.of(decoded(pixels, stiff_end="bottom").on_screen().voxels[0], screen.level).holds(0.01)


def test_two_colour_boxes_need_a_choice():
    screen, _ = simulate(4, b_mode="beside", size=(1000, 500))
    (left, top, right, bottom), (other, *_) = screen.panels
    pixels = screen.pixels.copy()
    pixels[top:bottom, other : other + right - left] = pixels[top:bottom, left:right, ::-1]
    assert refusal(pixels) == "two colour boxes"
    chosen = decoded(pixels, box=(left, top, right, bottom))
    assert Agreement.of(chosen.on_screen().voxels[0], screen.level).holds(0.01)


def test_a_shaded_banner_is_no_colour_box():
    screen, _ = simulate(4)
    pixels = screen.pixels.copy()
    pixels[:36] = np.linspace((20, 40, 160), (10, 120, 60), pixels.shape[1])
    assert Agreement.of(decoded(pixels).on_screen().voxels[0], screen.level).holds(0.01)


def test_a_screen_cropped_to_its_box_and_bar():
    screen, _ = simulate(4, shape="rectangle", size=(640, 900))
    (box,) = ndimage.find_objects(screen.box.view(np.uint8))
    beside = np.zeros((len(screen.box[box]), 40, 3), dtype=np.uint8)
    beside[:, 14:30] = colour_map(PASTEL)[np.linspace(255, 0, len(beside)).round().astype(int), None].round()
    level = decoded(np.hstack([screen.pixels[box], beside])).on_screen().voxels[0]
    assert Agreement.of(level[:, :-40], screen.level[box]).holds(0.01)


def test_every_real_doppler_and_b_mode_file_is_refused(data):
    files = sorted((data / "dicom" / "ultrasound").glob("*.dcm"))
    assert len(files) == 8
    for file in files:
        with pytest.raises(InputError, match="not an elastography screen"):
            decode(read_screens(file), Scale.up_to(40))


@pytest.mark.parametrize("middle", [[(0, 0, 0)], []])
def test_a_box_full_of_doppler_colour_is_refused(middle):
    knots = np.array([(0, 255, 255), (0, 0, 160), *middle, (160, 0, 0), (255, 255, 0)])
    at = np.linspace(0, 1, 5) if middle else [0, 0.499, 0.501, 1]
    table = np.stack([np.interp(np.linspace(0, 1, 256), at, channel) for channel in knots.T], axis=1)
    pixels = simulate(5, colours=table, opacity=1)[0].pixels
    assert refusal(pixels) == refusal(as_jpeg(pixels)) == "not elastography"


def test_a_screen_without_its_bar_or_without_colour_is_refused():
    screen, _ = simulate(6, banner=(35, 60, 110))
    pixels = screen.pixels.copy()
    pixels[BAR] = 0
    assert refusal(pixels) == "not elastography"
    assert refusal(simulate(6, holes=1, banner=(35, 60, 110))[0].pixels) == "no colour box"


@pytest.mark.parametrize("seed", range(30))
def test_scraps_of_screens_decode_or_are_refused_but_never_crash(seed):
    random = np.random.default_rng(seed)
    pixels = simulate(seed % 3)[0].pixels.copy()
    rows, columns = (slice(*np.sort(random.choice(size, 2, replace=False))) for size in pixels.shape[:2])
    if seed % 3 == 0:
        pixels = pixels[rows, columns.start :]
    else:
        pixels[rows, : columns.stop] = random.integers(0, 256, pixels[rows, : columns.stop].shape if seed % 2 else 3)
    try:
        level = decoded(pixels).level
    except InputError:
        return
    assert 0 <= np.nanmin(level) <= np.nanmax(level) <= 1


@pytest.mark.parametrize("photometric", ["RGB", "YBR_FULL", "PALETTE COLOR"])
def test_dicom_gives_stiffness_and_pixel_size(tmp_path, photometric):
    screen, _ = simulate(7, (0.1, 0.4), opacity=1 if photometric == "PALETTE COLOR" else 0.5)
    write_dicom([screen], path := tmp_path / "frame.dcm")
    file = pydicom.dcmread(path)
    if photometric == "YBR_FULL":
        file.set_pixel_data(pydicom.pixels.convert_color_space(screen.pixels, "RGB", "YBR_FULL"), photometric, 8)
    if photometric == "PALETTE COLOR":
        palette = np.concatenate([colour_map(PASTEL)[::2], np.tile(np.linspace(0, 255, 128)[:, None], 3)]).round()
        colours, index = np.unique(screen.pixels.reshape(-1, 3), axis=0, return_inverse=True)
        nearest = np.abs(colours[:, None] - palette).sum(axis=2).argmin(axis=1).astype(np.uint8)
        file.set_pixel_data(nearest[index].reshape(screen.level.shape), photometric, 8)
        for name, channel in zip(("Red", "Green", "Blue"), palette.T, strict=True):
            file.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
            file.add_new(f"{name}PaletteColorLookupTableData", "OW", (channel.astype("<u2") * 257).tobytes())
    file.save_as(path)
    image = decode(read_screens(path), Scale.up_to(1)).on_screen()
    assert Agreement.of(image.voxels[0], screen.level).holds(0.01)
    assert image.grid.spacing_mm[1:] == pytest.approx((screen.pixel_mm,) * 2)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "State the scale"),
        ({"max_speed": 4}, "two ends"),
        ({"max_kpa": 40, "min_speed": 0, "max_speed": 4}, "or in m/s"),
    ],
)
def test_the_scale_is_always_stated(settings, words):
    with pytest.raises(InputError, match=words):
        Elastography.parse(settings)


@pytest.mark.parametrize("ends", [(0, 0), (0, -40), (0, float("nan")), (4, 1), (0, float("inf"))])
def test_an_impossible_scale_is_refused(ends):
    with pytest.raises(InputError, match="cannot run from"):
        Scale(*ends)


def test_a_vessel_that_cuts_a_wide_box_in_two_leaves_one_box():
    pixels, truth, _ = plain_screen(
        0, panel=(200, 700), holes="vessel", outline=True, inset=0, q_box=False, bar=(128, 10)
    )
    assert Agreement.of(decoded(pixels).on_screen().voxels[0], truth).holds(0.01)
