"""Workers on Dask: a running scheduler, or one that submits SLURM jobs."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.runtime.interrupts import uninterrupted
from hepatomics.runtime.workers import Item, Result
from hepatomics.study.cluster import Slurm
from hepatomics.version import VERSION

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 15
_SECONDS_WITHOUT_WORKERS = 120
_TASKS_AHEAD_PER_WORKER = 8


@dataclass
class ClusterWorkers:
    """SLURM's jobs may queue for hours, so `has_started` is false until the first of them works."""

    client: "Client"
    has_started: bool
    are_local = False

    @property
    def count(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Dask gives a dead worker's tasks to the others. Few tasks wait at a time, so memory stays level."""
        from distributed import KilledWorker

        waiting: deque[Any] = deque()
        ahead = _TASKS_AHEAD_PER_WORKER * self.count
        try:
            for number, item in enumerate(items):
                waiting.append(self.client.submit(_Task(function, item), pure=False))
                if number % ahead == 0:
                    ahead = _TASKS_AHEAD_PER_WORKER * self.count
                while len(waiting) > ahead:
                    yield self._result(waiting.popleft())
            while waiting:
                yield self._result(waiting.popleft())
        except KilledWorker:
            remedy = "Give the workers more memory; the same command goes on from where it stopped."
            raise InputError("One task stopped every worker that took it.", remedy, Cause.WORKER_STOPPED) from None
        except Exception:
            if self.client.status == "running":
                raise
            remedy = "Start it again; the same command goes on from where it stopped."
            raise InputError("The cluster's scheduler has gone.", remedy, Cause.CLUSTER) from None

    def _result(self, future: Any) -> Any:
        """Dask itself would wait for ever for a worker, as when every job has reached its time limit."""
        last_seen = time.monotonic()
        while True:
            with suppress(TimeoutError):
                future.exception(timeout=_SECONDS_WITHOUT_WORKERS / 20)
                self.has_started = True
                break
            if has_workers := bool(self.client.nthreads()):
                self.has_started = True
            if has_workers or not self.has_started:
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > _SECONDS_WITHOUT_WORKERS:
                raise InputError(
                    f"The cluster has had no worker for {_SECONDS_WITHOUT_WORKERS} seconds.",
                    "Start workers, or allow SLURM's jobs more `time`; the same command goes on from where it stopped.",
                    Cause.CLUSTER,
                )
        return future.result()


@dataclass(frozen=True)
class _Task:
    """Dask looks inside arguments for its own keys, so the item travels inside the callable."""

    function: Callable[[Any], Any]
    item: Any
    version: str = VERSION

    def __call__(self) -> Any:
        if self.version != VERSION:
            problem = f"A worker has hepatomics {VERSION}, and this computer has {self.version}."
            raise InputError(problem, "Install the same version on both.", Cause.CLUSTER)
        # Not undone afterwards, since the worker's other threads may be in the middle of a task.
        threadpool_limits(1)
        return self.function(self.item)


def _slurm_options(slurm: Slurm, key_folder: str) -> dict[str, Any]:
    from distributed import Security

    return {
        "n_workers": slurm.jobs * slurm.cores,
        "cores": slurm.cores,
        "processes": slurm.cores,
        "memory": slurm.memory,
        "walltime": slurm.time,
        "queue": slurm.partition,
        "account": slurm.account,
        "interface": slurm.interface,
        "job_name": "hepatomics",
        # Other users share the network: only our own jobs get the keys, and no status page is served to it.
        "security": Security.temporary(),
        "shared_temp_directory": key_folder,
        "scheduler_options": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "worker_extra_args": ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        "silence_logs": logging.ERROR,
    }


@contextmanager
def cluster_workers(address: str | None, slurm: Slurm | None, shared: Path) -> Iterator[ClusterWorkers]:
    try:
        from distributed import Client

        if not address:
            # As it loads, it makes Ctrl-C end the program with the status of success. The block's end undoes that.
            with uninterrupted():
                from dask_jobqueue import SLURMCluster
    except ImportError:
        remedy = "Install hepatomics with its extra 'cluster'."
        raise InputError("A cluster needs Dask, which is not installed.", remedy, Cause.CLUSTER) from None
    with ExitStack() as stack:
        try:
            target: Any = address
            if not address:
                key_folder = stack.enter_context(TemporaryDirectory(prefix="keys-", dir=shared))
                # Until it is on the stack, nothing would withdraw the jobs that it submits.
                with uninterrupted():
                    target = stack.enter_context(SLURMCluster(**_slurm_options(slurm or Slurm(), key_folder)))
            client = stack.enter_context(Client(target, timeout=_CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError, RuntimeError) as error:
            place = f"the scheduler at {address}" if address else "SLURM"
            remedy = "Check the address." if address else "Run on a node that has sbatch, and check the 'slurm' keys."
            raise InputError(f"Could not reach {place}: {error}.", remedy, Cause.CLUSTER) from None
        yield ClusterWorkers(client, has_started=bool(address))
