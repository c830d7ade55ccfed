import contextlib
import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support.runs import Undisturbed, entries, finish, numbers, start, wait_for

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return Undisturbed.run(tmp_path_factory.mktemp("study"))


@pytest.fixture
def run(undisturbed, tmp_path):
    return lambda jobs, **process: start(
        undisturbed.study, tmp_path / "out", tmp_path / "cache", "--jobs", jobs, **process
    )


def workers_of(process):
    return [child for child in psutil.Process(process.pid).children() if "LokyProcess" in " ".join(child.cmdline())]


def test_a_killed_run_resumes_to_the_same_numbers(undisturbed, run, tmp_path, kill):
    process = run(1 + kill % 2)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(random.Random(kill).uniform(0.1, 0.95) * undisturbed.seconds)
    process.kill()
    # The pipe closes only when the workers have gone too.
    process.communicate(timeout=60)
    finish(run(1))
    assert numbers(tmp_path / "out") == undisturbed.numbers


def test_ctrl_c_ends_quietly_and_nothing_is_extracted_twice(undisturbed, run, tmp_path):
    process = run(2)
    wait_for(lambda: entries(tmp_path / "cache") > 10, process)
    os.killpg(process.pid, signal.SIGINT)
    finish(process, status=130)
    assert "cases came from the cache" in finish(run(1))
    assert numbers(tmp_path / "out") == undisturbed.numbers


def test_ctrl_c_while_the_workers_start_ends_quietly(run):
    process = run(2)
    wait_for(lambda: workers_of(process), process)
    time.sleep(0.1)
    os.killpg(process.pid, signal.SIGINT)
    assert "Warning" not in finish(process, status=130)


@pytest.mark.parametrize(
    "code",
    [
        "try: signal.raise_signal(2)\n    except KeyboardInterrupt: raise ImportError",
        "weakref.finalize(set(), signal.raise_signal, 2); [time.sleep(0.01) for _ in range(999)]",
    ],
    ids=["turned into an error", "lost in a finaliser"],
)
def test_ctrl_c_that_a_library_mishandles(code):
    program = "import signal, time, weakref\nfrom hepatomics.runtime.interrupts import ending_quietly\n"
    done = subprocess.run([sys.executable, "-c", f"{program}with ending_quietly():\n    {code}"], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_workers_death_is_explained(undisturbed, run, tmp_path):
    process = run(2)
    wait_for(lambda: entries(tmp_path / "cache") > 10, process)
    workers_of(process)[0].kill()
    assert "A worker process was stopped" in finish(process, status=2)
    finish(run(1))
    assert numbers(tmp_path / "out") == undisturbed.numbers


@pytest.mark.parametrize("room", [1_000, 300_000], ids=["in the cache", "in the results"])
def test_a_full_disk_leaves_earlier_results_whole(undisturbed, tmp_path, room):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    out = undisturbed.study.parent / "out"
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    said = finish(start(undisturbed.study, out, tmp_path, "--jobs", 1, preexec_fn=fill_disk), status=2)
    assert "Free some space" in said
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


def test_two_runs_share_one_cache(undisturbed, tmp_path):
    for process in [start(undisturbed.study, tmp_path / name, tmp_path / "cache", "--jobs", 1) for name in "ab"]:
        finish(process)
    assert numbers(tmp_path / "a") == numbers(tmp_path / "b") == undisturbed.numbers
