"""The recipe new-hcc-ct from the sheet to the map, on a few small simulated livers."""

import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk
from support.commands import hepatomics, read_rows, write_rows

from hepatomics import readers, risk_map
from hepatomics.followup import sites
from hepatomics.model import load_model, save_model
from hepatomics.phantoms.followup import simulate_pair
from hepatomics.phantoms.liver import ellipsoid
from hepatomics.spatial import Grid
from hepatomics.spatial.itk import write_volume
from hepatomics.study.loading import load_study

SMALL = Grid((38, 84, 92), spacing_mm=(2.0, 1.25, 1.25))
# Nine patients with lesions are too few for Bonferroni's correction, and for unpenalised weights of twin features.
STUDY = """
recipe: new-hcc-ct
selection: [{step: univariable, test: logistic, at_most: 4}]
models: {radiomics: {classifier: ridge}}
validation: {bootstrap: 0, interval_samples: 100}
followup: {clearance_mm: 5}
cohort: {limits: {age: {at_least: 18}}}
"""


def written(voxels, grid, file):
    write_volume(voxels, grid, file)
    return file


def saved(folder, name, pair):
    files = {"image": (pair.earlier.voxels, SMALL), "liver": (pair.liver.mask_in(), SMALL)}
    if len(pair.sites_mm):
        files["followup"] = pair.later.voxels, pair.later.grid
        files["new_lesions"] = pair.lesions.mask_in(), pair.later.grid
    row = {key: written(*volume, folder / name / f"{key}.nrrd") for key, volume in files.items()}
    return {"patient": name, **row, "interval_days": 120, "age": 60, "afp": 3 + int(pair.liver.voxel_count % 17)}


def drawn_rows(folder):
    """The regions that the study placed, as if a radiologist had drawn them."""
    return [
        {
            "patient": name,
            "image": folder / name / "image.nrrd",
            "liver": folder / name / "liver.nrrd",
            "mask": file,
            "outcome": int("lesion" in file.name),
            "age": 60,
            "afp": 5 + len(name),
        }
        for file in sorted((folder / "results/regions").iterdir())
        for name in [file.name.split("_")[1]]
    ]


def scores_in(file):
    return sitk.GetArrayFromImage(sitk.ReadImage(file))


