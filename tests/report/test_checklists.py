"""An item is shown only where the run is the evidence, and the METRICS score is the sum of those items."""

import pytest
from support.analyses import analysed, edited, reported
from support.readback import Shows, with_ci

from hepatomics.report import Table
from hepatomics.report.checklists import checklists
from hepatomics.study.schema import Study

LENGTHS = {"metrics": 30, "clear": 58, "tripod-ai": 27}
# By the items' published numbers: those shown, those not done, and those that do not apply. Authors answer the rest.
STATUSES = {
    ("binary", "metrics"): ([15, 18, 20, 21, 22, 25, 26], [], [17]),
    ("pooled", "metrics"): ([18, 20, 21, 22], [25, 27], [17]),
    ("binary", "clear"): ([12, 15, 27, 29, 30, 32, 33, 34, 35, *range(37, 45), 46, 47, 48], [], []),
    ("binary", "tripod-ai"): ([7, 11, 12, 13, 15, 21, 22, 23], [], [24]),
    ("pooled", "tripod-ai"): ([11, 12, 13, 15, 21, 22], [], [24]),
    ("evaluate", "tripod-ai"): ([15, 21, 23], [], []),
    ("validate", "tripod-ai"): ([15, 21], [], [24]),
}


def items(kind, name):
    header, *lines = reported(kind).tables[f"checklist-{name}"].file
    assert header[:4] == ["Item", "What is asked", "Status", "Evidence"]
    return {int(line[0]): dict(zip(header, line, strict=True)) for line in lines}


@pytest.mark.parametrize(("kind", "name"), STATUSES)
def test_the_status_of_each_item(kind, name):
    expected = dict.fromkeys(range(1, LENGTHS[name] + 1), "For the authors")
    for status, numbers in zip(("Shown", "Not done", "Does not apply"), STATUSES[kind, name], strict=True):
        expected |= dict.fromkeys(numbers, status)
    assert {number: item["Status"] for number, item in items(kind, name).items()} == expected
    assert ("checklist-metrics" in reported(kind).tables) == (kind in ("binary", "pooled"))


def test_the_numbers_in_the_evidence():
    results = reported("binary").results
    found, size = results.models["combined"]["south"], results.sample_size
    expected = {
        ("metrics", 16): Shows("{} events for each parameter.", size.events / 13),
        ("metrics", 20): Shows("External test set ‘south’: AUC {}.…", with_ci(found.auc, found.auc_ci)),
        ("metrics", 22): Shows("Curves, and a slope of {}.", found.calibration_slope),
        ("metrics", 27): "1 test set from centres that did not train.",
        ("clear", 9): Shows("217 patients, where Riley’s criteria ask for {}.…", size.required),
        ("clear", 27): "9 features.",
        ("clear", 29): Shows("Values of 2 inputs were missing…"),
        ("clear", 30): Shows("{} events ({}) in training.…", size.events, size.events / 217),
        ("clear", 43): "SHAP values, a nomogram and a formula.",
        ("tripod-ai", 7): Shows("3 of 423 cases excluded…"),
        ("tripod-ai", 15): Shows("Positive from {}.", found.threshold),
    }
    assert expected == {(name, number): items("binary", name)[number]["Evidence"] for name, number in expected}


@pytest.mark.parametrize("kind", ["binary", "pooled"])
def test_the_metrics_score(kind):
    weights = {number: float(item["Weight"]) for number, item in items(kind, "metrics").items()}
    assert sum(weights.values()) == pytest.approx(1, abs=5e-4)
    shown, not_done, inapplicable = (sum(weights[number] for number in part) for part in STATUSES[kind, "metrics"])
    applicable = sum(weights.values()) - inapplicable
    expected = Shows("The run alone earns {} of …raise this to {}.", shown / applicable, 1 - not_done / applicable)
    assert expected == reported(kind).paragraph("METRICS.")


CT = {"scans": [{"name": "modality", "known": 9, "counts": {"CT": 9}}]}
SEVERAL_WIN = {
    "findings.3": {"code": "beats_model", "verdict": "yes", "text": "", "model": "radiomics", "against": "size"}
}
SEVERAL_WIN["details.radiomics.terms"] = [{"name": name, "label": name} for name in ("ap_x", "pv_x")]
SEVERAL_WIN |= {"details.size.kind": "radiomics", "details.size.terms": [{"name": "ap_x", "label": "x"}]}


@pytest.mark.parametrize(
    ("settings", "changes", "number", "status"),
    [
        ({"features": {"resample_mm": 1}}, CT, 11, "Shown"),
        ({"features": {"resample_mm": 1}}, {}, 11, "For the authors"),
        ({}, {}, 12, "Shown"),
        ({"selection": [{"step": "agreement"}]}, {}, 14, "Shown"),
        ({"selection": [{"step": "correlation"}]}, {}, 14, "Not done"),
        ({"selection": [{"step": "agreement"}]}, {}, 15, "Not done"),
        ({}, {"by_patient": False}, 18, "For the authors"),
        ({}, {}, 23, "Shown"),
        ({"images": {"ap": {}, "pv": {}}}, {}, 23, "Not done"),
        ({"images": {"ap": {}, "pv": {}}}, SEVERAL_WIN, 23, "Shown"),
        ({}, {"comparisons": []}, 24, "Not done"),
        ({}, {"sets.test.external": True}, 26, "For the authors"),
    ],
)
def test_metrics_items_of_a_study_with_images(settings, changes, number, status):
    study = Study.parse(
        {"images": {"ap": {}}, "models": analysed("binary").results.study["models"], "clinical": ["age"], **settings}
    )
    table = next(block for block in checklists(edited("binary", changes), study).blocks if isinstance(block, Table))
    assert table.rows[number - 1][2] == status
