"""Writing results and cache entries under the file rules of Windows and macOS, imitated, and under Ctrl-C."""

import errno
import os
import signal
from pathlib import Path

import pytest
from support.refusals import refusal

from hepatomics.runtime.cache import Cache, key_of
from hepatomics.runtime.files import replacing
from hepatomics.runtime.monitor import Monitor
from hepatomics.runtime.output import results_folder
from hepatomics.runtime.workers import LocalWorkers


@pytest.fixture
def held(monkeypatch):
    """Maps a file's name to the number of times that it will refuse to be replaced."""
    refusals, replace = {}, Path.replace

    def replace_if_closed(source, target):
        if refusals.get(target.name, 0):
            refusals[target.name] -= 1
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_if_closed)
    monkeypatch.setattr("hepatomics.runtime.files._WAITS_SECONDS", (0, 0))
    return refusals


def publish(folder, names, text, meanwhile=lambda: None):
    with results_folder(folder, Monitor()) as draft:
        for name in names:
            (draft / name).write_text(text)
        meanwhile()


def test_a_file_that_is_open_for_a_moment_is_waited_for(tmp_path, held):
    held["a.csv"] = 2
    with replacing(tmp_path / "a.csv") as draft:
        draft.write_text("1")
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


def test_a_report_that_is_open_in_word_leaves_all_earlier_results_whole(tmp_path, held):
    names = ["features.csv", "report.docx"]
    publish(tmp_path, names, "1")
    said = refusal("cannot write", publish, tmp_path, names, "2", lambda: held.update({"report.docx": 99}))
    assert "report.docx" in said and "Close the file" in said
    refusal("cannot write", publish, tmp_path, names, "2", lambda: pytest.fail("the long work began"))
    assert [(tmp_path / name).read_text() for name in names] == ["1", "1"]


def test_an_entry_that_another_run_wrote_and_reads_is_no_fault(tmp_path, held):
    cache, key, new = Cache.open(tmp_path), key_of(__name__, "case"), key_of(__name__, "new")

    def beaten_to_it():
        cache.value(key, lambda: "same")
        held.update({f"{key}.entry": 99, f"{new}.entry": 99})
        return "same"

    assert cache.value(key, beaten_to_it) == "same"
    assert cache.value(new, lambda: "other") == "other"


def test_a_name_in_another_letter_case_replaces_the_old_file(tmp_path, monkeypatch):
    publish(tmp_path, ["Size.zip"], "1")
    (tmp_path / "Size.zip").rename(tmp_path / "size.zip")
    join = Path.__truediv__
    with monkeypatch.context() as patch:
        patch.setattr(Path, "__truediv__", lambda folder, name: join(folder, os.fspath(name).lower()))
        publish(tmp_path, ["size.zip"], "1")
    assert [path.name for path in tmp_path.glob("*.zip")] == ["size.zip"]


def test_ctrl_c_waits_until_all_new_results_are_in_place(tmp_path, monkeypatch):
    names, replace = ["features.csv", "report.docx"], Path.replace
    publish(tmp_path, names, "1")

    def replace_and_press(source, target):
        replace(source, target)
        if source.parent.name == "draft":
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Path, "replace", replace_and_press)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, names, "2")
    signal.signal(signal.SIGINT, before)
    assert [(tmp_path / name).read_text() for name in names] == ["2", "2"]


def test_memory_that_is_refused_is_explained():
    """Where Linux kills a process, Windows fails its allocation."""
    assert "--jobs" in refusal("worker stopped", list, LocalWorkers(1).map(bytearray, [2**60]))
