"""A setting that cannot act is refused, or named as unused and left out of the results' study file."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from support.cohorts import ball
from support.commands import hepatomics, write_rows
from support.random_studies import Dice, table_sheet

from hepatomics.assembly.planning import plan_study
from hepatomics.errors import InputError, collecting_notes
from hepatomics.features import compute_features
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.spatial import Grid, Image, Region
from hepatomics.study.loading import format_study, load_study, recipe_names
from hepatomics.study.schema import Study
from hepatomics.study.unused import without_unused
from hepatomics.study.unused_rules import SheetFacts
from hepatomics.study.yaml_file import format_yaml, parse_yaml, read_yaml

RELEASED = Path(__file__).parent / "written_by_0.1.0"
SCANS = {"images": {"ct": {}}, "models": {"m": {"features": "*"}}}
SCREEN = {"elastography": {"max_kpa": 40}}


def names_in(notes):
    """The keys that a note names. Reasons stand in brackets."""
    texts = [entry.text for entry in notes if entry.cause == "unused settings"]
    assert len(texts) <= 1
    return re.findall(r"'([^']+)'", re.sub(r"\(.*?\)", "", "".join(texts)))


def named(study, **facts):
    with collecting_notes() as notes:
        study = without_unused(study, SheetFacts(**facts))
    return names_in(notes), study


def own(selection):
    return {"features": "*", "selection": selection}


def planned(folder, content):
    with open_session(RunOptions(jobs=1)) as session:
        return plan_study(load_study(content), session, folder), names_in(session.notes)


@pytest.mark.parametrize(
    ("split", "advice"),
    [
        ({"train": 0.7}, "'test_share: 0.3'"),
        ({"train": "70%"}, "'test_share: 0.3'"),
        ({"train": 80}, "'test_share: 0.2'"),
        ({"train": "0,75"}, "'test_share: 0.25'"),
        ({"train": "development"}, "'column'.*'test_share: 0.3'"),
    ],
)
def test_train_without_a_column_is_refused(split, advice):
    with pytest.raises(InputError, match=advice):
        load_study({"split": split})


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"selection": {"neighbours": 9}}, ["selection > neighbours"]),
        ({"threshold": "20%", "models": {"m": {"features": "*", "threshold": "30%"}}}, ["threshold"]),
        ({"models": {"m": {"features": "*", "trees": 50}}}, ["models > m > trees"]),
        ({"models": {"m": {"features": "*", "trees": 50, "classifier": ["svm", "forest"]}}}, []),
        ({"clinical": {"afp": {"at_cut": "above"}}}, ["clinical > afp > at_cut"]),
        ({"selection": ["lasso"], "models": {"m": {"comparator": "size"}}}, ["selection"]),
        (
            {"images": {}, "cohort": {"columns": "f*"}, "features": {"bin_width": 5}, "regions": {"a": {"grow_mm": 2}}},
            ["regions", "features"],
        ),
        ({"cohort": {"columns": "f*"}, "features": {"bin_width": 5}}, []),
        # A model's own selection inherits from the study's.
        ({"selection": ["lasso"], "models": {"m": own(["variance"])}}, ["selection > steps"]),
        ({"selection": ["lasso"], "models": {"m": own({"missing": "neighbours"})}}, []),
        ({"selection": {"neighbours": 9}, "models": {"m": own({"missing": "neighbours"})}}, []),
        ({"selection": {"neighbours": 9}, "models": {"m": own([])}}, ["selection > neighbours"]),
        ({"models": {"m": own({"neighbours": 9})}}, ["models > m > selection > neighbours"]),
        (
            {
                "selection": {"missing": "neighbours", "neighbours": 9},
                "models": {"a": own([]), "b": own({"missing": "median"})},
            },
            [],
        ),
        (
            {
                "selection": {"harmonise": "combat", "reference_centre": "A"},
                "models": {"m": own({"harmonise": "none"})},
            },
            ["selection > harmonise", "selection > reference_centre"],
        ),
        (
            {"selection": [{"step": "elimination", "by": "forest", "folds": 4}], "models": {"m": own({})}},
            ["selection > steps > item 1 > folds"],
        ),
        (
            {
                "selection": [{"step": "agreement", "patients": 20}],
                "models": {"a": own({}), "b": own([{"step": "agreement", "patients": 50}])},
            },
            ["selection > steps > item 1 > patients"],
        ),
        (
            {"selection": [{"step": "univariable", "p": 1, "at_most": 5, "correction": "fdr"}]},
            ["selection > steps > item 1 > correction"],
        ),
        (
            {"clinical": {"left": {"score": "remnant_ratio", "kind": "categorical", "coding": {"1": "a"}}}},
            ["clinical > left > kind", "clinical > left > coding"],
        ),
        (
            {"clinical": {"v": {"score": "remnant_ratio", "using": {"total_volume": {"unit": "L"}}}}},
            ["clinical > v > using > total_volume > unit"],
        ),
        (
            {"clinical": {"v": {"score": "remnant_ratio", "using": {"total_volume": {"column": "a", "value": 9}}}}},
            ["clinical > v > using > total_volume > column"],
        ),
        (
            {"images": {"a": {**SCREEN, "mask": "roi"}, "b": {"elastography": {"max_kpa": 40, "max_frames": 3}}}},
            ["images > a > mask", "images > b > elastography > max_frames"],
        ),
        ({"images": {"ct": {"label": 2}}, "features": {"label": 3}}, ["features > label"]),
        ({"images": {"a": {"label": 2}, "b": {}}, "features": {"label": 3}}, []),
        ({"features": {"maps": {"radius": 3}}}, ["features > maps"]),
        ({"followup": {"interval": "days", "interval_under_days": None}}, ["followup > interval"]),
        # Keys of a mapping that the user names are no settings.
        ({"cohort": {"exclude": {"offsets": "motion"}}}, []),
    ],
)
def test_what_is_named_is_absent_from_a_file_that_then_needs_no_note(content, expected, tmp_path):
    names, study = named(Study.parse(SCANS | content))
    written = parse_yaml(format_study(study, tmp_path))

    assert names == expected
    for name in names:
        *parents, key = name.split(" > ")
        section = written
        for parent in parents:
            section = section[int(parent[5:]) - 1 if parent.startswith("item ") else parent]
        assert key not in section
    again, reread = named(Study.parse(written))
    assert again == []
    assert parse_yaml(format_study(reread, tmp_path)) == written


def test_the_terminal_the_check_and_the_report_name_it(tmp_path):
    content = {
        "cohort": {"sheet": str(table_sheet(tmp_path / "cohort.csv", 0)), "columns": "f*"},
        "validation": {"folds": 2, "repeats": 1, "interval_samples": 100},
        "features": {"bin_width": 7},
        "models": {"m": {"features": "*", "classifier": "ridge", "trees": 77}},
    }
    (study := tmp_path / "study.yaml").write_text(format_yaml(content), encoding="utf-8")
    checked = hepatomics("check", study, "-o", tmp_path / "check.html", "--jobs", 1)
    ran = hepatomics("run", study, "-o", tmp_path / "out", "--jobs", 1)

    for said in (checked.out + checked.err, ran.err, (tmp_path / "out" / "report.html").read_text(encoding="utf-8")):
        assert "These settings are unused" in said and "the model is not a forest" in said
    written = read_yaml(tmp_path / "out" / "study.yaml")
    assert "features" not in written and "trees" not in written["models"]["m"]
    stored = json.loads((tmp_path / "out" / "results.json").read_bytes())["study"]
    assert stored["models"]["m"]["trees"] != 77 and stored["features"]["bin_width"] != 7


@pytest.mark.parametrize(("centres", "expected"), [("AA", ["split > external"]), ("AB", [])])
def test_other_centres_cannot_be_held_out_of_one(tmp_path, centres, expected):
    rows = [{"patient": f"P{n}", "outcome": n % 2, "site": centres[n % 2], "f": n} for n in range(20)]
    cohort = {"sheet": str(write_rows(tmp_path / "cohort.csv", rows)), "columns": "f", "centre": "site"}
    plan, names = planned(tmp_path, {"cohort": cohort, "split": {"external": "all but the largest"}})

    assert names == expected
    assert ("external" in parse_yaml(format_study(plan.study, tmp_path))["split"]) == (not expected)


def test_drawn_regions_leave_nothing_to_place(tmp_path):
    rows = [{"patient": f"P{n}", "outcome": n % 2, "image": "a.nii", "mask": "b.nii"} for n in range(20)]
    content = {"recipe": "new-hcc-ct", "cohort": str(write_rows(tmp_path / "cohort.csv", rows))}

    assert planned(tmp_path, content)[1] == []
    plan, names = planned(tmp_path, content | {"followup": {"most_lesions": 1}})
    assert (names, plan.study.followup) == (["followup > most_lesions"], None)


def test_a_recipe_on_ready_made_columns_gets_one_note(tmp_path):
    cohort = {"sheet": str(table_sheet(tmp_path / "cohort.csv", 0)), "columns": "f*"}
    content = {"recipe": "phlf-swe", "cohort": cohort, "images": {"swe": False}}

    assert planned(tmp_path, content)[1] == ["regions", "features"]


@pytest.mark.parametrize("recipe", recipe_names())
def test_a_recipe_has_no_unused_setting(recipe):
    assert named(load_study({"recipe": recipe}))[0] == []


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.yaml")), ids=lambda file: file.stem)
def test_a_file_that_the_first_release_filled_in_gets_no_note(file):
    assert named(load_study(file))[0] == []


FEATURE_VALUES = {
    "bin_width": 11,
    "bin_count": 5,
    "in_plane": True,
    "slice_axis": 2,
    "distances": [2],
    "symmetric_glcm": False,
    "weighting": "euclidean",
    "dependence_tolerance": 1,
    "intensity_shift": 50,
    "offsets": [2],
    "quantiles": [0.35],
}
CASE_VALUES = {"resample_mm": 1.7, "interpolator": "linear", "normalise": {"scale": 70}}
IBSI_VALUES = {"bin_start": -333, "aggregations": ["2.5D"], "ivh_bin_width": 9, "ivh_bin_count": 7}
IBSI_VALUES |= {"round_resampled": False}
FAMILIES = {
    "pyradiomics": [
        *({name: []} for name in ("shape", "firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm")),
        {"firstorder": ["Mean", "Maximum"]},
        *({"directional": [name]} for name in ("Quantile", "Energy", "JointEnergy", "LongRunEmphasis")),
    ],
    "ibsi": [{name: []} for name in ("firstorder", "histogram", "ivh", "glcm", "gldzm", "gldm")],
}


@pytest.mark.parametrize("seed", range(40))
def test_a_feature_key_is_named_just_when_no_feature_changes(seed):
    dice, mask = Dice(seed), ball(8).astype(bool)
    grid = Grid(mask.shape, (2.5, 1.2, 1.0))
    region = Region.from_mask(mask, grid)
    images = [Image(dice.random.integers(0, 200, mask.shape).astype(np.int16), grid) for _ in range(2)]
    convention = dice.one_of("pyradiomics", "pyradiomics", "ibsi")
    values = FEATURE_VALUES | CASE_VALUES | (IBSI_VALUES if convention == "ibsi" else {})
    base = {key: values[key] for key in dice.some_of(["in_plane", "resample_mm"], 0.4)}
    base |= {"convention": convention, "families": dice.one_of(*FAMILIES[convention])}
    override = dice.some_keys(0.3, distances=[[3]], intensity_shift=[9], bin_width=[40])
    base["filters"] = [{"filter": "original", "override": override}]

    def measured(features):
        study = Study.parse(SCANS | {"features": features})
        with collecting_notes():
            rows = [compute_features(image, region, study.features) for image in images]
        return {(at, name): row[name] for at, row in enumerate(rows) for name in row}, named(study)[0]

    before = measured(base)[0]
    # The directional bank is within slices already, so `in_plane` says of it what is true.
    settled = base.keys() | ({"in_plane"} if "directional" in base["families"] else set())
    for key in sorted(values.keys() - settled - {"resample_mm"}):
        after, names = measured(base | {key: values[key]})
        assert (f"features > {key}" in names) == (after == pytest.approx(before, nan_ok=True)), (key, base)
    for key in sorted(FEATURE_VALUES.keys() - override.keys() - settled - {"bin_count"}):
        after, names = measured(
            base | {"filters": [{"filter": "original", "override": {**override, key: values[key]}}]}
        )
        is_named = not {"features > filters", f"features > filters > item 1 > override > {key}"}.isdisjoint(names)
        assert is_named == (after == pytest.approx(before, nan_ok=True)), (key, base)
