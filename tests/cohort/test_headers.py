"""Headers of several rows give the same columns, however the sheet is saved."""

import csv
import zipfile

import openpyxl
import pandas as pd
import pytest
from support.refusals import noted

from hepatomics.cohort import read_cohort

# Each row is cut at |. A cell ^ is merged with the one above, and < with the one on its left.
LAYOUTS = {
    "phases": (
        "patient|outcome|Arterial|<|Portal|<\n^|^|mean|sd|mean|sd",
        "Arterial_mean Arterial_sd Portal_mean Portal_sd",
    ),
    "mostly tall": ("patient|outcome|age|size|afp|Portal|<\n^|^|^|^|^|mean|sd", "age size afp mean sd"),
    "half tall": ("patient|outcome|age|Portal|<|<|<\n^|^|^|a|b|c|d", "age a b c d"),
    "heading over one": (
        "patient|Pathology|Arterial|<|Portal|<\n^|outcome|mean|sd|mean|max",
        "Arterial_mean sd Portal_mean max",
    ),
    "all under headings": ("Who|What|Arterial|Portal|<\npatient|outcome|mean|mean|sd", "Arterial_mean Portal_mean sd"),
    "title": ("Our study|<|<|<|<|<\npatient|outcome|AP|<|PV|<\n^|^|a|b|a|b", "AP_a AP_b PV_a PV_b"),
    "readers": ("patient|outcome|Size|<|Grade|<\n^|^|1|2|1|2", "Size_1 Size_2 Grade_1 Grade_2"),
    "three rows": (
        "patient|outcome|AP|<|<|<|PV|<\n^|^|core|<|rim|<|core|<\n^|^|a|b|a|b|a|b",
        "AP_core_a AP_core_b rim_a rim_b PV_core_a PV_core_b",
    ),
    "units": ("patient|outcome|albumin|afp|inr\n^|^|g/L|(ng/mL)|-", "albumin_(g/L) afp_(ng/mL) inr"),
}


def as_xlsx(path, grid):
    book = openpyxl.Workbook()
    for cells in grid:
        book.active.append([None if cell in ("^", "<") else cell for cell in cells])
    for top, left, bottom, right in merges(grid):
        book.active.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(path)


def merges(grid):
    for top, cells in enumerate(grid):
        for left in (left for left, cell in enumerate(cells) if cell not in ("^", "<")):
            bottom, right = top, left
            while bottom + 1 < len(grid) and grid[bottom + 1][left] == "^":
                bottom += 1
            while right + 1 < len(cells) and cells[right + 1] == "<":
                right += 1
            if (bottom, right) != (top, left):
                yield top, left, bottom, right


def as_csv(path, grid):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["" if cell in ("^", "<") else cell for cell in cells] for cells in grid])


def as_ods(path, grid):
    def cell(value):
        if value in ("^", "<"):
            return "<table:covered-table-cell/>"
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, cells))}</table:table-row>" for cells in grid)
    table = f'<office:spreadsheet><table:table table:name="A">{rows}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f"<office:document-content><office:body>{table}</office:body></office:document-content>"
        )


WRITERS = {
    "a.xlsx": as_xlsx,
    "a.csv": as_csv,
    "a.ods": as_ods,
    "xlsx.xls": as_xlsx,
    "text.xls": as_csv,
    "xlsx.csv": as_xlsx,
}


@pytest.mark.parametrize("file", WRITERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_column_keeps_its_name_and_its_values(tmp_path, layout, file):
    header, names = LAYOUTS[layout]
    names = [name.replace("_(", " (") for name in names.split()]
    body = [[f"P{row}", row % 2, *(10 * row + n + 0.5 for n in range(len(names)))] for row in range(6)]
    WRITERS[file](tmp_path / file, [line.split("|") for line in header.split("\n")] + body)
    cohort = read_cohort(tmp_path / file)
    assert cohort.columns == ("patient", "outcome", *names)
    assert cohort.patients == tuple(cells[0] for cells in body)
    assert cohort.matrix(cohort.columns[1:]).tolist() == [cells[1:] for cells in body]


@pytest.mark.parametrize("file", ["a.csv", "a.xlsx"])
def test_two_levels_of_columns_as_pandas_writes_them(tmp_path, file):
    columns = pd.MultiIndex.from_product([["AP", "PV"], ["mean", "sd"]])
    values = [[row + 0.25 * n for n in range(4)] for row in range(5)]
    frame = pd.DataFrame(values, pd.Index(list("ABCDE"), name="patient"), columns)
    (frame.to_csv if file == "a.csv" else frame.to_excel)(tmp_path / file)
    cohort = read_cohort(tmp_path / file)
    assert cohort.patients == tuple("ABCDE")
    assert cohort.matrix(["AP_mean", "AP_sd", "PV_mean", "PV_sd"]).tolist() == values


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ('"","patient","x"\n"1","A",5\n"2","B",6\n"3","C",7\n', ("unnamed_1", "patient", "x")),
        ("patient,x,\nA,pending,ask\nB,6,\nC,7,\n", ("patient", "x", "unnamed_3")),
        ("patient,x,x\nA,high,low\nB,low,low\nC,low,high\n", ("patient", "x", "x")),
        ("patient,x,y\nA,,\nB,6,1\nC,7,2\n", ("patient", "x", "y")),
        ("patient,sex,side\nA,m,l\nB,f,r\nC,m,r\n", ("patient", "sex", "side")),
    ],
)
def test_a_first_patient_is_never_taken_for_a_header(tmp_path, text, columns):
    (tmp_path / "a.csv").write_text(text)
    cohort, _ = noted(read_cohort, tmp_path / "a.csv")
    assert (cohort.columns, cohort.patients) == (columns, ("A", "B", "C"))
