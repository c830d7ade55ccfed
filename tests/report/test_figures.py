from functools import partial

import numpy as np
import pytest
from support.layout import drawn, layout_faults
from support.results import LONG_FEATURES, invented_overlays, invented_results, ticks

from hepatomics.analysis.results.models import NomogramRecord
from hepatomics.report import Figure
from hepatomics.report.contents import compose
from hepatomics.report.palette import BLUE, VERMILION
from hepatomics.report.plots.nomogram import draw_nomogram
from hepatomics.report.render.naming import is_numeric

TEN_MODELS = [
    ["肿瘤及瘤周十毫米联合模型 {}", "arterial and hepatobiliary phases + clinical variables {}", "_M{}"][i % 3].format(
        i
    )
    for i in range(10)
]
CHINESE = "微血管侵犯 MICROVASCULAR INVASION on pathology of the resected specimen"
CASES = {
    "crowded": {
        "models": TEN_MODELS,
        "features": LONG_FEATURES,
        "tests": ["中山大学附属医院外部验证集"],
        "text": CHINESE,
    },
    "one feature": {"models": ["radiomics"], "features": LONG_FEATURES[:1], "tests": []},
}
pytestmark = pytest.mark.filterwarnings("error")


def figures(results, pictures=()):
    return {figure.name: figure for figure in compose(results, pictures).all(Figure)}


@pytest.mark.parametrize("case", CASES)
def test_nothing_overlaps_or_is_cut_off(case):
    document = compose(invented_results(**CASES[case]), invented_overlays(20 if case == "crowded" else 1, CHINESE))
    faults = [(figure.name, fault) for figure in document.all(Figure) for fault in layout_faults(figure.draw)]
    assert faults == []


def test_the_layout_check_can_fail():
    def draw(sheet):
        sheet.text(0.5, 0.5, "one")
        sheet.text(0.55, 0.5, "two")
        sheet.text(0.1, 0.1, "three", "end")

    assert layout_faults(draw) == ["cut off: three", "one on two"]


def read_off(sheet, places, axis):
    """Places on the sheet as values, by the first panel's tick labels, as a reader would."""
    ticks = [words for words in sheet.words if words.anchor == ("middle", "end")[axis] and is_numeric(words.text)][:2]
    at = [(words.x, words.box.top + words.box.height / 2)[axis] for words in ticks]
    return np.polyval(np.polyfit(at, [float(words.text.replace("−", "-")) for words in ticks], 1), places)


def test_a_roc_curve_stands_under_its_own_name():
    results = invented_results(models=["_first", "second"], primary_model="second")
    sheet = drawn(figures(results)["roc"].draw)
    for model, sets in results.models.items():
        name = next(words for words in sheet.words if words.text == model)
        assert next(w.text for w in sheet.words if w.y == name.y and w.x > name.x).startswith(
            f"{sets['train'].auc:.2f}"
        )
        (sample, *_) = [mark for mark in sheet.marks if name.box.top < mark.box.top < name.box.bottom]
        curve = next(mark for mark in sheet.marks if mark.pen == sample.pen).points
        np.testing.assert_allclose(read_off(sheet, curve[:, 0], 0), sets["train"].roc.false_positive_rate, atol=0.005)
        np.testing.assert_allclose(read_off(sheet, curve[:, 1], 1), sets["train"].roc.sensitivity, atol=0.005)


def test_a_waterfall_ends_at_the_score_of_its_case():
    results = invented_results(features=LONG_FEATURES)
    shap = results.details["radiomics"].shap
    sheet = drawn(figures(results)["shap-cases-radiomics"].draw)
    bars = [mark.points for mark in sheet.marks if mark.fill in (BLUE, VERMILION)]
    for case, rows in zip(shap.cases, np.split(np.array(bars), len(shap.cases)), strict=True):
        score = shap.base + case.rest + sum(feature.shap[case.row] for feature in shap.features)
        assert read_off(sheet, [rows[-1, 0, 0], rows[0, 1, 0]], 0) == pytest.approx([shap.base, score])


def test_a_nomogram_can_be_read_with_a_ruler():
    axes = [
        {"label": "size", "ticks": ticks(["1 cm", "9 cm"], 100)},
        {"label": "AFP", "ticks": ticks(["no", "yes"], 40)},
    ]
    nomogram = NomogramRecord(axes=axes, total_points=140, risk=ticks(["0.1", "0.5", "0.9"], 120))
    sheet = drawn(partial(draw_nomogram, nomogram, patient_points=[20, 40]))
    places, marked = [(words.text, words.x) for words in sheet.words], sheet.marks[-1].box.left
    points, totals = dict(reversed(places)), dict(places)
    assert (points["9 cm"], points["yes"]) == pytest.approx((points["100"], points["40"]))
    assert (totals["0.5"], totals["0.9"], marked) == pytest.approx((totals["60"], totals["120"], totals["60"]))


@pytest.mark.parametrize("points", [[0, 1, 2, 3, 4, 5, 6], [0, 97, 98, 99, 99, 99, 100]])
def test_a_nomogram_names_every_category_however_close(points):
    levels = [{"value": 0, "label": f"Hospital {index}", "points": at} for index, at in enumerate(points)]
    draw = partial(
        draw_nomogram, NomogramRecord(axes=[{"label": "Centre", "ticks": levels}], total_points=100, risk=[])
    )
    assert {level["label"] for level in levels} <= {words.text for words in drawn(draw).words}
    assert layout_faults(draw) == []
