import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from support.cohorts import ball, save, tiny_rows
from support.commands import hepatomics, read_rows, write_rows

from hepatomics import InputError, extract, extract_sheet
from hepatomics.cohort import read_cohort


@pytest.fixture
def rows(tmp_path):
    return tiny_rows(tmp_path, 4)


def features_of(row):
    return {name: float(value) for name, value in row.items() if name.startswith("original")}


def test_command_sheet_and_python_agree_to_the_last_digit(tmp_path, rows):
    image, mask = tmp_path / rows[1]["image"], tmp_path / rows[1]["mask"]
    expected = extract(image, mask)
    sheet = write_rows(tmp_path / "cohort.csv", rows)
    assert len(expected) == 107
    assert extract(sitk.ReadImage(image), sitk.ReadImage(mask)) == expected
    assert features_of(hepatomics("extract", image, mask).rows[0]) == expected
    assert features_of(hepatomics("extract", sheet, "--jobs", 1).rows[1]) == expected
    assert features_of(extract_sheet(sheet, jobs=1).iloc[1]) == expected


def test_margins_stop_at_the_organ(tmp_path, rows):
    image, mask, organ = tmp_path / rows[0]["image"], tmp_path / "ball.nrrd", tmp_path / "half.nrrd"
    half = np.ones_like(ball(6))
    half[..., 14:] = 0
    save(ball(6), mask)
    save(half, organ)

    def volume(*options):
        return float(hepatomics("extract", image, mask, *options).rows[0]["original_shape_VoxelVolume"])

    assert volume("--grow-mm", 3) == pytest.approx(volume() + volume("--shell-mm", 3))
    assert volume("--shell-mm", 3, "--organ", organ) == pytest.approx(volume("--shell-mm", 3) / 2)
    assert volume("--organ", organ) == pytest.approx(volume() / 2)
    assert (
        "either grown or a shell" in hepatomics("extract", image, mask, "--grow-mm", 1, "--shell-mm", 1, status=2).err
    )


def test_a_pyradiomics_batch_sheet_chooses_labels(tmp_path, rows):
    save(ball(8) + ball(5), tmp_path / "two.nrrd")
    batch = [{"Image": rows[0]["image"], "Mask": "two.nrrd", "Label": label} for label in (1, 2)]
    ended = hepatomics("extract", write_rows(tmp_path / "batch.csv", batch), "--jobs", 1)
    volumes = [float(row["original_shape_VoxelVolume"]) for row in ended.rows]
    assert volumes == pytest.approx([3.0 * (ball(8).sum() - ball(5).sum()), 3.0 * ball(5).sum()])
    assert "each row counts as a patient" in ended.err


def test_bad_cases_are_named_and_the_rest_go_on(tmp_path, rows):
    (tmp_path / rows[0]["image"]).unlink()
    save(ball(0), tmp_path / rows[2]["mask"])
    ended = hepatomics("extract", write_rows(tmp_path / "cohort.csv", rows), "--jobs", 1)
    assert [row["case"] for row in ended.rows] == ["P001", "P003"]
    assert "case P000" in ended.err and "P000.nrrd: There is no such file" in ended.err
    assert "case P002" in ended.err and "empty" in ended.err


def test_a_picture_among_volumes_is_left_out(tmp_path, rows):
    sitk.WriteImage(sitk.Cast(sitk.ReadImage(tmp_path / rows[0]["image"])[:, :, 6], sitk.sitkUInt8), tmp_path / "a.png")
    sitk.WriteImage(sitk.ReadImage(tmp_path / rows[0]["mask"])[:, :, 6], tmp_path / "b.png")
    rows[0] |= {"image": "a.png", "mask": "b.png"}
    ended = hepatomics("extract", write_rows(tmp_path / "cohort.csv", rows), "--jobs", 1)
    assert len(ended.rows) == 3
    assert "This is a 2D picture" in ended.err


def test_the_cache_follows_content(tmp_path, rows):
    sheet = write_rows(tmp_path / "cohort.csv", rows)

    def again(*options):
        return hepatomics("extract", sheet, "--jobs", 1, "--cache", tmp_path / "cache", *options)

    first, second = again(), again()
    assert "from the cache" not in first.err and "4 of 4 cases came from the cache" in second.err
    assert first.out == second.out
    assert "from the cache" not in again("--grow-mm", 2).err

    # The same name, size and date, but another patient's voxels.
    changed, other = (tmp_path / rows[row]["image"] for row in (0, 1))
    shutil.copystat(changed, other)
    shutil.copy2(other, changed)
    third = again()
    assert "3 of 4" in third.err
    assert features_of(third.rows[0]) == extract(other, tmp_path / rows[0]["mask"])

    for number, entry in enumerate((tmp_path / "cache").rglob("*.entry")):
        content = entry.read_bytes()
        entry.write_bytes([b"", content[:-40], content[:300] + bytes(8) + content[308:]][number % 3])
    repaired = again()
    assert "from the cache" not in repaired.err and repaired.out == third.out


def test_an_input_is_never_the_output(tmp_path, rows):
    sheet = write_rows(tmp_path / "cohort.csv", rows)
    for target in (sheet, tmp_path / rows[0]["mask"]):
        assert "would be overwritten" in hepatomics("extract", sheet, "-o", target, status=2).err
    assert len(read_rows(sheet)) == 4


def test_one_bad_case_is_an_error(tmp_path, rows):
    with pytest.raises(InputError, match=r"nowhere\.nii.*no such file"):
        extract(tmp_path / "nowhere.nii", tmp_path / rows[0]["mask"])
    assert "no mask follows" in hepatomics("extract", tmp_path / rows[0]["image"], status=2).err


def test_help_imports_no_scientific_library():
    code = "import sys, hepatomics.cli as c; c.app(['run', '--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "hepatomics.cli.study" in loaded
    assert not {"numpy", "numba", "SimpleITK", "pandas", "scipy"} & set(loaded)


def test_patients_with_numbers_do_not_pass_for_features(tmp_path, rows):
    numbered = [{**row, "patient": name} for row, name in zip(rows, ("007", "8", "8", "12"), strict=True)]
    sheet, out = write_rows(tmp_path / "cohort.csv", numbered), tmp_path / "features.csv"
    hepatomics("extract", sheet, "--jobs", 1, "-o", out)
    assert list(pd.read_csv(out).select_dtypes("number")) == list(features_of(read_rows(out)[0]))
    assert read_cohort(out).patients == ("007", "8", "8", "12")


def test_a_table_written_on_two_cores_is_the_same(tmp_path, rows, monkeypatch):
    (tmp_path / rows[1]["image"]).unlink()
    sheet = write_rows(tmp_path / "cohort.csv", rows)
    alone = hepatomics("extract", sheet, "--jobs", 1).out
    monkeypatch.setattr("hepatomics.commands.extract._WORTH_SHARING", 0)
    monkeypatch.setattr("hepatomics.commands.extract._ROWS_AT_ONCE", 3)
    assert hepatomics("extract", sheet, "--jobs", 2).out == alone
