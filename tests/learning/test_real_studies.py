"""Three public cohorts of hepatocellular carcinoma, from their sheets to the report's numbers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support.commands import hepatomics

EXAMPLE = Path(__file__).parents[2] / "examples" / "waw-tace.yaml"


def run(out, *arguments):
    hepatomics("run", *arguments, "-o", out, "--jobs", 1)
    return json.loads((out / "results.json").read_text(encoding="utf-8"))


def test_the_worked_example(data, tmp_path):
    for name in ("features.csv.gz", "clinical.csv"):
        shutil.copy(data / "tables" / "waw-tace" / name, tmp_path)
    text = EXAMPLE.read_text(encoding="utf-8").replace("bootstrap: 200", "bootstrap: 5")
    (tmp_path / "study.yaml").write_text(text, encoding="utf-8")
    cv = {name: sets["cv"] for name, sets in run(tmp_path / "out", tmp_path / "study.yaml")["models"].items()}
    sheet = pd.read_csv(tmp_path / "features.csv.gz")[["id"]].merge(pd.read_csv(tmp_path / "clinical.csv"))
    albi = 0.66 * np.log10(17.1 * sheet["lab_bilirubin"]) - 0.85 * sheet["lab_albumin"]
    assert cv["ALBI"]["auc"] == pytest.approx(roc_auc_score(sheet["outcome"], albi), abs=1e-3)
    assert cv["clinical"]["c_index"] > cv["ALBI"]["c_index"] > cv["radiomics"]["c_index"] > 0.53


def test_an_external_set_is_scored_apart(data, tmp_path):
    sheet, variables = data / "tables" / "hcc-mtm-dect" / "clinical.csv", "AFP,substantial_necrosis,APE"
    options = ["--patient", "id", "--split", "cohort", "--columns", "*.Model", "--clinical", variables]
    models = run(tmp_path, sheet, *options)["models"]
    assert {name: found["n"] for name, found in models["combined"].items()} == {
        "train": 146,
        "cv": 146,
        "internal_test": 35,
        "external_test": 81,
    }
    assert models["combined"]["external_test"]["auc"] > models["clinical"]["external_test"]["auc"] > 0.7


def test_missing_values_lose_no_patient(data, tmp_path):
    sheet = data / "tables" / "hcc-uci-survival" / "clinical.csv"
    results = run(tmp_path, sheet, "--patient", "id", "--clinical", ",".join(pd.read_csv(sheet).columns[2:]))
    assert results["models"]["clinical"]["cv"]["n"] == 165
    assert results["models"]["clinical"]["cv"]["auc"] > 0.72
    assert "missing_values" in [worry["code"] for worry in results["worries"]]
