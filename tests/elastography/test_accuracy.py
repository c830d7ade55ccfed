"""Decoded stiffness against the planted truth, and against what is known of three real screens."""

import numpy as np
import pytest
from PIL import Image as Picture
from support.plain_screens import plain_screen
from support.screens import RANGES, Agreement, as_jpeg, as_screens, decoded, simulate

from hepatomics.elastography import Scale, decode
from hepatomics.readers import read_screens


def agreement(pixels, truth):
    return Agreement.of(decoded(pixels).on_screen().voxels[0], truth)


@pytest.mark.parametrize("levels", RANGES)
@pytest.mark.parametrize("seed", range(6))
def test_varied_screens_decode_to_their_truth(levels, seed):
    screen, _ = simulate([seed, list(RANGES).index(levels)], RANGES[levels], varied=True)
    assert agreement(screen.pixels, screen.level).holds(0.01)
    assert agreement(as_jpeg(screen.pixels), screen.level).holds(0.03)


@pytest.mark.parametrize("seed", range(16))
def test_screens_drawn_by_other_code_with_other_colour_maps(seed):
    pixels, truth, _ = plain_screen(seed)
    assert agreement(pixels, truth).holds(0.01)
    assert agreement(as_jpeg(pixels), truth).holds(0.03)


@pytest.mark.parametrize("seed", range(4))
def test_a_narrow_bar_survives_jpeg(seed):
    pixels, truth, _ = plain_screen(seed, bar=(220, 6), ticks=0, colours="jet")
    assert agreement(as_jpeg(pixels), truth).holds(0.03)


@pytest.mark.parametrize("seed", range(4))
def test_a_screen_reduced_to_a_palette(seed):
    pixels, truth, _ = plain_screen(seed, colours="jet")
    reduced = Picture.fromarray(pixels).quantize(256, Picture.Quantize.MAXCOVERAGE, dither=Picture.Dither.NONE)
    assert agreement(np.asarray(reduced.convert("RGB")), truth).holds(0.02)


@pytest.mark.parametrize("seed", range(4))
def test_bright_speckle_is_neither_ink_nor_an_outline(seed):
    pixels, truth, _ = plain_screen(seed, gain=80, speckle="uniform", holes="round", outline=False, twin=None)
    assert agreement(pixels, truth).invented < 0.005
    assert agreement(as_jpeg(pixels), truth).holds(0.03)


@pytest.mark.parametrize("opacity", [0.5, 1])
def test_a_scanners_uneven_colour_map_keeps_its_last_colour(data, opacity):
    table = np.loadtxt(data / "swe" / "supersonic_colormap.csv", delimiter=",", skiprows=1)
    pixels, truth, _ = plain_screen(0, colours=table, field="waves", stiffer=0.6, opacity=opacity, bar=(220, 16))
    level = decoded(pixels).on_screen().voxels[0]
    assert Agreement.of(level, truth).holds(0.005)
    assert np.nanmedian(level[truth == 1]) > 0.995


def test_a_bar_that_fades_into_black_is_read_to_its_end():
    pixels, truth, _ = plain_screen(0, colours="inferno", steps=256, field="lump", stiffer=0.2, ticks=0, opacity=0.5)
    assert agreement(pixels, truth).holds(0.01)


@pytest.mark.parametrize("b_mode", ["below", "none"])
@pytest.mark.parametrize("opacity", [0.35, 0.5, 0.8])
def test_a_healthy_liver_is_all_one_hue_and_brightness_decides(b_mode, opacity):
    screen, _ = simulate(3, (0.02, 0.11), b_mode=b_mode, opacity=opacity)
    elastogram = decoded(screen.pixels)
    level = elastogram.on_screen().voxels[0]
    known = np.isfinite(level + screen.level)
    assert elastogram.opacity == pytest.approx(opacity, abs=0.025)
    assert np.corrcoef(level[known], screen.level[known])[0, 1] > 0.99
    assert Agreement.of(level, screen.level).holds(0.01)


