"""The Q-box, the fill, the patient's rules, and pictures without lettering."""

import numpy as np
import pytest
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont
from support.plain_screens import plain_screen
from support.screens import as_jpeg, decoded, simulate

from hepatomics.elastography.picture import layout_picture, stiffness_picture
from hepatomics.elastography.quality import PatientQuality, check_fill, frame_quality, measured_area
from hepatomics.elastography.screen.marks import CLEAN, HOLE, MARK, mend
from hepatomics.errors import InputError
from hepatomics.study.elastography import QualityLimits


@pytest.mark.parametrize("seed", range(4))
def test_q_box_mean_fill_and_saturation_equal_the_truth(seed):
    screen, _ = simulate(seed, (0.3, 1.3), holes=0.05 * seed, label="1")
    for pixels in (screen.pixels, as_jpeg(screen.pixels)):
        quality, filled = frame_quality(decoded(pixels, 40)), np.isfinite(screen.level)
        assert quality.q_box_drawn
        assert quality.q_box_kpa == pytest.approx(40 * np.nanmean(screen.level[screen.q_box]), abs=0.4)
        assert quality.fill == pytest.approx(filled.sum() / screen.box.sum(), abs=0.02)
        assert quality.saturated == pytest.approx((screen.level[filled] == 1).mean(), abs=0.04)


def test_without_a_q_box_the_most_homogeneous_patch_is_measured():
    pixels, _, _ = plain_screen(0, field="lump", q_box=False, holes="none", inset=0, colours="jet", steps=256)
    elastogram = decoded(pixels, 40)
    quality = frame_quality(elastogram)
    assert not quality.q_box_drawn
    assert measured_area(elastogram).mean() == pytest.approx(0.25, abs=0.01)
    assert quality.q_box_kpa < np.nanmean(elastogram.values()) - 1


@pytest.mark.parametrize("inset", [0, 40])
def test_fill_is_a_share_of_the_outlined_box_and_not_of_the_colour(inset):
    pixels, _, chosen = plain_screen(1, holes="lower part", outline=True, inset=inset)
    elastogram = decoded(pixels)
    assert frame_quality(elastogram).fill == pytest.approx(chosen["fill"], abs=0.02)
    with pytest.raises(InputError, match="75% is needed"):
        check_fill(elastogram, QualityLimits())
    check_fill(elastogram, QualityLimits(min_fill=0.5))


def test_the_patients_rules():
    PatientQuality.of([7, 10, 13]).check(QualityLimits())
    with pytest.raises(InputError, match=r"31\.0% of its median"):
        PatientQuality.of([7, 10, 13.2]).check(QualityLimits())
    with pytest.raises(InputError, match="2 good frames"):
        PatientQuality.of([10, 10]).check(QualityLimits())
    PatientQuality.of([1, 20]).check(QualityLimits(min_frames=1, max_iqr_to_median=None))


def test_a_mark_takes_the_mean_of_its_unmarked_4_by_4_surroundings():
    values = np.arange(64, dtype=np.float32).reshape(8, 8) ** 2
    states = np.full((8, 8), CLEAN, dtype=np.uint8)
    states[4, 3:5], states[2, 2] = MARK, HOLE
    mended = mend(values, states)
    assert mended[4, 4] == pytest.approx(values[2:6, 2:6][states[2:6, 2:6] == CLEAN].mean())
    assert np.isnan(mended[2, 2])
    np.testing.assert_array_equal(mended[states == CLEAN], values[states == CLEAN])


@pytest.mark.parametrize("ink", ["white", "black", "gray", "yellow"])
@pytest.mark.parametrize("opacity", [0.5, 1])
def test_a_name_burnt_into_the_box_does_not_show_in_the_pictures(ink, opacity):
    screen, _ = simulate(8, (0.2, 0.3), holes=0, opacity=opacity, b_mode="none", q_box=None)
    named = Picture.fromarray(screen.pixels)
    middle = np.argwhere(screen.box).mean(axis=0)[::-1].tolist()
    for place in (middle, (300, 20), (300, 530)):
        ImageDraw.Draw(named).text(place, "NAME 1961-02-03", ink, ImageFont.load_default(16), anchor="mm")
    plain, lettered = decoded(screen.pixels), decoded(np.asarray(named))
    np.testing.assert_allclose(*(stiffness_picture(one, "", "").pixels for one in (plain, lettered)), atol=0.03)
    np.testing.assert_array_equal(*(layout_picture(one, "", "").pixels for one in (plain, lettered)))
