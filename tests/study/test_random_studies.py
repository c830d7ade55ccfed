"""Random valid studies run, and each of their settings either changes the results or is named as unused.

STUDY_DRAWS=300 asks for more draws. The judge is the run itself, which knows nothing of the table of rules.
"""

import copy
import functools
import itertools
import json
import os
from dataclasses import dataclass
from unittest import mock

import pytest
from support.random_studies import Dice, draw_study, image_sheet, table_sheet

from hepatomics.assembly import planning
from hepatomics.commands import run
from hepatomics.errors import InputError
from hepatomics.report.contents import compose
from hepatomics.runtime.session import RunOptions
from hepatomics.study.loading import load_study
from hepatomics.study.yaml_file import read_yaml

DRAWS = int(os.environ.get("STUDY_DRAWS", "8"))
CHANGES_A_DRAW = 4
COHORTS = 6

# Values far from those that are drawn, and never a default. A step's keys go by the step's name.
OTHER_VALUES = {
    "study": {"seed": [4242], "features": [{"bin_width": 40}], "regions": [{"wide": {"grow_mm": 5}}]},
    "cohort": {"subgroups": ["stage"], "exclude": [{"P003": "motion"}], "limits": [{"age": {"at_most": 65}}]},
    "outcome": {"horizon": [12], "positive": ["0"]},
    "split": {"train": ["late"], "test_share": [0.4], "external": [["B"]]},
    "validation": {"folds": [4], "repeats": [3], "inner_folds": [4], "bootstrap": [5], "permutations": [1]},
    "selection": {"missing": ["neighbours"], "neighbours": [1], "reference_centre": ["B"], "harmonise": ["combat"]},
    "agreement": {"icc": [0.99], "shift_p": [0.99]},
    "variance": {"same_in": [0.6]},
    "correlation": {"above": [0.05], "method": ["pearson"]},
    "univariable": {"p": [1e-9], "test": ["mann-whitney", "welch"], "correction": ["bonferroni"], "at_most": [1]},
    "lasso": {"mix": [0.05], "folds": [2, 7], "rule": ["one standard error"]},
    "elimination": {"by": ["forest"], "at_most": [1], "folds": [2, 7]},
    "model": {"trees": [15], "classifier": ["tree", "ridge"], "screen_p": [1e-9]},
    "variable": {"at_cut": ["above"], "cuts": [[50]], "coding": [{"1": "90", "3": "90", "B": "A", "55": "90"}]},
    "image": {"leave_out": ["vessel"], "second_mask": ["second"], "organ_label": [7], "organ": ["liver"]},
    "region": {"trim_to_organ": [True], "largest_slice": [True]},
}


@dataclass
class Ran:
    numbers: dict
    unused: str
    written: dict


class Bench:
    """Runs studies on simulated sheets, each of which is made once."""

    def __init__(self, folder):
        self.folder = folder
        self.sheet = functools.cache(self._sheet)
        self.unchanged = functools.lru_cache(COHORTS)(self._unchanged)

    def _unchanged(self, text, kind, cohort):
        return self.run(json.loads(text), kind, cohort, as_typed=True)

    def _sheet(self, kind, cohort):
        path = self.folder / f"{kind}-{cohort}.csv"
        return image_sheet(path, cohort) if kind == "images" else table_sheet(path, cohort, rows_each=kind)

    def run(self, content, kind, cohort=0, **how):
        study = load_study(content, {"cohort": {"sheet": str(self.sheet(kind, cohort))}})
        return self.run_loaded(study, **how)

    def run_loaded(self, study, as_typed=False, drawn=False):
        """`as_typed` keeps the settings that are named as unused, so that they can show any effect that they have."""
        name_and_reset, publish, out = planning.without_unused, run.publish_report, self.folder / "out"

        def name_only(study, sheet):
            name_and_reset(study, sheet)
            return study

        def compose_only(results, overlays, folder, session, sections):
            results.save(folder / "results.json")
            compose(results, overlays, sections(results))

        with (
            mock.patch.object(planning, "without_unused", name_only if as_typed else name_and_reset),
            mock.patch.object(run, "publish_report", publish if drawn else compose_only),
        ):
            run.run_study(study, out, RunOptions(jobs=1))
        results = json.loads((out / "results.json").read_bytes())
        del results["study"]
        notes = results.pop("notes")
        unused = [text for group in notes if group["cause"] == "unused settings" for text in group["examples"]]
        tables = {name: (out / name).read_bytes() for name in ("predictions.csv", "features.csv", "excluded.csv")}
        return Ran({"results": results, **tables}, " ".join(unused), read_yaml(out / "study.yaml"))


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("random"))


