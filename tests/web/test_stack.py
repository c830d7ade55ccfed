"""The viewer's slices: turned the way radiologists read them, with outlines on the voxels that they belong to."""

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image as Picture
from support.app import submit, write_study
from support.cohorts import ball, save
from support.commands import write_rows
from support.screens import simulate

from hepatomics.readers import read_image
from hepatomics.web.workspace.folders import Folders
from hepatomics.web.workspace.stack import SliceStack
from hepatomics.web.workspace.viewing import Shelf, View

SHAPE = (5, 6, 7)


def slices_of(app, scan, plane=0):
    """Values and outline bits, shaped like the scan with `plane`'s axis first."""
    shape = [size for axis, size in enumerate(scan["shape"]) if axis != plane]
    count = shape[0] * shape[1]
    replies = [app.get(f"/slices/{scan['key']}/{plane}/{at}").content for at in range(scan["shape"][plane])]
    values = np.array([np.frombuffer(one, "<f4", count).reshape(shape) for one in replies])
    return values, np.array([np.frombuffer(one[-count:], np.uint8).reshape(shape) for one in replies])


@pytest.fixture
def view(app, tmp_path):
    def view(study="title: A", scan=0, **cells):
        write_rows(tmp_path / "cohort.csv", [{"patient": "A", "image": "image.nrrd", "mask": "mask.nrrd", **cells}])
        write_study(tmp_path, study)
        return app.get(f"/studies/~/case/view?name=A&scan={scan}").json()

    return view


@pytest.mark.parametrize("orientation", ["LPS", "RAS", "LAI", "PIL", "SRA", "AIR"])
def test_however_a_scan_is_stored_it_is_shown_the_same_way(app, view, tmp_path, orientation):
    voxels = np.random.default_rng(0).integers(0, 1000, SHAPE).astype(np.int16)
    for name, array in (("image", voxels), ("mask", (voxels > 500).astype(np.uint8))):
        image = sitk.GetImageFromArray(array)
        image.SetSpacing((1, 2, 3))
        sitk.WriteImage(sitk.DICOMOrient(image, orientation), tmp_path / f"{name}.nrrd")
    scan = view()
    assert scan["spacing"] == pytest.approx([3, 2, 1])
    # From head to feet, from front to back, and from the patient's right to left.
    expected = voxels[::-1]
    for plane in range(3):
        values, bits = slices_of(app, scan, plane)
        np.testing.assert_array_equal(values, np.moveaxis(expected, plane, 0))
        np.testing.assert_array_equal(bits, values > 500)


def test_lesion_margin_and_liver_are_outlined(app, view, tmp_path):
    save(ball(9).astype(np.int16), tmp_path / "image.nrrd")
    save(ball(5), tmp_path / "mask.nrrd")
    save(liver := ball(12) * (np.arange(28) < 18).astype(np.uint8), tmp_path / "liver.nrrd")
    scan = view("images: {ct: {organ: liver}}\nregions: {rim: {shell_mm: 4}}", liver="liver.nrrd")
    assert [one["name"] for one in scan["outlines"]] == ["lesion", "margin (rim)", "liver"]
    bits = slices_of(app, scan)[1][::-1]
    lesion, rim, organ = (bits >> bit & 1 for bit in range(3))
    np.testing.assert_array_equal([lesion, organ], [ball(5), liver])
    assert rim.any() and not (rim > liver * (1 - lesion)).any()
    assert lesion[::-1][tuple(scan["focus"])]


def test_what_is_sound_is_shown_beside_what_is_not(view, tmp_path):
    save(ball(9).astype(np.int16), tmp_path / "image.nrrd")
    study = "images: {arterial: {image: absent}, portal: {}}"
    first, second = (view(study, scan, absent="absent.nrrd") for scan in range(2))
    assert first["titles"] == ["arterial", "portal"] and "no such file" in first["problem"]
    assert second["shape"] == [12, 24, 28] and "mask.nrrd" in second["problems"][0]


def test_a_mask_with_several_labels_is_shown_whole_until_the_form_names_one(app, view, tmp_path):
    save(ball(9).astype(np.int16), tmp_path / "image.nrrd")
    save(ball(9) + ball(5), tmp_path / "mask.nrrd")
    scan = view(outcome=1)
    assert "in the field ‘Lesion's label’" in scan["problems"][0]
    np.testing.assert_array_equal(slices_of(app, scan)[1], ball(9))
    submit(app, "/studies/~/columns", {"images.image.label": "2"})
    np.testing.assert_array_equal(slices_of(app, app.get("/studies/~/case/view?name=A").json())[1], ball(5))


def test_a_scan_that_was_saved_anew_is_read_anew(app, view, tmp_path):
    for value in (1, 2):
        save(ball(9).astype(np.int16) * value, tmp_path / "image.nrrd")
        assert slices_of(app, view())[0].max() == value


def test_an_elastogram_is_shown_in_kpa_and_new_frames_are_found(app, view, tmp_path):
    (tmp_path / "frames").mkdir()
    screen = Picture.fromarray(simulate(0, levels=(0.3, 0.3))[0].pixels)
    screen.save(tmp_path / "frames/1.png")
    scan = view("images: {swe: {elastography: {max_kpa: 40}}}\nregions: {patch: {patch_px: 32}}", image="frames")
    assert (scan["unit"], scan["planes"], scan["outlines"][0]["name"]) == ("kPa", [], "patch")
    assert np.nanmedian(slices_of(app, scan)[0]) == pytest.approx(0.3 * 40, abs=0.5)
    screen.save(tmp_path / "frames/2.png")
    assert "A frame 2" in app.get("/studies/~/cases").text


