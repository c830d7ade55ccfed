import numpy as np
import pytest
import SimpleITK as sitk
from support.phases import GRID, distance_mm, measured

from hepatomics import readers
from hepatomics.errors import InputError
from hepatomics.extraction.bias_field import bias_field
from hepatomics.spatial import Image, Region

LESION = distance_mm() < 9
MUSCLE = distance_mm((24, 12, 14)) < 8


def shading(shape):
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, size) for size in shape), indexing="ij", sparse=True)
    return np.exp(0.3 * y + 0.15 * x**2 - 0.1 * z)


def mri(lesion, seed=0):
    tissue = np.select([LESION, MUSCLE], [lesion, 200], 400)
    return tissue + np.random.default_rng(seed).normal(0, 4, GRID.shape)


def test_n4_removes_a_planted_field_from_a_real_liver_whatever_the_threads(data):
    image = readers.read_image(data / "liver/totalseg/mr.nii.gz")
    liver = readers.read_liver(data / "liver/totalseg/mr_organs.nii.gz", image, label=5).mask_in()
    nothing = Region.empty(image.grid)
    planted = shading(image.grid.shape)
    shaded = Image(image.voxels * planted, image.grid)
    threads = sitk.ProcessObject.GetGlobalDefaultNumberOfThreads()
    fields = []
    try:
        for count in (1, 3):
            sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(count)
            fields.append(bias_field(shaded, nothing))
    finally:
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)

    np.testing.assert_array_equal(*fields)
    left = np.log(fields[0] / bias_field(image, nothing) / planted)[liver]
    assert left.std() < 0.3 * np.log(planted)[liver].std()


def test_both_corrections_recover_the_tissues_and_their_enhancement(tmp_path):
    field = shading(GRID.shape)
    volumes = {
        "pre": 3 * field * mri(300),
        "ap": 7 * field * mri(600, 1),
        "mask": LESION,
        "muscle": 4 * MUSCLE.astype("u1"),
    }
    images = {name: {"image": name, "bias_correction": True, "reference": "muscle"} for name in ("pre", "ap")}
    keys = {"derived": {"gain": {"of": "ap", "minus": "pre"}}, "enhancement": {"unenhanced": "pre", "arterial": "ap"}}

    row, _ = measured(tmp_path, volumes, images=images, **keys)

    expected = {"pre_Mean": 150, "ap_Mean": 300, "gain_Mean": 150, "enhancement_ap_uptake": 150}
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=0.03)
    assert row["enhancement_ap_uptake_percent"] == pytest.approx(100, abs=1)


def test_the_liver_as_reference_leaves_out_lesion_and_vessels(tmp_path):
    liver = distance_mm() < 13
    vessels = liver & (distance_mm() > 11)
    voxels = np.where(vessels, 900, mri(700))
    volumes = {"image": voxels, "mask": LESION, "liver": liver, "vessels": vessels}
    row, _ = measured(
        tmp_path, volumes, images={"t1": {"organ": "liver", "reference": "liver", "leave_out": "vessels"}}
    )
    assert row["Mean"] == pytest.approx(100 * voxels[LESION].mean() / np.median(voxels[liver & ~LESION & ~vessels]))


@pytest.mark.parametrize(
    ("voxels", "message"),
    [(np.where(distance_mm() < 35, mri(300), -1000), "This is a CT"), (mri(300) - 200, "hardly any signal")],
    ids=["CT", "air"],
)
def test_what_cannot_be_a_reference_is_refused(tmp_path, voxels, message):
    with pytest.raises(InputError, match=message):
        measured(tmp_path, {"image": voxels, "mask": LESION, "muscle": MUSCLE}, images={"a": {"reference": "muscle"}})
