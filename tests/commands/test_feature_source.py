"""The manual's example of a feature source, as one file and one entry."""

import re
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from support.cohorts import tiny_sheet
from support.commands import hepatomics_process, read_rows
from support.runs import with_site_code

PAGE = Path(__file__).parents[2] / "docs" / "extending.md"
ENTRY = 'from hepatomics import parts\nparts.FEATURE_SOURCES["hypodensity"] = "hypodensity:Hypodensity"\n'
STUDY = """
hypodensity: {below: 20}
models: {a: {features: hypo*, classifier: ridge}}
validation: {folds: 2, repeats: 1, bootstrap: 0, interval_samples: 100}
"""


def test_a_new_source_reaches_the_features_the_methods_and_predict(tmp_path):
    environment = with_site_code(tmp_path / "site", ENTRY)
    (code,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "site" / "hypodensity.py").write_text(code, encoding="utf-8")
    sheet = tiny_sheet(tmp_path, 12)
    (tmp_path / "study.yaml").write_text(STUDY, encoding="utf-8")
    out = tmp_path / "out"
    hepatomics_process("run", tmp_path / "study.yaml", "-o", out, "--jobs", 1, env=environment)

    for row, measured in zip(read_rows(sheet), read_rows(out / "features.csv"), strict=True):
        image, mask = (sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / row[name])) for name in ("image", "mask"))
        assert float(measured["hypodense_share"]) == pytest.approx(np.mean(image[mask > 0] < 20))
    assert "the share of each region below 20 HU" in (out / "report.html").read_text(encoding="utf-8")
    assert "below: 20" in (out / "study.yaml").read_text(encoding="utf-8")
    trained = [float(row["probability"]) for row in read_rows(out / "predictions.csv") if row["set"] == "train"]
    scored = hepatomics_process("predict", out / "models" / "a.zip", sheet, "--jobs", 1, env=environment).rows
    assert [float(row["probability"]) for row in scored] == pytest.approx(trained)
    assert len(set(trained)) > 6
