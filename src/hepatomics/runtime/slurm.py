"""A run's SLURM jobs: submitting them, asking how they fare, and withdrawing them."""

import re
import shlex
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.runtime.files import writing_to
from hepatomics.runtime.monitor import Monitor

_QUEUED = {"PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SUSPENDED"}
_ENDED = {"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED"}
_ENDED |= {"REVOKED", "SPECIAL_EXIT", "TIMEOUT"}
_FORGOTTEN = "no longer listed"
# SLURM accepts such a job, and keeps it queued for ever.
_NEVER_STARTS = re.compile(
    r"PartitionTimeLimit|PartitionNodeLimit|PartitionConfig|BadConstraints|Invalid(Account|QOS)"
    r"|(Assoc|QOS)Max\w*PerJob\w*|launch failed requeued held"
)
_ANSWER_SECONDS = 120
_LOG_LINES = 6
_CHECK_KEYS = "Check the study's 'slurm' keys against your cluster's rules."
_CHECK_NODES = "The nodes must see this Python and the cache's folder, and reach this computer (the key 'interface')."


@dataclass(frozen=True)
class JobStatus:
    number: str
    state: str
    reason: str = "None"

    def __str__(self) -> str:
        return self.state if self.reason == "None" else f"{self.state}, {self.reason}"


@dataclass
class SlurmJobs:
    """`folder` is one that the nodes see. It takes the jobs' scripts and what they print."""

    folder: Path
    monitor: Monitor
    numbers: list[str] = field(default_factory=list)
    _said: set[str] = field(default_factory=set)

    def submit(self, script: str) -> None:
        shebang, rest = script.split("\n", 1)
        log = f"{str(self.folder).replace('%', '%%')}/%j.log"
        file = self.folder / "job.sh"
        with writing_to(file):
            file.write_text(f"{shebang}\n#SBATCH -o {shlex.quote(log)}\n{rest}", encoding="utf-8")
        try:
            answer = _ask("sbatch", str(file))
        except OSError as error:
            problem = f"Could not start sbatch: {error.strerror}."
            raise InputError(problem, "Run on a node that has sbatch.", Cause.CLUSTER) from None
        # A site may print its own lines, with numbers in them.
        number = re.search(r"^(?:Submitted batch job )?(\d+)(?:;\S+| on cluster \S+)?$", answer.stdout, re.MULTILINE)
        if answer.returncode or not number:
            raise InputError(f"SLURM refused the job: {_quoted(answer)}", _CHECK_KEYS, Cause.CLUSTER)
        self.numbers.append(number[1])

    def withdraw(self) -> None:
        if self.numbers:
            with suppress(OSError):
                _ask("scancel", *self.numbers)

    def are_queued(self, has_worked: bool) -> bool:
        """For a run without workers: whether it waits for SLURM. Stops the run when no job will come."""
        jobs = self._statuses()
        if jobs is None:
            return not has_worked
        ended = [job for job in jobs if job.state in _ENDED or job.state == _FORGOTTEN]
        queued = [job for job in jobs if job.state in _QUEUED]
        if len(ended) + len(queued) < len(jobs):
            return False
        # The jobs are all alike, so those in the queue would fail as the first did.
        if ended and not (has_worked and queued):
            raise self._failure(ended[0], has_worked)
        if all(_NEVER_STARTS.fullmatch(job.reason) for job in queued):
            raise InputError(
                f"SLURM will never start job {queued[0].number} ({queued[0]}).", _CHECK_KEYS, Cause.CLUSTER
            )
        self._say_once(f"Waiting for SLURM: job {queued[0].number} is queued ({queued[0]}). Ctrl-C withdraws the jobs.")
        return True

    def unconnected(self, seconds: float) -> InputError:
        problem = f"No SLURM job is queued, and none has connected for {seconds:g} seconds."
        return InputError(f"{problem} {self._last_words(self.numbers[0])}", _CHECK_NODES, Cause.CLUSTER)

    def _failure(self, job: JobStatus, has_worked: bool) -> InputError:
        if has_worked:
            problem = f"SLURM's jobs ended before the work was done (job {job.number}: {job})."
            remedy = "Allow them more 'time' or 'memory'; the same command goes on from where it stopped."
        else:
            problem = f"SLURM's job {job.number} ended before it connected ({job})."
            remedy = _CHECK_NODES
        return InputError(f"{problem} {self._last_words(job.number)}", remedy, Cause.CLUSTER)

    def _last_words(self, number: str) -> str:
        lines = []
        with suppress(OSError):
            lines = (self.folder / f"{number}.log").read_text(encoding="utf-8", errors="replace").strip().splitlines()
        return (
            "\n  ".join([f"Job {number} last printed:", *lines[-_LOG_LINES:]]) + "\n"
            if lines
            else f"Job {number} printed nothing."
        )

    def _statuses(self) -> list[JobStatus] | None:
        """None when SLURM does not answer, as a busy one may not for a while."""
        try:
            answer = _ask(
                "squeue", "--noheader", "--states=all", "--format=%i|%T|%r", f"--jobs={','.join(self.numbers)}"
            )
        except OSError as error:
            self._say_once(f"Waiting for SLURM's jobs. Could not start squeue: {error.strerror}.")
            return None
        if answer.returncode and "Invalid job id" not in answer.stderr:
            self._say_once(f"Waiting for SLURM's jobs. squeue says: {_quoted(answer)}")
            return None
        rows = re.findall(r"^ *(\d+)\|(\w+)\|(.*)$", answer.stdout, re.MULTILINE)
        listed = {number: JobStatus(number, state, reason.strip()) for number, state, reason in rows}
        return [listed.get(number, JobStatus(number, _FORGOTTEN)) for number in self.numbers]

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.monitor.say(text)


def _ask(*command: str) -> "subprocess.CompletedProcess[str]":
    try:
        # In a session of its own, so that Ctrl-C does not end sbatch before it has told the job's number.
        return subprocess.run(
            command, capture_output=True, errors="replace", timeout=_ANSWER_SECONDS, start_new_session=True, check=False
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", f"no answer from {command[0]} in {_ANSWER_SECONDS} seconds")


def _quoted(answer: "subprocess.CompletedProcess[str]") -> str:
    return f"“{'; '.join((answer.stderr + answer.stdout).strip().splitlines())}”."
