"""`hepatomics swe`."""

import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image as Picture
from support.screens import Agreement, simulate
from typer.testing import CliRunner

from hepatomics.cli import app
from hepatomics.commands.swe import decode_file
from hepatomics.elastography import Scale
from hepatomics.errors import InputError, collecting_notes
from hepatomics.phantoms.screens_dicom import write_dicom
from hepatomics.study.elastography import ScreenLayout


def swe(*arguments):
    result = CliRunner().invoke(app, ["swe", *map(str, arguments)], catch_exceptions=False)
    return list(csv.DictReader(io.StringIO(result.stdout)))


def voxels(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(str(path)))


@pytest.fixture
def png(tmp_path):
    Picture.fromarray(simulate(1, (0.1, 0.5))[0].pixels).save(path := tmp_path / "screen.png")
    return path


def test_a_picture_becomes_kpa_on_its_own_grid(png, tmp_path):
    screen, _ = simulate(1, (0.1, 0.5))
    (row,) = swe(png, "--max-kpa", 40, "-o", tmp_path / "kpa.nrrd", "--check", tmp_path / "check.html")
    assert Agreement.of(voxels(tmp_path / "kpa.nrrd") / 40, screen.level).holds(0.01)
    assert float(row["q_box_kpa"]) == pytest.approx(40 * np.nanmean(screen.level[screen.q_box]), abs=0.2)
    assert (row["q_box"], row["box"], row["b_mode_panel"]) == ("drawn", "sector", "yes")
    assert (tmp_path / "check.html").read_text(encoding="utf-8").count("<img") == 2


def test_a_speed_scale_and_a_stated_layout(png, tmp_path):
    (tmp_path / "layout.yaml").write_text("b_mode: none\n", encoding="utf-8")
    options = ["--layout", tmp_path / "layout.yaml", "--opacity", "50%"]
    (row,) = swe(png, "--speed", "0,5:4", "-o", tmp_path / "kpa.nrrd", *options)
    level = (np.sqrt(voxels(tmp_path / "kpa.nrrd") / 3) - 0.5) / 3.5
    assert Agreement.of(level, simulate(1, (0.1, 0.5))[0].level).holds(0.01)
    assert (row["b_mode_panel"], row["opacity"]) == ("no", "0.5")


def test_a_clip_gives_a_slice_a_frame_and_lists_what_failed(tmp_path):
    screens = [simulate(seed)[0] for seed in range(3)]
    screens[1] = replace(screens[1], pixels=screens[1].pixels[..., [1, 1, 1]])
    write_dicom(screens, clip := tmp_path / "clip.dcm")
    rows = swe(clip, "--max-kpa", 1, "-o", tmp_path / "all.nrrd")
    assert [bool(row["problem"]) for row in rows] == [False, True, False]
    stack = voxels(tmp_path / "all.nrrd")
    assert np.isnan(stack[1]).all()
    assert Agreement.of(stack[2], screens[2].level).holds(0.01)
    assert swe(clip, "--max-kpa", 1, "--frame", 3, "-o", tmp_path / "one.nrrd") == rows[2:]
    np.testing.assert_array_equal(voxels(tmp_path / "one.nrrd"), stack[2])
    assert sitk.ReadImage(str(tmp_path / "one.nrrd")).GetSpacing() == pytest.approx((screens[0].pixel_mm,) * 2)


def test_a_clip_is_judged_as_one_examination(tmp_path):
    middles, holes = (0.2, 0.3, 0.4, 0.3), (0, 0, 0, 0.5)
    screens = [simulate(1, (middle, middle), holes=share)[0] for middle, share in zip(middles, holes, strict=True)]
    write_dicom(screens, clip := tmp_path / "clip.dcm")
    with collecting_notes() as notes:
        *good, poor = decode_file(clip, tmp_path / "kpa.nrrd", Scale.up_to(40), ScreenLayout())
    assert [row[-1] for row in good] == [""] * 3 and "75% is needed" in poor[-1]
    assert np.isfinite(voxels(tmp_path / "kpa.nrrd")[3]).any()
    median, ratio = re.search(r"3 of 4 frames good.* (\S+) kPa.* (\d+)%. The frames disagree", notes[-1].text).groups()
    assert (float(median), float(ratio)) == (pytest.approx(12, abs=0.2), pytest.approx(33, abs=1))


@pytest.mark.parametrize(
    ("options", "out", "words"),
    [
        ([], "kpa.nrrd", "one scale"),
        (["--max-kpa", 40, "--speed", "0:4"], "kpa.nrrd", "one scale"),
        (["--speed", "10"], "kpa.nrrd", "not a range"),
        (["--max-kpa", 0], "kpa.nrrd", "cannot run from"),
        (["--max-kpa", 40, "--frame", 2], "kpa.nrrd", "no frame 2"),
        (["--max-kpa", 40, "--opacity", 50], "kpa.nrrd", "opacity"),
        (["--max-kpa", 40], "kpa.nii.gz", "end in .nrrd"),
    ],
)
def test_bad_options_are_explained_and_nothing_is_written(png, tmp_path, options, out, words):
    with pytest.raises(InputError, match=words):
        swe(png, *options, "-o", tmp_path / out)
    assert list(tmp_path.iterdir()) == [png]
