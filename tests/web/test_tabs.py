"""A form changes what its user changed, whatever else has happened to the study since it was opened."""

import random

import pytest
from support.app import form_answers, write_study
from support.commands import write_rows
from support.forms import STUDY, alerts_of, open_tab

from hepatomics.study.loading import load_study

START = """
cohort: {centre: centre}
outcome: {column: grade, positive: [B]}
split: {test_share: 0.2}
images: {ct: {}}
features: {bin_count: 8}
clinical: {age: {unit: years, cuts: 50}}
"""


@pytest.fixture
def saved(tmp_path):
    rows = [
        {"patient": f"P{n}", "image": f"{n}.nii", "mask": f"m{n}.nii", "grade": "ABC"[n % 3], "died": n % 2}
        | {"centre": "NS"[n % 2], "date": f"2020-01-{n + 10}", "age": 40 + n, "years": 60 + n}
        for n in range(12)
    ]
    write_study(tmp_path / "s", START)
    for name in ("cohort", "second", "third"):
        write_rows(tmp_path / f"s/{name}.csv", rows)

    def saved(text=None):
        if text:
            write_study(tmp_path / "s", text)
        return load_study(tmp_path / "s/study.yaml")

    return saved


def test_a_page_left_open_resets_nothing(app, saved):
    old = open_tab(app, "settings")
    open_tab(app, "settings")({"split.test_share": 0.4, "validation.folds": 3, "seed": 7, "features.normalise": "yes"})
    since = saved()
    assert old({"title": "Renamed"}).status_code == 200
    assert (since.seed, since.validation.folds, since.split.test_share) == (7, 3, 0.4)
    assert saved() == since.model_copy(update={"title": "Renamed"})


@pytest.mark.parametrize(
    ("page", "theirs", "mine", "named"),
    [
        ("settings", {"seed": "7"}, {"seed": "8"}, "‘Seed’ is now ‘7’"),
        ("settings", {"split.method": "latest", "split.date": "date"}, {"split.test_share": "0.4"}, "Who is held out"),
        ("settings", {"binning": "bin_width", "features.bin_width": "5"}, {"features.bin_count": "9"}, "Grey levels"),
        ("settings", {"clinical.age.unit": "months"}, {"clinical.age.cuts": "60"}, "age: unit"),
        ("settings", {"new shell": "3"}, {"new shell": "5"}, "‘Margin (mm)’ is no longer asked"),
        ("columns", {"outcome.column": "died"}, {"positive values.grade": "C"}, "‘Outcome’ is now ‘died’"),
        ("columns", {"positive values.grade": "A"}, {"positive values.grade": "C"}, "Values that mean the event"),
        ("columns", {"fewer variables": "age"}, {"clinical.age.column": "years"}, "is no longer asked"),
        ("sheets", {"sheet": "s/second.csv"}, {"sheet": "s/third.csv"}, "‘Cohort sheet’ is now ‘s/second.csv’"),
        ("sheets", {"sheet": "s/second.csv"}, {"own centre": "Ghent"}, "Cohort sheet"),
    ],
)
def test_of_two_changes_to_one_setting_the_later_is_held_back(app, saved, page, theirs, mine, named):
    old = open_tab(app, page)
    assert open_tab(app, page)(theirs).status_code == 200
    since = saved()
    reply = old(mine)
    assert reply.status_code == 400 and named in alerts_of(reply.text)
    assert saved() == since
    if "no longer" not in named:
        kept = form_answers(reply.text)
        assert {name: kept[name][0] for name in mine} == mine
        assert app.post(f"{STUDY}/{page}", data=kept).status_code == 200
        shown = form_answers(app.get(f"{STUDY}/{page.replace('sheets', 'columns')}").text)
        assert {name: shown[name][0] for name in mine} == mine


def test_a_mistake_does_not_make_an_old_page_forget_what_it_showed(app, saved):
    old = open_tab(app, "settings")
    saved(f"{START}seed: 7")
    again = form_answers(old({"title": "Kept", "validation.repeats": "x"}).text)
    app.post(f"{STUDY}/settings", data={**again, "validation.repeats": 2})
    assert (saved().title, saved().seed, saved().validation.repeats) == ("Kept", 7, 2)


def test_answers_without_a_record_of_their_page_are_not_saved(app, saved):
    assert "out of date" in app.post(f"{STUDY}/settings", data={"seed": 3}).text
    assert saved().seed == 0


def test_random_saves_from_old_tabs_change_only_what_they_name(app, saved):
    values = {
        "settings": {"seed": [1, 2], "title": ["A", "B"], "validation.repeats": [2, 3], "split.test_share": [0.3, 0.4]},
        "columns": {"clinical.age.column": ["age", "years"], "images.ct.series": ["early", "late"]},
    }

    def flat(content, above=""):
        if not isinstance(content, dict):
            return {above[1:]: content}
        return {key: leaf for name, part in content.items() for key, leaf in flat(part, f"{above}.{name}").items()}

    saved(START.replace("{unit:", "{column: age, unit:"))
    choose = random.Random(1).choice
    tabs = []
    statuses = set()
    for _ in range(20):
        now = flat(saved().model_dump())
        page = choose(list(values))
        tabs.append((page, open_tab(app, page), now))
        page, send, then = choose(tabs)
        name = choose(list(values[page]))
        value = choose(values[page][name])
        status = send({name: value}).status_code
        is_clash = len({value, then[name], now[name]}) == 3
        assert status == (400 if is_clash else 200)
        assert flat(saved().model_dump()) == (now if is_clash or value == then[name] else now | {name: value})
        statuses.add(status)
    assert statuses == {200, 400}


def test_a_change_does_not_travel_along_an_alias(app, saved):
    saved("outcome: died\nimages:\n  a: &scan {series: one}\n  b: *scan\n  c: {<<: *scan}")
    open_tab(app, "columns")({"images.a.series": "two"})
    assert [source.series for source in saved().images.values()] == ["two", "one", "one"]
