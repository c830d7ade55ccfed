"""A cohort sheet as a table of text, with typed access to its columns."""

from hepatomics.cohort.guessing import sheet_from_folder
from hepatomics.cohort.loading import open_sheets, read_cohort
from hepatomics.cohort.table import Cohort, SheetColumn
from hepatomics.cohort.writing import write_table

__all__ = ["Cohort", "SheetColumn", "open_sheets", "read_cohort", "sheet_from_folder", "write_table"]
