import os
import signal
import socket
import subprocess
import sys
import threading

import psutil
import pytest
from support.commands import hepatomics
from support.refusals import refusal
from support.runs import Undisturbed, entries, finish, numbers, start, wait_for

from hepatomics.runtime.session import start_workers

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return Undisturbed.run(tmp_path_factory.mktemp("study"))


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers. No nanny replaces a worker that dies."""
    from distributed import Client

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK, "--scheduler-file", contact]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    contact = tmp_path / "scheduler.json"
    processes = [dask("scheduler", "--port", 0), *(dask("worker", "--nthreads", 1, "--no-nanny") for _ in range(2))]
    try:
        with Client(scheduler_file=contact, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            yield client.scheduler.address, processes, client
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_equal_the_local_ones_also_when_a_worker_is_killed(undisturbed, cluster, tmp_path, monkeypatch):
    address, (scheduler, *workers), client = cluster
    finish(start(undisturbed.study, tmp_path / "whole", tmp_path / "first", "--cluster", address))
    assert numbers(tmp_path / "whole") == undisturbed.numbers
    done = client.run(lambda dask_worker: dask_worker.state.executed_count).values()
    assert min(done) > 0 and sum(done) > 60, "both workers take cases, and the folds go to them too"

    process = start(undisturbed.study, tmp_path / "harmed", tmp_path / "second", "--cluster", address)
    wait_for(lambda: entries(tmp_path / "second") > 20, process)
    workers[0].kill()
    finish(process)
    assert numbers(tmp_path / "harmed") == undisturbed.numbers

    monkeypatch.setattr("hepatomics.runtime.cluster._SECONDS_WITHOUT_WORKERS", 0.3)
    monkeypatch.setattr("hepatomics.runtime.cluster._SECONDS_BETWEEN_LOOKS", 0.05)
    with start_workers(None, address, None, tmp_path) as remaining:
        workers[1].kill()
        workers[1].wait()
        assert "has had no worker" in refusal("cluster", list, remaining.map(abs, [1]))
        monkeypatch.setattr("hepatomics.runtime.cluster._SECONDS_WITHOUT_WORKERS", 120)
        threading.Timer(0.2, scheduler.kill).start()
        assert "scheduler has gone" in refusal("cluster", list, remaining.map(abs, [1]))


@pytest.fixture
def on_slurm(undisturbed, tmp_path):
    """Starts a run. Stand-ins for SLURM's commands give each job's script to `shell`, on this computer."""
    if os.name == "nt":
        pytest.skip("needs a POSIX shell")
    return lambda shell: start_on_slurm(undisturbed, tmp_path, shell)


def start_on_slurm(undisturbed, tmp_path, shell):
    for name, script in {
        "sbatch": f'cp "$1" {tmp_path}/job.sh; {shell} job.sh >/dev/null 2>&1 &\n'
        'echo $! > number; echo "Submitted batch job $!"',
        "squeue": f'echo "$(cat {tmp_path}/number)|RUNNING|None"',
        "scancel": f'echo "$1" >> {tmp_path}/cancelled',
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
        (tmp_path / name).chmod(0o755)
    loopback = next(name for name, all in psutil.net_if_addrs().items() if "127.0.0.1" in [one.address for one in all])
    slurm = f"slurm: {{jobs: 1, cores: 2, memory: 8GB, partition: short, interface: {loopback}}}\n"
    study = undisturbed.study.with_name("slurm.yaml")
    study.write_text(undisturbed.study.read_text(encoding="utf-8") + slurm, encoding="utf-8")
    environment = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    return start(study, tmp_path / "out", tmp_path / "cache", env=environment, cwd=tmp_path)


def test_ctrl_c_withdraws_queued_jobs_and_is_no_success(on_slurm, tmp_path):
    process = on_slurm("true")
    wait_for((tmp_path / "out").exists, process)
    wait_for((tmp_path / "job.sh").exists, process)
    process.send_signal(signal.SIGINT)
    finish(process, status=130)
    assert (tmp_path / "cancelled").exists()


def test_slurm_jobs_are_submitted_used_and_ended(undisturbed, on_slurm, tmp_path):
    assert "Warning:" not in finish(on_slurm("bash"))
    assert not list(tmp_path.rglob(".dask-jobqueue*")), "the run's keys are deleted"
    assert (tmp_path / "out" / "predictions.csv").read_bytes() == undisturbed.numbers["predictions.csv"]
    job = (tmp_path / "job.sh").read_text(encoding="utf-8")
    assert "#SBATCH -p short" in job and "tls://127.0.0.1" in job
    assert (tmp_path / "cancelled").read_text(encoding="utf-8").strip().isdigit()


def test_a_scheduler_that_does_not_answer_is_named(undisturbed, tmp_path, monkeypatch):
    monkeypatch.setattr("hepatomics.runtime.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        said = hepatomics("run", undisturbed.study, "-o", tmp_path / "out", "--cluster", address, status=2).err
    assert f"Could not reach the scheduler at {address}" in said
