"""Cohorts that never were a file."""

from pathlib import Path

import numpy as np

from hepatomics.cohort.files import cell_text
from hepatomics.cohort.identity import identified
from hepatomics.cohort.layout import column_names
from hepatomics.cohort.parts import SheetPart
from hepatomics.cohort.sheet import Spreadsheet, folded
from hepatomics.cohort.stacking import stacked
from hepatomics.study.cohort import CohortSettings


def cohort_from_rows(rows, patient=None):
    records = list(rows)
    names = list(dict.fromkeys(name for record in records for name in record))
    cells = np.array([[cell_text(record.get(name)).strip() for name in names] for record in records], dtype=object)
    columns = tuple(column_names([list(map(str, names))], key=folded))
    sheet = Spreadsheet(Path("cohort.csv"), columns, cells, tuple(range(1, len(records) + 1)))
    return identified(stacked([SheetPart.of(sheet)]), CohortSettings(patient=patient), [])
