"""What hospitals produce, taken through the commands. The readers' own tests have each kind of file."""

import json

import numpy as np
import openpyxl
import pytest
import SimpleITK as sitk
from support.cohorts import ball, save, tiny_rows
from support.commands import hepatomics, read_rows, write_rows

import hepatomics as package
from hepatomics import InputError, extract
from hepatomics.assembly.kind import kind_of
from hepatomics.cohort import read_cohort
from hepatomics.extraction.measure import measure_case
from hepatomics.phantoms.followup import simulate_pair
from hepatomics.spatial import Grid
from hepatomics.spatial.itk import to_itk
from hepatomics.study.loading import load_study


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    """A run on 40 patients with eight events, a column that separates them, and a clinical sheet from Excel."""
    folder = tmp_path_factory.mktemp("messy") / "Größe 肝"
    rows = tiny_rows(folder, 40)
    book = openpyxl.Workbook()
    book.active.append(["Laboratory values"])
    book.active.append(["Patient", "AFP", "sign"])
    for number, row in enumerate(rows):
        row["outcome"] = "Yes" if number % 5 == 4 else "NO"
        row["image"] = f' "{row["image"]}" '.replace("/", "\\")
        book.active.append([row["patient"], {3: ">1210", 7: "n/a"}.get(number, 10.5 + number % 9), row["outcome"]])
    book.save(folder / "clinical.xlsx")

    flat = ball(7)
    flat[:6] = flat[7:] = 0
    save(flat, folder / "masks/P000.nrrd")
    save(np.full(flat.shape, 50, np.int16), folder / "scans/P001.nrrd")
    holed = sitk.GetArrayFromImage(sitk.ReadImage(str(folder / "scans/P002.nrrd"))).astype(np.float32)
    holed[6, 12, 14], holed[5, 12, 14] = np.nan, np.inf
    save(holed, folder / "scans/P002.nrrd")
    for name in ("P003", "P005", "P006", "P007", "P008"):
        save(ball(0), folder / f"masks/{name}.nrrd")

    lines = [";".join(map(str, row)) for row in (rows[0], *(row.values() for row in rows))]
    (folder / "cohort.csv").write_text("\r\n".join(["Our cohort", "", *lines, ";;;;"]), encoding="utf-16")
    (folder / "study.yaml").write_text(
        "cohort: {clinical_sheet: clinical.xlsx}\nclinical: [afp, sign]\n", encoding="utf-8"
    )
    ended = hepatomics("run", folder / "study.yaml", "-o", folder / "out", "--jobs", 1)
    return folder / "out", ended, json.loads((folder / "out/results.json").read_bytes())


def test_a_flat_region_and_unknown_voxels_are_noted_in_the_report(messy):
    out, _, results = messy
    notes = [text for group in results["notes"] for text in group["examples"]]
    for case, words in (("P000", "single slice"), ("P002", "Voxels in or near the region are NaN")):
        assert [text for text in notes if case in text and words in text]
        assert words in (out / "report.html").read_text(encoding="utf-8")
    assert all(all(row.values()) for row in read_rows(out / "features.csv"))


def test_many_exclusions_are_announced(messy):
    assert "Warning: many cases are excluded" in messy[1].err
    assert len(read_rows(messy[0] / "excluded.csv")) == 5


def test_separation_and_few_events_give_a_report_that_says_so(messy):
    assert {"separation", "few_events"} <= {worry["code"] for worry in messy[2]["worries"]}


