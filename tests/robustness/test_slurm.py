"""SLURM's refusals and queues. The stand-ins print what SLURM 22.05 printed."""

import os
import shlex

import psutil
import pytest
from support.refusals import refusal

from hepatomics.runtime.monitor import Monitor
from hepatomics.runtime.session import start_workers
from hepatomics.runtime.slurm import SlurmJobs
from hepatomics.study.cluster import Slurm

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
NO_PARTITION = """sbatch: error: invalid partition specified: nope
sbatch: error: Batch job submission failed: Invalid partition name specified"""
LOOPBACK = next(name for name, all in psutil.net_if_addrs().items() if "127.0.0.1" in [one.address for one in all])


def fails(text):
    return f"echo {shlex.quote(text)} >&2; exit 1"


def prints(*lines):
    return f"printf '%s\\n' {shlex.join(lines)}"


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    """A real SLURM on this computer is never reached."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr("hepatomics.runtime.cluster._SECONDS_BETWEEN_LOOKS", 0.02)

    def write(**scripts):
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\ncd {tmp_path}\n{script}\n", encoding="utf-8")
            (folder / name).chmod(0o755)

    write(scancel='echo "$@" >> cancelled')
    return write


@pytest.fixture
def monitor():
    monitor = Monitor()
    monitor.said = []
    monitor.say = monitor.said.append
    return monitor


def work(folder, monitor, jobs=1):
    with start_workers(None, None, Slurm(jobs=jobs, interface=LOOPBACK), folder, monitor) as workers:
        return list(workers.map(abs, [-1]))


def test_a_refusal_is_quoted_and_the_jobs_before_it_are_withdrawn(stand_ins, tmp_path, monitor):
    assert "Run on a node that has sbatch" in refusal("cluster", work, tmp_path, monitor)
    accepts = prints("Balance: 1200 hours", "Submitted batch job 41")
    stand_ins(sbatch=f"if [ -e first ]; then {fails(NO_PARTITION)}; fi; : > first; {accepts}")
    assert "Invalid partition name specified" in refusal("cluster", work, tmp_path, monitor, 3)
    assert (tmp_path / "cancelled").read_text() == "41\n"
    assert not list(tmp_path.glob("keys-*"))


def test_a_job_that_queues_and_then_dies_is_told_with_its_last_words(stand_ins, tmp_path, monitor):
    stand_ins(
        sbatch=f'echo "python: No such file or directory" > "${{1%/*}}/7.log"; {prints("Submitted batch job 7")}',
        squeue="echo >> asked; n=0; while read _; do n=$((n+1)); done < asked\n"
        f"if [ $n -lt 4 ]; then {prints('7|PENDING|Resources')}; else {prints('7|FAILED|NonZeroExitCode')}; fi",
    )
    said = refusal("cluster", work, tmp_path, monitor)
    assert "job 7 ended before it connected (FAILED, NonZeroExitCode)" in said and "python: No such file" in said
    assert len(monitor.said) == 1 and "job 7 is queued (PENDING, Resources)" in monitor.said[0]


def test_a_job_that_runs_and_never_connects_is_not_waited_for_without_end(stand_ins, tmp_path, monitor, monkeypatch):
    stand_ins(sbatch=prints("Submitted batch job 7"), squeue=prints("7|RUNNING|None"))
    monkeypatch.setattr("hepatomics.runtime.cluster._SECONDS_FOR_A_JOB_TO_CONNECT", 0.1)
    assert "none has connected" in refusal("cluster", work, tmp_path, monitor)


@pytest.mark.parametrize(
    ("squeue", "has_worked", "expected"),
    [
        (prints("1|PENDING|PartitionDown", "2|PENDING|JobHeldUser"), False, True),
        (prints("1|FAILED|NonZeroExitCode", "2|RUNNING|None"), False, False),
        (prints("1|TIMEOUT|TimeLimit", "2|PENDING|Priority"), True, True),
        (fails("slurm_load_jobs error: Unable to contact slurm controller (connect failure)"), False, True),
        (prints("1|FAILED|JobLaunchFailure", "2|PENDING|Resources"), False, "(FAILED, JobLaunchFailure)"),
        (prints("1|PENDING|PartitionTimeLimit", "2|PENDING|PartitionConfig"), False, "will never start"),
        (prints("1|TIMEOUT|TimeLimit", "2|CANCELLED|None"), True, "Allow them more 'time'"),
        (fails("slurm_load_jobs error: Invalid job id specified"), False, "no longer listed"),
        ("true", False, "no longer listed"),
    ],
)
def test_a_run_without_workers_waits_only_while_a_job_may_come(
    stand_ins, tmp_path, monitor, squeue, has_worked, expected
):
    stand_ins(squeue=squeue)
    jobs = SlurmJobs(tmp_path, monitor, ["1", "2"])
    if isinstance(expected, str):
        assert expected in refusal("cluster", jobs.are_queued, has_worked)
    else:
        assert (jobs.are_queued(has_worked), len(monitor.said)) == (expected, int(expected))
