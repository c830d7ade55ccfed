"""Planted truths that the method of `vetc-ct` must find, on its unfiltered features."""

from functools import partial

import numpy as np
import pytest
import SimpleITK as sitk
from lxml import html
from scipy import ndimage
from support.commands import hepatomics, read_rows, write_rows
from support.recipes import simulated_sheet

from hepatomics.analysis.results import Results
from hepatomics.phantoms.cohort import CohortDesign, SimulatedPhase, simulate_patient

STUDY = """\
cohort: cohort.csv
outcome: vetc
images:
  portal: {image: image, mask: mask, organ: liver_mask, second_mask: second_mask}
regions:
  tumour: {}
  shell: {shell_mm: 10}
features: {bin_width: 10, filters: [original]}
selection:
  - {step: agreement, icc: 0.8, patients: 30}
  - variance
  - {step: univariable, test: anova, p: 0.05}
  - {step: lasso, folds: 10}
  - {step: correlation, above: 0.9}
models:
  tumour: {features: "tumour_*", classifier: logistic}
  shell: {features: "shell_*", classifier: logistic}
  size: {comparator: size}
comparisons: [[shell, tumour]]
"""
DIAMETER = "tumour_original_shape_Maximum2DDiameterSlice"
MARGIN_ONLY = CohortDesign(
    {"": SimulatedPhase(margin_signal=2.5)}, outcome="vetc", size_signal=0, second_reader_every=3
)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("margin")
    return folder, simulated_sheet(partial(simulate_patient, MARGIN_ONLY), folder, range(90))


def run(folder, name, rows, study=STUDY):
    write_rows(folder / f"{name}.csv", rows)
    (folder / f"{name}.yaml").write_text(study.replace("cohort.csv", f"{name}.csv"), encoding="utf-8")
    hepatomics("run", folder / f"{name}.yaml", "-o", folder / name, "--jobs", 1)
    return Results.load(folder / name / "results.json")


def test_a_signal_in_the_margin_alone_makes_the_margin_model_win(cohort):
    results = run(cohort[0], "planted", cohort[1])
    shell, tumour = (results.models[name]["cv"] for name in ("shell", "tumour"))
    assert shell.auc_ci[0] > 0.75 and tumour.auc_ci[0] < 0.5
    assert [(one.code, one.model, one.against, one.verdict) for one in results.findings] == [
        ("signal", "shell", None, "yes"),
        ("beats_size", "shell", "size", "yes"),
        ("beats_model", "shell", "tumour", "yes"),
    ]


def test_without_a_signal_the_report_says_that_nothing_was_found(cohort):
    folder, rows = cohort
    coins = np.random.default_rng(0).integers(2, size=len(rows))
    results = run(folder, "noise", [row | {"vetc": coin} for row, coin in zip(rows, coins, strict=True)])
    page = html.fromstring((folder / "noise" / "report.html").read_bytes())
    assert page.xpath("//div[contains(@class, 'answer')]//li")[0].text_content().startswith("Nothing was found")
    assert "yes" not in {finding.verdict for finding in results.findings}


def icc(first, second):
    """Shrout and Fleiss's ICC(2,1), for each column."""
    ratings, n = np.stack([first, second]), len(first)
    cases, readers = 2 * ratings.mean(0).var(0, ddof=1), n * ratings.mean(1).var(0, ddof=1)
    error = (first - second).var(0, ddof=1) / 2
    return (cases - error) / (cases + error + 2 * (readers - error) / n)


def test_features_that_the_second_reader_disturbs_are_dropped(cohort):
    """The outcome is the tumour's size, and the second reader draws each tumour too wide by a chance amount."""
    folder, rows = cohort
    random, median = np.random.default_rng(0), np.median([row["tumour_size_cm"] for row in rows])
    rows = [row | {"vetc": int(row["tumour_size_cm"] > median)} for row in rows]
    reread = [row for row in rows if "second_mask" in row]
    for row in reread:
        mask = sitk.ReadImage(folder / row["mask"])
        wider = ndimage.binary_dilation(sitk.GetArrayFromImage(mask), np.ones((1, 3, 3)), random.integers(1, 6))
        image = sitk.GetImageFromArray(wider.astype(np.uint8))
        image.CopyInformation(mask)
        row["second_mask"] = row["mask"].replace("mask", "wide")
        sitk.WriteImage(image, folder / row["second_mask"])
    study = STUDY.replace("  - variance\n", "").replace("icc: 0.8", "icc: 0.6")
    details = run(folder, "reread", rows, study).details["tumour"]

    (folder / "params.yaml").write_text("setting: {binWidth: 10}", encoding="utf-8")
    readings = []
    for column in ("mask", "second_mask"):
        sheet = write_rows(folder / "reading.csv", [{"image": row["image"], "mask": row[column]} for row in reread])
        readings.append(hepatomics("extract", sheet, "--params", folder / "params.yaml", "--jobs", 1).rows)
    names = [name for name in readings[0][0] if name.startswith("original")]
    agreement = icc(*(np.array([[float(row[name]) for name in names] for row in table]) for table in readings))
    stable = {f"tumour_{name}" for name, value in zip(names, agreement, strict=True) if value >= 0.6}

    assert {step.step: step.kept for step in details.funnel}["agreement"] == len(stable) < len(names) / 2
    assert {term.name for term in details.terms} <= stable
    diameters = {row["patient"]: float(row[DIAMETER]) for row in read_rows(folder / "reread" / "features.csv")}
    assert np.corrcoef([diameters[row["patient"]] for row in rows], [row["vetc"] for row in rows])[0, 1] > 0.6
    assert DIAMETER not in stable
