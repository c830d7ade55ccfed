import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.cohorts import tiny_sheet

import hepatomics
from hepatomics.causes import Cause
from hepatomics.errors import InputError, Note
from hepatomics.runtime.cache import Cache
from hepatomics.runtime.entries import as_entry, from_entry
from hepatomics.spatial import Grid

PRINT_KEY = """
import sys
from hepatomics.assembly.case_job import CaseJob
from hepatomics.assembly.kind import kind_of
from hepatomics.cohort import read_cohort
from hepatomics.study.loading import load_study
extraction = load_study({"images": {"a": {}}}).extraction
(case,) = kind_of(extraction).cases(read_cohort(sys.argv[1]), extraction)
print(CaseJob(case, extraction, None).identify("features")[1])
"""


def test_an_entry_gives_back_each_value_with_its_type():
    value = {
        ("a", 1): [Note("名", Cause.BIN_WIDTH), Grid((2, 3, 4), spacing_mm=(1.0, 2.0, 3.5)), slice(2, 5)],
        "plain": ("list", "array", None, True, 1e-300, float("inf"), [], ()),
        "error": InputError("It broke.", "Mend it.", Cause.EMPTY_MASK, case="7"),
        "array": np.arange(6, dtype=np.uint8).reshape(2, 3),
    }
    assert repr(from_entry(as_entry(value))) == repr(value)


@pytest.mark.parametrize("tag", ["os:system", "hepatomics.runtime.files:move", "hepatomics.runtime.files:Path"])
def test_an_entry_builds_nothing_but_our_own_values(tag):
    content = io.BytesIO()
    np.savez(content, json=np.frombuffer(json.dumps([tag, "true"]).encode(), np.uint8))
    with pytest.raises(ValueError, match="cannot hold"):
        from_entry(content.getvalue())


def test_only_what_the_cache_lacks_is_computed(tmp_path):
    cache = Cache(tmp_path)
    assert cache.value("k1", lambda: 1) == 1
    assert cache.load_or_compute({"a": "k1", "b": "k2"}, lambda names: dict.fromkeys(names, 2)) == {"a": 1, "b": 2}
    assert cache.value("k2", pytest.fail) == 2


def test_editing_the_app_or_a_demo_keeps_the_features_and_editing_a_reader_does_not(tmp_path):
    package = shutil.copytree(
        Path(hepatomics.__file__).parent, tmp_path / "src" / "hepatomics", ignore=shutil.ignore_patterns("__pycache__")
    )
    environment = {**os.environ, "PYTHONPATH": str(package.parent)}
    sheet = tiny_sheet(tmp_path, 1)

    def key_after_editing(*files):
        for file in files:
            with (package / file).open("a", encoding="utf-8") as source:
                source.write("# edited\n")
        return subprocess.check_output([sys.executable, "-c", PRINT_KEY, sheet], env=environment)

    first = key_after_editing()
    assert key_after_editing("web/workspace/roles.py", "commands/demos/first.py", "learning/trainer.py") == first
    assert key_after_editing("readers/masks.py") != first