def test_a_lasso_that_keeps_nothing_gives_a_report_that_says_so(tmp_path):
    rows = [{"patient": n, "outcome": n % 2, "f1": n // 2 % 5, "f2": n // 2 % 3} for n in range(40)]
    sheet, models = write_rows(tmp_path / "table.csv", rows), {"radiomics": {"features": "*", "classifier": "lasso"}}
    results = package.run(sheet, tmp_path / "out", jobs=1, cohort={"columns": "f*"}, models=models)
    assert package.load_model(tmp_path / "out/models/radiomics.zip").features == ()
    assert results.findings[0].verdict != "yes"
    assert "nothing_selected" in [worry.code for worry in results.worries]


@pytest.mark.parametrize("seed", range(8))
def test_features_do_not_depend_on_how_the_mask_is_stored(tmp_path, seed):
    random, (row,) = np.random.default_rng(seed), tiny_rows(tmp_path, 1, seed)
    image, mask = (sitk.ReadImage(tmp_path / row[name]) for name in ("image", "mask"))
    mask[14:, 13:, 6:] = 0
    stored = sitk.Crop(mask, random.integers(0, 3, 3).tolist(), random.integers(0, 3, 3).tolist())
    stored = sitk.PermuteAxes(sitk.Flip(stored, (random.random(3) < 0.5).tolist()), random.permutation(3).tolist())
    stored.SetOrigin(stored.GetOrigin() + random.uniform(-1e-4, 1e-4, 3))
    sitk.WriteImage(stored, file := tmp_path / f"stored.{random.choice(['nii.gz', 'nrrd', 'mha'])}")
    params = {"imageType": {"Original": {}, "Wavelet": {}}}
    assert extract(image, file, params) == extract(image, mask, params)


def test_a_study_can_declare_that_masks_share_the_grid(tmp_path):
    rows = tiny_rows(tmp_path, 2)
    sitk.WriteImage(sitk.GetImageFromArray(ball(7)), tmp_path / rows[0]["mask"])
    sheet = write_rows(tmp_path / "cohort.csv", rows)
    (refused,) = package.check(sheet, jobs=1).case_problems
    assert "shares_grid" in refused.reason
    assert not package.check(sheet, jobs=1, images={"ct": {"shares_grid": True}}).case_problems


def test_a_pictures_pixel_size_comes_from_its_column(tmp_path):
    random = np.random.default_rng(0)
    sitk.WriteImage(sitk.GetImageFromArray(random.integers(0, 256, (24, 28), np.uint8)), tmp_path / "a.png")
    sitk.WriteImage(sitk.GetImageFromArray(ball(7)[6] * 255), tmp_path / "b.png")
    with pytest.raises(InputError, match="needs the pixel size"):
        extract(tmp_path / "a.png", tmp_path / "b.png", shell_mm=1)
    sheet = write_rows(tmp_path / "cohort.csv", [{"image": "a.png", "mask": "b.png", "pixel_size_mm": 0.5}])
    found = package.extract_sheet(sheet, {"featureClass": {"shape2D": ["PixelSurface"]}}, jobs=1)
    assert found["original_shape2D_PixelSurface"][0] == ball(7)[6].sum() * 0.25


def test_inclusion_criteria_are_no_fault(tmp_path):
    rows = tiny_rows(tmp_path, 30)
    checked = package.check(
        write_rows(tmp_path / "cohort.csv", rows), jobs=1, cohort={"limits": {"age": {"at_most": 72}}}
    )
    assert [one.case for one in checked.case_problems] == [row["patient"] for row in rows if row["age"] > 72] != []
    assert checked.is_clean


def test_init_fills_the_sheet_from_a_folder(tmp_path):
    for patient in ("Müller 1", "Müller 2"):
        for name in ("portal", "tumour", "liver"):
            save(ball(6), tmp_path / "scans" / patient / f"{name}.nii.gz")
    hepatomics("init", "vetc-ct", tmp_path / "study", "--from", tmp_path / "scans")
    row = read_rows(tmp_path / "study/cohort.csv")[1]
    expected = [f"../scans/Müller 2/{name}.nii.gz" for name in ("portal", "tumour", "liver")]
    assert [row[column] for column in ("patient", "image", "mask", "liver_mask")] == ["Müller 2", *expected]
    assert not row["vessel_mask"] and not row["other_lesions_mask"] and not row["second_mask"]
    assert "exists already" in hepatomics("init", "vetc-ct", tmp_path / "study", status=2).err


def test_one_mask_serves_phases_on_other_grids_and_follows_a_breath(tmp_path):
    pair = simulate_pair(np.random.default_rng(1), [0.0], grid=Grid((36, 64, 72), spacing_mm=(2.5, 2.0, 2.0)))
    site = np.linalg.norm(
        pair.earlier.grid.to_patient(np.indices(pair.earlier.grid.shape).T) - pair.sites_mm[0], axis=-1
    )
    later = to_itk(pair.later.voxels, pair.later.grid)
    files = {
        "image": to_itk(pair.earlier.voxels, pair.earlier.grid),
        "mask": to_itk((site.T < 5).astype(np.uint8), pair.earlier.grid),
        "liver": to_itk(pair.liver.mask_in().astype(np.uint8), pair.earlier.grid),
        "later": later,
        "truth": to_itk(pair.lesions.mask_in().astype(np.uint8), pair.later.grid),
    }
    files["turned"] = sitk.DICOMOrient(files["image"][3:, 2:, 1:], "IRA")
    for name, volume in files.items():
        sitk.WriteImage(volume, tmp_path / f"{name}.nrrd")
    sheet = write_rows(tmp_path / "cohort.csv", [{"patient": "P", **{name: f"{name}.nrrd" for name in files}}])
    images = {
        "first": {},
        "turned": {"image": "turned"},
        "carried": {"image": "later", "organ": "liver", "register_to": "first"},
    }
    extraction = load_study(sheet, {"images": images, "features": {"bin_width": 25}}).extraction
    measured, _ = measure_case(kind_of(extraction).cases(read_cohort(sheet), extraction)[0], extraction)
    mean = {name: measured.values[measured.names.index(f"{name}_original_firstorder_Mean")] for name in images}
    assert mean["turned"] == pytest.approx(mean["first"], rel=1e-12)
    truth = extract(later, files["truth"])["original_firstorder_Mean"]
    assert abs(mean["carried"] - truth) < abs(mean["first"] - truth) / 2