def assert_map_equals_predict(model, pair, image, map_file, folder):
    volume, scores, liver = sitk.ReadImage(map_file), scores_in(map_file), pair.liver.mask_in()
    radius_mm = float(volume.GetMetaData("window_diameter_mm")) / 2
    strides = np.array(volume.GetMetaData("step_voxels").split()[::-1], int)
    voxels, rows = np.random.default_rng(0).choice(np.argwhere(np.isfinite(scores)), 12), []
    for number, voxel in enumerate(voxels):
        centre_mm = (voxel // strides * strides + strides // 2) * SMALL.spacing_mm
        window = liver & (ellipsoid(SMALL, centre_mm, (radius_mm,) * 3) <= 1)
        rows.append({"patient": number, "image": image, "mask": written(window, SMALL, folder / f"w{number}.nrrd")})
    predicted = hepatomics("predict", model, write_rows(folder / "windows.csv", rows), "--jobs", 1).rows
    assert [float(row["probability"]) for row in predicted] == pytest.approx(scores[tuple(voxels.T)], rel=1e-6)
    assert np.ptp(scores[tuple(voxels.T)]) > 0


@pytest.fixture
def without_report(monkeypatch):
    monkeypatch.setattr("hepatomics.commands.run.publish_report", lambda *parts, **named: None)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("followup")
    pairs = {f"P{n}": simulate_pair(np.random.default_rng(n), [1, 1] * (n < 9), grid=SMALL) for n in range(12)}
    rows = [saved(folder, name, pair) for name, pair in pairs.items()]
    rows[1]["afp"] = rows[9]["afp"] = ""
    thick = {
        name: written(voxels, replace(SMALL, spacing_mm=(5.0, 1.25, 1.25)), folder / f"thick-{name}.nrrd")
        for name, voxels in (("image", pairs["P0"].earlier.voxels), ("liver", pairs["P0"].liver.mask_in()))
    }
    rows += [
        {**rows[0], "patient": "late", "interval_days": 300},
        {**rows[0], "patient": "child", "age": 12, "followup": "never read.nrrd"},
        {**rows[0], "patient": "undated", "interval_days": ""},
        {**rows[0], "patient": "thick", **thick},
        {**rows[0], "patient": "mixed up", "followup": rows[1]["followup"], "new_lesions": rows[1]["new_lesions"]},
        {**rows[0], "patient": "lost", "followup": "nowhere.nrrd"},
    ]
    write_rows(folder / "cohort.csv", rows)
    (folder / "study.yaml").write_text(STUDY, encoding="utf-8")
    hepatomics("run", folder / "study.yaml", "-o", folder / "results", "--jobs", 1)
    return folder, pairs


@pytest.fixture(scope="module")
def mapped(study):
    folder, pair = study[0], simulate_pair(np.random.default_rng(100), [1], grid=SMALL)
    row = saved(folder, "new", pair)
    scans = folder / row["image"], folder / row["liver"]
    hepatomics("map", folder / "results/models/radiomics.zip", *scans, "-o", folder / "risk.nrrd")
    return folder, pair, scans


def test_regions_lie_on_the_true_sites_and_the_change_is_found(study):
    folder, pairs = study
    rows = [row for row in read_rows(folder / "results/predictions.csv") if row["set"] == "cv"]
    outcomes = {row["case"]: row["outcome"] for row in rows}
    assert (outcomes["P0 lesion1"], outcomes["P0 control1"], outcomes["P10 control1"]) == ("1", "0", "0")
    for file in (folder / "results/regions").glob("*lesion*"):
        pair = pairs[file.name.split("_")[1]]
        centre_mm = SMALL.to_patient(np.argwhere(readers.read_region(file, pair.earlier).mask_in()).mean(axis=0))
        assert np.linalg.norm(pair.sites_mm - centre_mm, axis=1).min() < 2
    models = json.loads((folder / "results/results.json").read_text(encoding="utf-8"))["models"]
    assert models["radiomics"]["cv"]["auc"] > 0.8
    assert models["radiomics + AFP"]["cv"]["n"] == models["radiomics"]["cv"]["n"] == len(outcomes) > 30
    assert "Lesion sites and controls" in (folder / "results/report.html").read_text(encoding="utf-8")


def test_the_tables_compare_patients_and_show_that_position_tells_nothing(study):
    patients = {
        row[""]: list(row.values())[1:] for row in read_rows(study[0] / "results/tables/patients-by-lesions.csv")
    }
    assert patients["Patients"] == ["9", "3"]
    assert patients["AFP (ng/mL): missing"] == ["1", "1"]
    assert patients["Days between the scans"][0].startswith("120.0")
    *_, aucs = read_rows(study[0] / "results/tables/region-balance.csv")
    assert [float(auc) for auc in list(aucs.values())[2:]] == pytest.approx([0.5] * 4, abs=0.12)


def test_the_balance_of_the_regions_is_that_of_their_masks_and_is_in_the_results(study):
    folder, _ = study
    diameters = {"lesion": [], "control": []}
    for file in (folder / "results/regions").iterdir():
        volume_mm3 = scores_in(file).astype(bool).sum() * np.prod(SMALL.spacing_mm)
        diameters["lesion" if "lesion" in file.name else "control"].append(np.cbrt(6 * volume_mm3 / np.pi))
    differences = np.subtract.outer(diameters["lesion"], diameters["control"])
    auc = np.mean((np.sign(differences) + 1) / 2)
    quartiles = np.percentile(diameters["lesion"], (50, 25, 75))

    stored = json.loads((folder / "results/results.json").read_bytes())["summaries"]["region_balance"]
    assert stored["Lesion sites"]["Diameter, mm"] == pytest.approx(quartiles)
    assert stored["AUC of this alone"]["Diameter, mm"] == pytest.approx([auc])
    shown = {row["Regions"]: row for row in read_rows(folder / "results/tables/region-balance.csv")}
    assert shown["Lesion sites"]["n"] == str(len(diameters["lesion"]))
    assert shown["Controls in livers without a new lesion"]["n"] == "3"
    assert shown["Lesion sites"]["Diameter, mm"] == "{:.1f} ({:.1f}–{:.1f})".format(*quartiles)
    for column, (area,) in stored["AUC of this alone"].items():
        assert shown["AUC of this alone"][column] == f"{area:.2f}"


def test_the_call_maps_as_the_command_does(mapped, tmp_path):
    folder, _, scans = mapped
    files = risk_map(str(folder / "results/models/radiomics.zip"), *scans, tmp_path / "risk.nrrd")
    assert np.array_equal(scores_in(files.scores), scores_in(folder / "risk.nrrd"), equal_nan=True)


def test_each_patient_who_is_left_out_has_the_reason(study):
    reasons = {row["patient"]: row["reason"] for row in read_rows(study[0] / "results/excluded.csv")}
    assert "300 days apart" in reasons["late"]
    assert "interval_days" in reasons["undated"]
    assert "age" in reasons["child"]
    assert "5 mm apart" in reasons["thick"]
    assert "match poorly" in reasons["mixed up"]
    assert "nowhere.nrrd" in reasons["lost"]


def test_a_reordered_sheet_gets_the_same_regions_from_the_cache(study, tmp_path, monkeypatch):
    from hepatomics.assembly.planning import plan_study
    from hepatomics.runtime.session import RunOptions, open_session

    folder = study[0]
    sheet = write_rows(folder / "reversed.csv", read_rows(folder / "cohort.csv")[:12][::-1])
    for name in ("match_scans", "place_controls_alone"):
        monkeypatch.delattr(sites, name)
    with open_session(RunOptions(jobs=1)) as session:
        plan_study(load_study(folder / "study.yaml", {"cohort": str(sheet)}), session, tmp_path)

    def by_name(place):
        return {file.name[4:]: file.read_bytes() for file in (place / "regions").iterdir()}

    assert by_name(tmp_path) == by_name(folder / "results")


def test_regions_drawn_by_hand_give_the_same_model_and_claim_no_registration(study, tmp_path, without_report):
    write_rows(tmp_path / "cohort.csv", drawn_rows(study[0]))
    (tmp_path / "study.yaml").write_text(STUDY, encoding="utf-8")
    hepatomics("run", tmp_path / "study.yaml", "-o", tmp_path / "results", "--jobs", 1)

    drawn, placed = (load_model(folder / "results/models/radiomics.zip") for folder in (tmp_path, study[0]))
    assert drawn.formula.coefficients == pytest.approx(placed.formula.coefficients)
    assert drawn.facts.map.window_mm == placed.facts.map.window_mm
    assert len(drawn.facts.map.hot_spots) == 3
    assert load_study(tmp_path / "results/study.yaml").followup is None


def test_the_map_equals_predict_on_a_region_placed_there(mapped, tmp_path):
    folder, pair, (image, _) = mapped
    volume, scores, liver = sitk.ReadImage(folder / "risk.nrrd"), scores_in(folder / "risk.nrrd"), pair.liver.mask_in()
    assert (volume.GetSpacing(), scores.shape) == (SMALL.spacing_mm[::-1], SMALL.shape)
    assert np.isnan(scores[~liver]).all()
    assert np.isfinite(scores[liver]).mean() > 0.85
    assert_map_equals_predict(folder / "results/models/radiomics.zip", pair, image, folder / "risk.nrrd", tmp_path)


def test_a_model_from_a_bare_sheet_of_regions_is_mapped_too(mapped, tmp_path, without_report):
    folder, pair, scans = mapped
    hepatomics("run", write_rows(tmp_path / "cohort.csv", drawn_rows(folder)), "-o", tmp_path / "out", "--jobs", 1)
    model, out = tmp_path / "out/models/radiomics.zip", tmp_path / "risk.nrrd"

    hepatomics("map", model, *scans, "--step-mm", 10, "-o", out)

    assert_map_equals_predict(model, pair, scans[0], out, tmp_path)
    assert "it is not known how many" in (tmp_path / "risk-overlays.html").read_text(encoding="utf-8")
    assert "size" in hepatomics("map", model.with_name("size.zip"), *scans, "-o", out, status=2).err


def test_a_lesions_mask_in_place_of_the_livers_is_pointed_out(mapped, tmp_path):
    folder = mapped[0]
    files = (
        folder / "results/models/radiomics.zip",
        folder / "P0/image.nrrd",
        folder / "results/regions/001_P0_lesion1.nrrd",
    )
    assert "Check that it is of the liver" in hepatomics("map", *files, "-o", tmp_path / "risk.nrrd").err


def test_a_treated_area_is_not_mapped(mapped, tmp_path):
    folder, pair, scans = mapped
    area = ellipsoid(SMALL, pair.sites_mm[0][::-1], (14,) * 3) < 1
    options = "--treated", written(area, SMALL, tmp_path / "ablated.nii.gz"), "--step-mm", 6
    hepatomics("map", folder / "results/models/radiomics.zip", *scans, *options, "-o", tmp_path / "risk.nrrd")
    scores = scores_in(tmp_path / "risk.nrrd")
    assert np.isnan(scores[area]).all()
    assert np.isfinite(scores[pair.liver.mask_in() & ~area]).mean() > 0.7


def test_the_planted_site_is_a_leading_hot_spot_and_the_page_warns(mapped):
    folder, pair, _ = mapped
    top = [[float(row[f"{axis}_mm"]) for axis in "xyz"] for row in read_rows(folder / "risk-hot-spots.csv")[:3]]
    assert np.linalg.norm(top - pair.sites_mm[0], axis=1).min() < 7
    page = (folder / "risk-overlays.html").read_text(encoding="utf-8")
    for words in ("exploratory", "not absolute risks", "a liver without tumour showed", "median of 3 livers"):
        assert words in page
    outside = scores_in(folder / "risk-out-of-range.nrrd") > 0
    assert 0 < outside.sum() < 0.5 * pair.liver.voxel_count
    assert np.isfinite(scores_in(folder / "risk.nrrd")[outside]).all()


def test_a_clinical_value_is_used_or_else_filled_in(mapped, tmp_path):
    folder, _, scans = mapped
    command = "map", folder / "results/models/radiomics + AFP.zip", *scans, "--step-mm", 12, "-o"
    assert "No value was given for 'afp'" in hepatomics(*command, tmp_path / "typical.nrrd").err
    hepatomics(*command, tmp_path / "high.nrrd", "--value", "AFP=900")
    typical, high = (scores_in(tmp_path / f"{name}.nrrd") for name in ("typical", "high"))
    assert np.nanmax(np.abs(typical - high)) > 1e-4
    assert "afp" in hepatomics(*command, tmp_path / "x.nrrd", "--value", "afb=9", status=2).err
    error = hepatomics(*command, tmp_path / "x.nrrd", "--value", "afp=high", status=2).err
    assert "'high'" in error
    assert "liver.nrrd" not in error


@pytest.mark.parametrize(
    ("feature", "regions", "reason"),
    [
        ("original_shape_Sphericity", {"site": {}}, "shape"),
        ("original_glcm_Imc1", {"site": {"shell_mm": 5}}, "margin"),
        ("original_glcm_Imc1", {"site": {"patch_px": 8}}, "plain region"),
        ("rim_original_glcm_Imc1", {"site": {}, "rim": {"grow_mm": 5}}, "margin"),
    ],
)
def test_a_model_of_shape_or_margin_is_refused(mapped, tmp_path, feature, regions, reason):
    folder, _, scans = mapped
    model = load_model(folder / "results/models/radiomics.zip")
    first, *others = model.terms
    prefix = "site_" * (len(regions) > 1)
    terms = (replace(first, name=feature), *(replace(term, name=prefix + term.name) for term in others))
    extraction = model.extraction.parse({**model.extraction.model_dump(), "regions": regions})
    save_model(
        replace(model, predictor=replace(model.predictor, terms=terms), extraction=extraction), tmp_path / "m.zip"
    )

    error = hepatomics("map", tmp_path / "m.zip", *scans, "-o", tmp_path / "risk.nrrd", status=2).err

    assert reason in error
    assert feature in error
    assert [file.name for file in tmp_path.iterdir()] == ["m.zip"]


def test_the_map_never_overwrites_its_input_nor_loses_its_nan(mapped):
    folder, _, (image, liver) = mapped
    command = "map", folder / "results/models/radiomics.zip", image, liver, "-o"
    assert "overwritten" in hepatomics(*command, liver, status=2).err
    assert ".nrrd" in hepatomics(*command, folder / "risk.nii.gz", status=2).err