def drawn_study(number):
    dice = Dice(number)
    kind = "images" if number % 6 == 5 else dice.one_of(1, 1, 3)
    return draw_study(dice, images=kind == "images"), kind


def sections_of(study):
    """Each section's path, and its kind as in OTHER_VALUES."""
    yield (), "study"
    yield from (((name,), name) for name in ("cohort", "outcome", "split", "validation"))
    selections = {("selection",): study["selection"]}
    for name, model in study["models"].items():
        yield ("models", name), "model"
        if "selection" in model:
            selections["models", name, "selection"] = model["selection"]
    for path, selection in selections.items():
        yield path, "selection"
        yield from (((*path, "steps", at), step["step"]) for at, step in enumerate(selection.get("steps", ())))
    for group, kind in (("clinical", "variable"), ("images", "image"), ("regions", "region")):
        yield from (((group, name), kind) for name in study.get(group, ()))


def changed(study, path, value):
    section = study = copy.deepcopy(study)
    for key in path[:-1]:
        section = section[key]
    section[path[-1]] = value
    return study


def is_named(path, unused):
    """By itself, or with the whole section that holds it."""
    words = [f"item {key + 1}" if isinstance(key, int) else key for key in path]
    return any(f"'{' > '.join(words[:end])}'" in unused for end in range(1, len(words) + 1))


def waits_for_its_occasion(study, kind, path):
    """Simulated scans leave no gap to fill, and plain regression needs inner folds only to fall back on ridge."""
    if path[-1] in ("missing", "neighbours"):
        return kind == "images"
    plain = [model.classifiers == ("logistic",) for model in load_study(study).models.values()]
    return path[-1] == "inner_folds" and (any(plain) or not plain)


def judge(bench, study, kind, path, values):
    """A key that acts need not do so on every cohort, so it gets several. A key named as unused acts on none."""
    for cohort, value in itertools.product(range(COHORTS), values):
        other = changed(study, path, value)
        try:
            if load_study(other) == load_study(study):
                return "same"
            after = bench.run(other, kind, cohort, as_typed=True)
            before = bench.unchanged(json.dumps(study), kind, cohort)
        except InputError:
            return "refused"
        if is_named(path, after.unused):
            assert after.numbers == before.numbers, f"{path} is named as unused, but acts in {study}"
            return "unused"
        if after.numbers != before.numbers:
            return "acts"
        if waits_for_its_occasion(study, kind, path):
            return "waits"
    pytest.fail(f"{path} changes nothing, and is not named, in {study}")


@pytest.mark.parametrize("number", range(DRAWS))
def test_a_random_study_runs_and_its_written_file_repeats_it(bench, number):
    study, kind = drawn_study(number)
    # Not for the test below: a step can be left with nothing to do by those before it.
    study["selection"]["steps"] = Dice(number, 2).shuffled(study["selection"]["steps"])
    first = bench.run(study, kind, drawn=number % 20 == 19)
    again = bench.run_loaded(load_study(bench.folder / "out" / "study.yaml"))

    assert again.unused == ""
    assert (again.numbers, again.written) == (first.numbers, first.written)
    if first.unused:
        assert bench.run(study, kind, as_typed=True).numbers == first.numbers


@pytest.mark.parametrize("number", range(DRAWS))
def test_each_setting_acts_or_is_refused_or_is_named(bench, number):
    study, kind = drawn_study(number)
    changes = [
        ((*path, key), values) for path, section in sections_of(study) for key, values in OTHER_VALUES[section].items()
    ]
    verdicts = []
    for path, values in Dice(number, 1).shuffled(changes):
        verdicts.append(judge(bench, study, kind, path, values))
        if verdicts.count("acts") + verdicts.count("unused") == CHANGES_A_DRAW:
            return
    pytest.fail(f"Too few changes to {study} could be judged: {verdicts}")