def test_a_map_starts_at_its_first_mark_and_its_heat_lies_on_its_voxels(tmp_path):
    voxels = np.arange(210, dtype=np.int16).reshape(SHAPE)
    save(voxels, tmp_path / "image.nrrd")
    heat = (voxels / 256).astype(np.float32)
    stack = SliceStack(read_image(tmp_path / "image.nrrd"), heat=heat, marks=[(1, 2, 4), (4, 5, 0)], window=(3, 9))
    found = stack.describe()
    assert (found["focus"], found["marks"]) == ([3, 2, 4], [[3, 2, 4], [0, 5, 0]])
    assert (found["heat"], found["window"], len(found["colours"])) == (True, (3, 9), 256)
    np.testing.assert_array_equal(np.frombuffer(stack.slice(0, 3), "<f4", 84).reshape(2, 6, 7), [voxels[1], heat[1]])


def test_a_changed_margin_or_mask_is_outlined_anew(app, view, tmp_path):
    save(ball(9).astype(np.int16), tmp_path / "image.nrrd")
    save(ball(5), tmp_path / "mask.nrrd")
    studies = [f"images: {{ct: {{}}}}\nregions: {{rim: {{shell_mm: {mm}}}}}" for mm in (2, 4)]
    narrow, wide = (np.count_nonzero(slices_of(app, view(study))[1]) for study in studies)
    assert narrow < wide
    save(ball(7), tmp_path / "mask.nrrd")
    np.testing.assert_array_equal(slices_of(app, view(studies[1]))[1] & 1, ball(7))


def test_each_mask_that_is_kept_out_is_outlined_under_its_columns_name(app, view, tmp_path):
    masks = {"vein": np.roll(ball(3), 9, 2), "cyst": np.roll(ball(2), -9, 2)}
    for name, mask in {"image": ball(9).astype(np.int16), "mask": ball(5), **masks}.items():
        save(mask, tmp_path / f"{name}.nrrd")
    study = "images: {ct: {leave_out: [vein, cyst]}}\nregions: {rim: {shell_mm: 2}}"
    scan = view(study, vein="vein.nrrd", cyst="cyst.nrrd")
    names = [outline["name"] for outline in scan["outlines"]]
    bits = slices_of(app, scan)[1][::-1]
    for name, mask in masks.items():
        np.testing.assert_array_equal(bits >> names.index(f"kept out ({name})") & 1, mask)


def test_the_scans_that_were_looked_at_last_are_kept(tmp_path):
    shelf = Shelf(Folders.open(tmp_path))
    read = []
    for title in "abcadab":
        shelf.put(View(title, [], "", lambda title=title: read.append(title) or title))
    assert read == list("abcdb")


def test_every_outline_is_drawn_and_keeps_its_colour_when_others_are_missing(app, view, tmp_path):
    save(ball(9).astype(np.int16), tmp_path / "image.nrrd")
    save(ball(4), tmp_path / "mask.nrrd")
    save(ball(12), tmp_path / "liver.nrrd")
    masks = {f"v{number}": np.roll(ball(3), number - 5, 2) for number in range(10)}
    for name, mask in masks.items():
        save(mask, tmp_path / f"{name}.nrrd")
    study = f"images: {{ct: {{organ: liver, leave_out: {list(masks)}}}}}\nregions: {{rim: {{shell_mm: 4}}}}"
    full = {"image": "image.nrrd", "mask": "mask.nrrd", "liver": "liver.nrrd"} | {
        name: f"{name}.nrrd" for name in masks
    }
    write_rows(tmp_path / "cohort.csv", [{"patient": "A", **full}, {"patient": "B", **full, "v0": "", "v6": ""}])
    write_study(tmp_path, study)
    first, second = (app.get(f"/studies/~/case/view?name={name}").json() for name in "AB")
    colours = [{one["name"]: one["colour"] for one in scan["outlines"]} for scan in (first, second)]
    assert len(set(colours[0].values())) == 13
    assert colours[1] == {name: colour for name, colour in colours[0].items() if name[-3:-1] not in ("v0", "v6")}
    content = app.get(f"/slices/{first['key']}/0/5").content
    last = np.frombuffer(content, np.uint8, offset=5 * 24 * 28).reshape(24, 28)
    np.testing.assert_array_equal(last >> 4 & 1, masks["v9"][6])


@pytest.mark.parametrize("orientation", ["LPS", "PIL", "SRA"])
def test_the_placement_leads_from_a_shown_voxel_to_its_point_in_the_patient(app, view, tmp_path, orientation):
    voxels = np.zeros(SHAPE, np.int16)
    voxels[1, 2, 4] = 9
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing((1, 2, 3))
    image.SetOrigin((10, 20, 30))
    sitk.WriteImage(sitk.DICOMOrient(image, orientation), tmp_path / "image.nrrd")
    scan = view()
    (voxel,) = np.argwhere(slices_of(app, scan)[0])
    assert scan["placement"]["origin"] + voxel @ scan["placement"]["steps"] == pytest.approx([14, 24, 33])
