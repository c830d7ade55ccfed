import errno

import pytest

from hepatomics.errors import InputError
from hepatomics.runtime.files import writing_to
from hepatomics.runtime.monitor import Monitor
from hepatomics.runtime.output import results_folder


def publish(folder, files):
    with results_folder(folder, Monitor()) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".hepatomics" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_our_stale_files_go_and_the_users_stay(tmp_path):
    (tmp_path / "features.csv").write_text("the user's own")
    publish(tmp_path, {"features.csv": "1", "report.docx": "1", "figures/a.svg": "1", "figures/b.svg": "1"})
    for name in ("report.docx", "figures/b.svg", "figures/mine.svg"):
        (tmp_path / name).write_text("edited")
    publish(tmp_path, {"features.csv": "2", "report.docx": "2"})
    assert contents(tmp_path) == {
        "features.csv": "2",
        "features.kept-1.csv": "the user's own",
        "report.docx": "2",
        "report.kept-1.docx": "edited",
        "figures/b.svg": "edited",
        "figures/mine.svg": "edited",
    }


@pytest.mark.parametrize(
    ("stop", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)]
)
def test_earlier_results_stay_whole_when_a_run_stops(tmp_path, stop, seen):
    publish(tmp_path, {"results.json": "1", "report.html": "1"})
    with pytest.raises(seen), results_folder(tmp_path, Monitor()) as draft, writing_to(tmp_path):
        (draft / "results.json").write_text("2")
        raise stop
    assert contents(tmp_path) == {"results.json": "1", "report.html": "1"}


def test_two_runs_cannot_share_a_folder(tmp_path):
    with results_folder(tmp_path, Monitor()) as draft:
        (draft / "results.json").write_text("1")
        with pytest.raises(InputError, match="Another run"):
            publish(tmp_path, {"results.json": "2"})
    assert contents(tmp_path) == {"results.json": "1"}
