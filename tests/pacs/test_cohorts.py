"""The sheet's patients and examinations, the user's corrections, and the way into a study."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from support.exports import Exam, codes_of, rows_of, run_import, save_as_excel

import hepatomics
from hepatomics import InputError
from hepatomics.assembly.planning import plan_study
from hepatomics.assembly.tables import dataset_of
from hepatomics.learning import assign_sets
from hepatomics.pacs.review import _settled_with_their_group, confirm_phase, protocol_groups
from hepatomics.pacs.series_table import ListedScan
from hepatomics.pacs.vocabulary import Phase
from hepatomics.readers import read_image
from hepatomics.runtime.monitor import Monitor
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.study.loading import load_study


def cohort_of(root, file="out/cohort.csv"):
    """By hospital number."""
    numbers = {code: number for number, code in codes_of(root).items()}
    return {numbers[row["patient"]]: row for row in rows_of(root / file)}


def filled(value):
    return np.full((4, 8, 10), value, np.int16)


def value_of(path):
    return int(read_image(path).voxels.max())


def test_the_last_examination_within_the_window_is_chosen(tmp_path):
    for value, date in enumerate(["20190101", "20190220", "20190305", "20190311"], start=1):
        Exam(tmp_path / "export", "000111", date=date).series(2, "portal", filled(value))
    Exam(tmp_path / "export", "000111", date="20190309").series(2, Modality="US")
    Exam(tmp_path / "export", "000222", date="20180101").series(2, "portal")
    Exam(tmp_path / "export", "000444", date="20190101").series(2, "portal")
    rows = "1;111;10.03.2019;20.03.2019;1,5\n2;222;25.03.2019;;1.200\n3;333;25.03.2019;26.03.2019;<5\n"
    (tmp_path / "list.csv").write_text(f"Nr;Fall;OP;Rezidiv;AFP\n{rows}")
    summary = run_import(tmp_path, sheet="list.csv", match="Fall", date="OP", keep=["afp", "Rezidiv"])
    cohort = cohort_of(tmp_path)
    assert cohort.keys() == {"000111", "000222", "333"}
    assert value_of(tmp_path / "out" / cohort["000111"]["ct_portal"]) == 3
    assert [cohort["000111"][name] for name in ("ct_days_before", "Rezidiv_days", "AFP")] == ["5", "10", "1.5"]
    assert cohort["000222"]["why_no_scan"].startswith("no examination")
    assert (cohort["333"]["why_no_scan"], cohort["333"]["AFP"]) == ("no scans", "<5")
    assert (summary.without_scans, summary.not_in_sheet) == (2, 1)
    assert not (tmp_path / "out/scans" / codes_of(tmp_path)["000444"]).exists()

    code = cohort["333"]["patient"]
    Exam(tmp_path / "later", "000333", date="20190301").series(2, "portal", filled(9))
    run_import(tmp_path, export="later", sheet="list.csv", match="Fall", date="OP", within=500)
    cohort = cohort_of(tmp_path)
    assert (cohort["000333"]["patient"], cohort["000333"]["AFP"]) == (code, "<5")
    assert value_of(tmp_path / "out" / cohort["000333"]["ct_portal"]) == 9
    assert cohort["000222"]["ct_days_before"] == "448"


def test_a_number_that_fits_two_patients_matches_neither_unless_an_accession_number_tells(tmp_path):
    exams = [Exam(tmp_path / "export", "5150", headers={"IssuerOfPatientID": issuer}) for issuer in ("A", "B")]
    exams.append(Exam(tmp_path / "export", "5150", date="20200101", headers={"IssuerOfPatientID": "B"}))
    for value, exam in enumerate(exams, start=1):
        exam.series(2, "portal", filled(value))
    (tmp_path / "list.csv").write_text(f"MRN,Accession,a\n5150,,1\n5150,{exams[2].accession},2\n")
    run_import(tmp_path, sheet="list.csv", keep=["a"])
    rows = {row["a"]: row for row in rows_of(tmp_path / "out/cohort.csv")}
    assert "fit 2 patients" in rows["1"]["why_no_scan"]
    assert value_of(tmp_path / "out" / rows["2"]["ct_portal"]) == 3


@pytest.mark.parametrize(
    ("rows", "words"), [("999,1", "was found"), ("48151623,1\n1.23E+11,0", "rounded"), ("48151623,1\n,0", "Row 3")]
)
def test_a_sheet_that_cannot_be_matched_is_refused(tmp_path, rows, words):
    Exam(tmp_path / "export").series(2)
    (tmp_path / "list.csv").write_text(f"MRN,a\n{rows}\n")
    with pytest.raises(InputError, match=words):
        run_import(tmp_path, sheet="list.csv")


def two_unnamed_phases(folder, number, date="20190312"):
    exam = Exam(folder, number, date=date)
    exam.series(2, "liver", filled(2), SliceThickness=2.5)
    exam.series(3, "liver", filled(3), SliceThickness=2.5)


def test_edits_saved_by_excel_survive_later_imports(tmp_path):
    for number in ("701", "702", "703"):
        two_unnamed_phases(tmp_path / "export", number)
    two_unnamed_phases(tmp_path / "export", "701", "20190601")
    assert run_import(tmp_path).unsure == 8
    code = codes_of(tmp_path)["701"]
    scans = rows_of(tmp_path / "out/series.csv")
    next(row for row in scans if row["scan"] == f"{code}_2_2").update(phase="Portal", remark="gut, geprüft")
    save_as_excel(tmp_path / "out/series.csv", scans[::-1])
    cohort = cohort_of(tmp_path)
    cohort["701"].update(ct_exam=f"{code}_2", size="3,5", ct_slice_thickness_mm="02. Mai")
    save_as_excel(tmp_path / "out/cohort.csv", [cohort["702"] | {"size": "12,25"}, cohort["701"]])
    two_unnamed_phases(tmp_path / "export", "704")
    for _ in range(2):
        assert run_import(tmp_path).unsure == 9
        cohort = cohort_of(tmp_path)
        assert {number: row["size"] for number, row in cohort.items()} == {"701": "3.5", "702": "12.25", "704": ""}
        assert (
            cohort["701"]["ct_portal"].endswith(f"{code}_2_2.nrrd") and cohort["701"]["ct_slice_thickness_mm"] == "2.5"
        )
        (edited,) = [row for row in rows_of(tmp_path / "out/series.csv") if row["confirmed"]]
        assert (edited["phase"], edited["remark"]) == ("portal", "gut, geprüft")
    save_as_excel(tmp_path / "out/series.csv", [edited | {"phase": "protal"}])
    with pytest.raises(InputError, match="Did you mean 'portal'"):
        run_import(tmp_path)


def test_a_groups_confirmation_spares_a_dissenter_and_an_entered_mask_follows_its_scan(tmp_path):
    for number in ("701", "702", "703"):
        two_unnamed_phases(tmp_path / "export", number)
    run_import(tmp_path)
    out = tmp_path / "out"
    first, second = protocol_groups(out)
    confirm_phase(out, "arterial", group=first.code)
    confirm_phase(out, "portal", group=second.code)
    rows = [row | {"ct_portal_mask": f"on {row['ct_portal']}"} for row in rows_of(out / "cohort.csv")]
    save_as_excel(out / "cohort.csv", rows)
    confirm_phase(out, "delayed", group=second.code)
    confirm_phase(out, "portal", group=first.code)
    confirm_phase(out, "other", scans=[second.scans[0].code])
    unplaced, *others = rows_of(out / "cohort.csv")
    assert [(row["ct_delayed_mask"], row.get("ct_portal_mask", "")) for row in others] == [
        (f"on {row['ct_delayed']}", "") for row in others
    ]
    assert unplaced["masks_without_a_phase"].startswith(rows[0]["ct_portal_mask"]) and not unplaced["ct_delayed_mask"]

    proposals = [Phase.PORTAL, Phase.PORTAL, Phase.ARTERIAL, Phase.UNSURE]
    scans = [ListedScan("P", "E", SimpleNamespace(proposed=one, modality="CT"), one) for one in proposals]
    for chosen in ("portal", "delayed"):
        assert _settled_with_their_group(scans, chosen) == [*scans[:2], scans[3]]


def test_one_confirmation_settles_all_who_were_scanned_alike(tmp_path):
    stages = set()

    class Watching(Monitor):
        def advance(self, stage, done, total):
            stages.add((stage, done == total))

    for number in ("701", "702", "703"):
        two_unnamed_phases(tmp_path / "export", number)
    Exam(tmp_path / "export", "704").series(2, "liver")
    run_import(tmp_path, monitor=Watching())
    assert len(stages) == 4
    first, second, lone = protocol_groups(tmp_path / "out")
    assert [len(group.scans) for group in (first, second, lone)] == [3, 3, 1]
    with Image.open(first.scans[0].thumbnail) as thumbnail:
        assert thumbnail.size == (672, 224)
    confirm_phase(tmp_path / "out", "delayed", scans=[second.scans[0].code])
    assert confirm_phase(tmp_path / "out", "portal", group=second.code).unsure == 4
    with pytest.raises(InputError, match="no phase of CT"):
        confirm_phase(tmp_path / "out", "T2", group=first.code)
    two_unnamed_phases(tmp_path / "later", "705")
    run_import(tmp_path, export="later")
    assert [scan.phase for scan in protocol_groups(tmp_path / "out")[1].scans] == ["delayed", *["portal"] * 3]
    assert value_of(tmp_path / "out" / cohort_of(tmp_path)["705"]["ct_portal"]) == 3


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    root = tmp_path_factory.mktemp("import")
    values = {"unenhanced": 1, "arterial": 2, "portal": 3}
    for place, number in enumerate(["9001", "9002", "9003", "9004"]):
        exam = Exam(root / "export", number, date=f"201{8 - place}0301")
        for phase, value in values.items():
            exam.series(value, phase, filled(value), Manufacturer="SIEMENS", KVP=100)
    Exam(root / "export", "9001", date="20180610").series(2, "arterial", filled(4))
    exam = Exam(root / "export", "9001", date="20180302", headers={"Modality": "MR"})
    exam.series(5, "t1 arterial", filled(5))
    exam.series(6, "t1 hepatobiliary", filled(6))
    Exam(root / "export", "9005").series(2, "arterial")
    Exam(root / "export", "9006").series(2)
    Exam(root / "export", "9999").series(2, "portal")
    (root / "list.csv").write_text("MRN,VETC\n" + "".join(f"900{number},{number % 2}\n" for number in range(1, 8)))
    run_import(root, sheet="list.csv", keep=["VETC"])
    return root


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("vetc-ct", {"image": 3}),
        ("recurrence-ct", {"unenhanced_image": 1, "arterial_image": 2, "portal_image": 3}),
        ("mvi-mri", {"ap_image": 5, "hbp_image": 6}),
        ("new-hcc-ct", {"image": 2, "followup": 4}),
    ],
)
def test_init_fills_each_recipes_sheet(imported, recipe, expected):
    hepatomics.init(recipe, imported / recipe, patients=imported / "out")
    row = cohort_of(imported, f"{recipe}/cohort.csv")["9001"]
    assert {column: value_of(imported / recipe / row[column]) for column in expected} == expected
    assert row.get("interval_days") == ("101" if recipe == "new-hcc-ct" else None)
    assert row.get("kvp") == (None if recipe == "mvi-mri" else "100")


def test_a_study_leaves_out_with_the_imports_reasons_and_splits_by_the_order_in_time(imported, tmp_path):
    study_file, _ = hepatomics.init("vetc-ct", tmp_path, patients=imported / "out")
    study = load_study(study_file, {"split": {"date": "time_order", "test_share": 0.5}})
    with open_session(RunOptions(1)) as session:
        plan = plan_study(study, session, tmp_path)
    numbers = {code: number for number, code in codes_of(imported).items()}
    assert {numbers[one["patient"]]: one["cause"] for one in plan.exclusions.records()} == {
        "9005": "missing phase",
        "9006": "unsure phase",
        "9007": "no scans",
        "9999": "patient not matched",
    }
    sets = assign_sets(dataset_of(plan.study, plan.cohort, {}), plan.study)
    by_number = {numbers[code]: name for code, name in zip(plan.cohort.patients, sets, strict=True)}
    assert by_number == {"9001": "test", "9002": "test", "9003": "train", "9004": "train"}


def test_an_import_holds_no_elastography(imported, tmp_path):
    with pytest.raises(InputError, match="no CT or MRI"):
        hepatomics.init("phlf-swe", tmp_path, patients=imported / "out")
