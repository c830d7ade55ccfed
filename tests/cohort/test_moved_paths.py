"""A sheet whose paths start on another computer finds the files that came with it, and never another patient's."""

import random

import pytest
from support.commands import write_rows

from hepatomics.cohort import read_cohort
from hepatomics.cohort.paths import COPY_MARK, resolve_path_lists, resolve_paths


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "export"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def found(cells, folder):
    return [path.relative_to(folder).as_posix() if path.exists() else None for path in resolve_paths(cells, folder)]


@pytest.mark.parametrize(
    "start",
    [
        "C:\\Users\\anna\\Study\\",
        '"d:/Data/',
        "\\\\pacs\\share\\",
        "/Volumes/gone/x/",
        "~/gone/",
        "..\\old\\",
        "export/",
    ],
)
def test_the_files_below_the_sheet_are_found(folder, start):
    touch(folder, "scans/P1/ct.nrrd", "scans/P2/ct.nrrd", "P1/ct.nrrd")
    cells = [f"{start}Scans\\P{number}\\CT.nrrd" for number in (1, 2, 3)]
    assert found(cells, folder) == ["scans/P1/ct.nrrd", "scans/P2/ct.nrrd", None]


@pytest.mark.parametrize(
    ("files", "cells", "expected"),
    [
        (["ct.nrrd", "P1/ct.nrrd"], ["D:/s/P1/ct.nrrd", "D:/s/P2/ct.nrrd"], ["P1/ct.nrrd", None]),
        (["ct.nrrd"], ["D:/s/P1/ct.nrrd", "D:/s/P2/ct.nrrd"], [None, None]),
        (["ct.nrrd"], ["P2/ct.nrrd"], [None]),
        (["1/ct.nrrd", "2/ct.nrrd"], ["D:/Ghent/1/ct.nrrd", "D:/Leuven/2/ct.nrrd"], [None, None]),
        (["1/ct.nrrd", "2/ct.nrrd"], ["1/ct.nrrd", "D:/b/1/ct.nrrd", "D:/b/2/ct.nrrd"], ["1/ct.nrrd", None, None]),
        (["a/1.nrrd", "2.nrrd"], ["D:/s/a/1.nrrd", "D:/s/a/2.nrrd"], ["a/1.nrrd", None]),
        (["1.nrrd", "2.nrrd"], ["Z:/export/1.nrrd", "//pacs/x/Export/2.nrrd"], ["1.nrrd", "2.nrrd"]),
        (["../other/1.nrrd"], ["D:/s/../other/1.nrrd"], [None]),
    ],
)
def test_a_file_that_could_be_anothers_is_not_taken(folder, files, cells, expected):
    folder.mkdir()
    touch(folder, *files)
    assert found(cells, folder) == expected


def test_the_whole_sheet_decides_also_for_one_case_and_one_column(folder):
    touch(folder, "ct.nrrd", "P1.nrrd")
    rows = [
        {"patient": name, "image": f"D:/{name}/ct.nrrd", "ap": f"D:/ap/{name}.nrrd", "pv": f"D:/pv/{name}.nrrd"}
        for name in ("P1", "P2")
    ]
    first = read_cohort(write_rows(folder / "cohort.csv", rows)).subset([0])
    assert [first.paths(column)[0].exists() for column in ("image", "ap", "pv")] == [False] * 3


def test_each_of_a_cells_several_masks_is_found(folder):
    touch(folder, "m/1.nrrd", "m/2.nrrd", "R&D/3.nrrd")
    lists = resolve_path_lists(["D:/s/m/1.nrrd & D:/s/m/2.nrrd", "D:/s/R&D/3.nrrd"], folder)
    assert lists == ((folder / "m/1.nrrd", folder / "m/2.nrrd"), (folder / "R&D/3.nrrd",))


def test_a_folder_that_is_still_there_counts_unless_the_sheet_is_in_a_copy_of_it(folder, tmp_path):
    touch(tmp_path, "first/1.nrrd", "export/1.nrrd", "export/2.nrrd")
    cells = [str(tmp_path / f"first/{number}.nrrd") for number in (1, 2)]
    assert list(map(str, resolve_paths(cells, folder))) == cells
    touch(tmp_path, COPY_MARK)
    assert found(cells, folder) == ["1.nrrd", "2.nrrd"]


@pytest.mark.parametrize("seed", range(20))
def test_whatever_is_missing_each_patient_gets_their_own_file_or_none(folder, seed):
    chance = random.Random(seed)
    layout = chance.choice(["{c}/{p}/ct.nrrd", "scans/{c}/{p}.nrrd", "{c}/{p}/exam/ct.nrrd"])
    own = [layout.format(c=centre, p=patient) for centre in "AB" for patient in range(3)]
    present = [name for name in own if chance.random() < 0.6]
    strays = [name.split("/", chance.randint(1, 2))[-1] for name in chance.sample(own, 2)]
    touch(folder, *present, *strays)
    assert found([f"E:/study/{name}" for name in own], folder) == [name if name in present else None for name in own]
