"""Each file in a cell of several masks is held to the app's folders."""

import pytest
from support.commands import write_rows
from support.refusals import refusal

from hepatomics.causes import Cause
from hepatomics.cohort import read_cohort
from hepatomics.web.workspace.confinement import confine_sheet
from hepatomics.web.workspace.folders import Folders


@pytest.mark.parametrize("mark", ["&", ";"])
@pytest.mark.parametrize("columns", [(["mask"], []), ([], ["mask"])], ids=["file", "clinical"])
def test_a_second_mask_outside_the_folders(tmp_path, mark, columns):
    home = tmp_path / "home"
    home.mkdir()
    for file in (home / "a.nii", home / "b.nii", tmp_path / "c.nii"):
        file.touch()

    def confine(second):
        sheet = write_rows(home / "cohort.csv", [{"patient": "P", "mask": f"a.nii{mark}{second}"}])
        confine_sheet(read_cohort(sheet), *columns, Folders(home))

    confine("b.nii")
    for second in ("../c.nii", tmp_path / "c.nii"):
        refusal(Cause.OUTSIDE_THE_FOLDERS, confine, second)
