"""Codes, the key, and what must not reach the folder."""

import os
import shutil

import pydicom
import pytest
from support.dicom import write_rtstruct
from support.exports import Exam, codes_of, everything_in, rows_of, run_import, save_as_excel

from hepatomics import InputError
from hepatomics.pacs import key
from hepatomics.pacs.kept_columns import kept_column
from hepatomics.pacs.sheets import read_sheet

NAME = "Quillfeather"
NUMBER = "48151623"
TEXTS = ("LO", "SH", "ST", "LT", "UT", "PN")


def test_nothing_planted_is_found_in_the_folder(tmp_path):
    fields = {entry[4]: entry[0] for tag, entry in pydicom.datadict.DicomDictionary.items() if tag >> 16 in (8, 16, 24)}
    planted = {name: f"{NAME[:7]} {NUMBER}" for name, kind in fields.items() if name and kind in TEXTS}
    planted |= {name: "20190312" for name, kind in fields.items() if name and kind == "DA"}
    planted |= {"KVP": NUMBER, "EchoTime": "20190312", "Manufacturer": "Zenobia", "ManufacturerModelName": "12.03.19"}
    planted |= {"PatientID": f"00{NUMBER}", "PatientName": f"{NAME}^Zenobia", "PatientBirthDate": "19470316"}
    del planted["SeriesDescription"]
    exam = Exam(tmp_path / "export" / f"{NAME} 2019-03-12", headers=planted)
    exam.series(2, f"portal {NAME} 12.03.2019")
    exam.series(int(NUMBER), "Zenobia")
    broken = exam.series(4)[1]
    broken.rename(broken.with_name("481516.dcm")).write_bytes(b"")
    exam.series(5, Modality="ZENOBIA")
    shapes = {f"tumour {NAME}": [[(-9, 20.7, 0), (-6, 20.7, 0), (-6, 22.7, 0), (-9, 22.7, 0)]]}
    write_rtstruct(exam.folder / f"{NAME}.dcm", shapes, **exam.identity())
    sheet = f"MRN,Name,Surgery,Relapse,vetc,{NAME}\n{NUMBER},{NAME},2019-03-20,2020-01-05,1,x\n"
    (tmp_path / "list.csv").write_text(sheet + "9081726354,Thistlewood,2018-07-01,,0,y\n")
    summary = run_import(tmp_path, sheet="list.csv", date="Surgery", keep=["vetc", "Relapse"])
    assert (summary.scans, summary.masks, summary.without_scans) == (2, 1, 1)
    content = everything_in(tmp_path / "out")
    secrets = [NAME[:7], "zenobia", "thistlewood", "481516", "4.8151", "9081726354", "1947", "2019", "2020", "12.03"]
    secrets += ["1.2.826", "1.2.3.4", str(tmp_path), key.StudyKey(tmp_path / "key.csv").secret]
    assert [secret for secret in secrets if secret.lower().encode() in content] == []
    assert NAME in (tmp_path / "key.csv").read_text(encoding="utf-8")
    scan = next((tmp_path / "out/scans").rglob("*.nrrd")).read_bytes()
    assert scan.partition(b"\n\n")[2][3:8] == bytes(5), "gzip's header holds neither a name nor a time"


def test_the_key_is_private_before_anything_is_written_to_it(tmp_path, monkeypatch):
    Exam(tmp_path / "export").series(2)
    modes = []
    write = key.write_table

    def watching(rows, path, *arguments, **keywords):
        modes.append(path.stat().st_mode & 0o777)
        write(rows, path, *arguments, **keywords)

    monkeypatch.setattr(key, "write_table", watching)
    (tmp_path / "key.csv").touch(0o644)
    run_import(tmp_path)
    modes.append((tmp_path / "key.csv").stat().st_mode & 0o777)
    assert modes == [0o666 if os.name == "nt" else 0o600] * 2


@pytest.mark.parametrize(
    "places",
    [
        {"key": "out/key.csv"},
        {"key": "link/deep/key.csv"},
        {"key": "export/key.csv"},
        {"key": "list.csv"},
        {"out": "export/out"},
        {"out": "."},
        {"out": "used"},
        {"sheet": "out/list.csv"},
    ],
    ids=str,
)
def test_unsafe_places_are_refused(tmp_path, places):
    Exam(tmp_path / "export").series(2)
    for name in ("out/list.csv", "list.csv", "used/cohort.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("patient,a\n0048151623,1\n")
    (tmp_path / "link").symlink_to(tmp_path / "out")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(InputError):
        run_import(tmp_path, **places)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.name != "lock"}


def test_a_lost_a_foreign_and_an_outdated_key_are_refused(tmp_path):
    Exam(tmp_path / "export", "101").series(2)
    run_import(tmp_path)
    run_import(tmp_path, out="other", key="foreign.csv")
    shutil.copy(tmp_path / "key.csv", tmp_path / "old.csv")
    Exam(tmp_path / "export", "102").series(2)
    run_import(tmp_path)
    for name, words in {"lost.csv": "no such key", "foreign.csv": "another import", "old.csv": "older copy"}.items():
        with pytest.raises(InputError, match=words):
            run_import(tmp_path, key=name)
    assert not (tmp_path / "lost.csv").exists()


