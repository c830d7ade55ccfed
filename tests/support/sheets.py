"""Cohorts that never were a file."""

from pathlib import Path

import numpy as np

from hepatomics.cohort.files import cell_text
from hepatomics.cohort.loading import cohort_of_sheets
from hepatomics.cohort.sheet import Spreadsheet, column_names


def cohort_from_rows(rows, patient=None):
    records = list(rows)
    names = list(dict.fromkeys(name for record in records for name in record))
    cells = np.array([[cell_text(record.get(name)).strip() for name in names] for record in records], dtype=object)
    columns = tuple(column_names(list(map(str, names)), above=[]))
    sheet = Spreadsheet(Path("cohort.csv"), columns, cells, tuple(range(1, len(records) + 1)))
    return cohort_of_sheets(sheet, patient, None, None)