def test_an_enlarged_screenshot_gives_the_same_stiffness():
    screen, _ = simulate(4, (0.1, 0.5))
    large = Picture.fromarray(screen.pixels).resize((1024, 896), Picture.Resampling.BICUBIC)
    assert np.nanmean(decoded(np.asarray(large)).level) == pytest.approx(np.nanmean(screen.level), abs=0.006)


def test_a_speed_scale_converts_as_three_times_the_square():
    screen, _ = simulate(5, (0.2, 0.8))
    kpa = decode(as_screens(screen.pixels), Scale(0.5, 4.5, speed=True)).on_screen().voxels[0]
    assert np.nanmean(np.abs(kpa / (3 * (0.5 + 4 * screen.level) ** 2) - 1)) < 0.01


@pytest.mark.parametrize("b_mode", ["below", "none"])
def test_the_other_conversions_see_the_unblended_colour(b_mode):
    screen, style = simulate(6, b_mode=b_mode, tint=(0.93, 0.93, 1))
    elastogram = decoded(screen.pixels)
    truth = screen.level[elastogram.box.window]
    known = np.isfinite(truth + elastogram.level)
    rgb = style.colours[np.rint(truth[known] * 255).astype(int)] / 255
    expected = dict(zip(("red", "green", "blue"), rgb.T, strict=True))
    expected |= {"grey": rgb @ (0.299, 0.587, 0.114), "distance": truth[known]}
    for conversion, values in expected.items():
        assert np.abs(elastogram.values(conversion)[known] - values).mean() < 0.012, conversion


def test_resizing_averages_stiffness_and_keeps_holes_unknown():
    screen, _ = simulate(7, (0.3, 0.9), holes=0.2, shape="rectangle")
    square = decoded(screen.pixels, 40).square(128)
    assert square.voxels.shape == (1, 128, 128)
    assert np.isnan(square.voxels).mean() == pytest.approx(0.2, abs=0.02)
    assert np.nanmin(square.voxels) > 0.29 * 40
    assert np.nanmean(square.voxels) == pytest.approx(40 * np.nanmean(screen.level), rel=0.01)


def corners(window):
    return window[1].start, window[0].start, window[1].stop, window[0].stop


@pytest.mark.parametrize(
    ("name", "bar", "box", "shift", "opacity"),
    [
        ("aixplorer_muscle_150kPa", (933, 94, 948, 243), (311, 147, 615, 259), (304, 0), 0.5),
        ("mach30_muscle_300kPa", (1384, 140, 1404, 360), (634, 268, 752, 382), (450, 0), 1),
        ("siemens_neck_10ms", (0, 171, 19, 480), (323, 144, 928, 878), None, 0.5),
    ],
)
def test_the_layout_of_real_screens(data, name, bar, box, shift, opacity):
    elastogram = decode(read_screens(data / "swe" / f"{name}.png"), Scale.up_to(1))
    assert corners(elastogram.bar.window) == pytest.approx(bar, abs=1)
    assert corners(elastogram.box.window) == pytest.approx(box, abs=3)
    assert elastogram.b_mode_shift == shift
    assert elastogram.opacity == pytest.approx(opacity, abs=0.03)
    assert elastogram.q_box is None


def test_the_stiffness_of_real_screens_is_near_their_rough_decodings(data):
    def kpa(name, scale):
        return decode(read_screens(data / "swe" / f"{name}.png"), scale).on_screen().voxels[0]

    aixplorer = kpa("aixplorer_muscle_150kPa", Scale.up_to(150))[153:248, 316:610]
    assert (np.nanmean(aixplorer), np.nanstd(aixplorer)) == pytest.approx((62.2, 16.4), abs=0.01 * 150)
    assert np.median(kpa("mach30_muscle_300kPa", Scale.up_to(300))[284:366, 652:734]) == pytest.approx(28, abs=3)
    siemens = kpa("siemens_neck_10ms", Scale(0.5, 10, speed=True))
    assert np.isnan(siemens[855:870, 880:920]).all()
    assert siemens[760:800, 600:680].min() > 0.96 * 300