def test_codes_hide_the_order_and_survive_excel_and_later_imports(tmp_path):
    numbers = [f"00{500 + number}" for number in range(12)]
    for place, number in enumerate(numbers):
        Exam(tmp_path / "export", number, f"Name{place:02}", f"201901{place + 10}").series(2)
    run_import(tmp_path)
    run_import(tmp_path, out="again", key="second.csv")
    codes = codes_of(tmp_path)
    in_order = [codes[number] for number in numbers]
    assert sorted(in_order) == [f"P{number:04}" for number in range(1, 13)] != in_order
    assert {row["hospital_number"][1:]: row["patient"] for row in rows_of(tmp_path / "second.csv")} != codes
    mangled = [row | {"hospital_number": row["hospital_number"][3:]} for row in rows_of(tmp_path / "key.csv")]
    save_as_excel(tmp_path / "key.csv", mangled[::-1])
    Exam(tmp_path / "later", "00499").series(2)
    Exam(tmp_path / "later", "00503", "Name03", "20180101").series(2)
    assert run_import(tmp_path, export="later").scans == 14
    assert codes_of(tmp_path) == codes | {"00499": "P0013"}


@pytest.mark.parametrize(
    ("one", "other", "patients"),
    [
        ({"PatientID": "1"}, {"PatientID": "2"}, 2),
        ({"PatientName": "Mueller^Jo"}, {"PatientName": "MULLER^JOANNA"}, 1),
        ({"PatientBirthDate": "19470316"}, {"PatientBirthDate": "19470613"}, 1),
        ({"IssuerOfPatientID": "North"}, {"IssuerOfPatientID": "South"}, 2),
        ({"IssuerOfPatientID": "North"}, {}, 1),
        ({"PatientName": "A^B", "PatientBirthDate": "19500101"}, {"PatientName": "C^D"}, 2),
        ({"PatientID": "0123"}, {"PatientID": "123"}, 1),
        ({"PatientID": "0123", "PatientName": "A^B"}, {"PatientID": "123"}, 2),
        ({"PatientID": "", "PatientName": "Case1"}, {"PatientID": "", "PatientName": "Case2"}, 2),
        ({"PatientID": "ANON", "PatientName": "Anonymous"}, {"PatientID": "ANON", "PatientName": "Anonymous"}, 2),
    ],
)
def test_who_is_one_patient(tmp_path, one, other, patients):
    for headers in (one, other):
        Exam(tmp_path / "export", headers=headers).series(2)
    summary = run_import(tmp_path)
    assert (summary.patients, summary.exams) == (patients, 2)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Surname", "Abel|Baker"),
        ("Hospital No", "1|2"),
        ("who", "Zenobia Quillfeather|Ann Other"),
        ("remark", "saw Mrs Quillfeather|none"),
        ("ref", "48151623|7"),
        ("contact", "4471234567|4479876543"),
        ("specimen", "S19-00412|S19-00977"),
        ("a", "S21-1234|S21-2871"),
        ("b", "H123/21|none"),
        ("c", "1234/21|2871/21"),
        ("f", "21S1234|21S2871"),
        ("d", "21-1234|21-2871"),
        ("pathology", "1234|2871"),
        ("e", "1062021|13062021"),
        ("last_seen", "44348|lost"),
        ("history", "resected on 12/03/2019|none"),
        ("seen", "March 2019|May 2019"),
        ("relapse", "01/02/2019|03/04/2019"),
    ],
)
def test_a_named_column_that_identifies_is_refused_without_being_quoted(tmp_path, heading, cells):
    Exam(tmp_path / "export").series(2)
    first, second = cells.split("|")
    (tmp_path / "list.csv").write_text(f"MRN,{heading}\n48151623,{first}\n77001,{second}\n")
    with pytest.raises(InputError, match=heading) as refusal:
        run_import(tmp_path, sheet="list.csv", keep=[heading])
    assert len(first) < 2 or first not in refusal.value.problem
    assert not (tmp_path / "out/cohort.csv").exists()


def test_a_date_that_excel_saved_as_a_number_becomes_an_interval(tmp_path):
    Exam(tmp_path / "export", date="20190312").series(2)
    (tmp_path / "list.csv").write_text("MRN,relapse date\n48151623,43546\n")
    run_import(tmp_path, sheet="list.csv", keep=["relapse date"])
    assert rows_of(tmp_path / "out/cohort.csv")[0]["relapse date_days"] == "10"


@pytest.mark.parametrize(
    ("heading", "cells", "are_dates"),
    [
        ("last_seen", "44348|44400|44500|44600", True),
        ("geb", "19876|23456.0|", True),
        ("afp drawn", "|".join(str(44348 + 37 * row) for row in range(8)), True),
        ("afp", "44000|44348", False),
        ("tumour_volume", "44348|41250|38712", False),
        ("volume_mm3", "144348|241251", False),
        ("x", "44000|38000|41250", False),
        ("x", "3.2|44348|45|773101|>1210", False),
        ("x", "44000 ng/mL|400-1000|<20|44000/μL|1.2E+05|120x10^9/L|0.123456|-12345", False),
        ("pathology", "T1bN0M0|G2|1-2|CK19", False),
    ],
)
def test_numbers_are_dates_only_if_they_are_no_measurements(tmp_path, heading, cells, are_dates):
    (tmp_path / "list.csv").write_text(f"MRN,{heading}\n" + "".join(f"7,{cell}\n" for cell in cells.split("|")))
    column = kept_column(read_sheet(tmp_path / "list.csv"), heading)
    expected = (f"{heading}_days", []) if are_dates else (heading, cells.split("|"))
    assert (column.name, list(column.cells)) == expected
