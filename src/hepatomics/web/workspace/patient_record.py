"""What is kept of one scored patient. What 0.1.0 did not keep has a default."""

from pydantic import BaseModel

from hepatomics.web.workspace.jobs import Job
from hepatomics.web.workspace.reasons import Driver
from hepatomics.web.workspace.saved_models import ModelOrigin, origin_of

RECORD = "score.json"
NOMOGRAM = "nomogram.svg"
MAP = "risk.nrrd"


class PatientScore(BaseModel):
    """Of several frames, `case` is the one nearest to the patient's score, and the one that is explained."""

    probability: float
    case: str
    frames: int
    drivers: list[Driver]
    scale: str
    outside: list[str]
    filled: list[str]
    has_nomogram: bool
    off_the_nomogram: list[str] = []
    call: str = ""
    """As `predict` gives it, where the study stated its threshold."""
    further: dict[str, float] = {}
    """Any other probabilities that `predict` gives, by their columns."""


class Spot(BaseModel):
    score: float
    voxel: list[int]
    training_range: str


class PatientRecord(BaseModel):
    """`spots` are None without a risk map. `entered` has each field's label and its value as it was read."""

    patient: str
    model: str
    outcome: str
    threshold: float | None
    simulated: bool
    has_scans: bool
    score: PatientScore | None = None
    spots: list[Spot] | None = None
    origin: ModelOrigin | None = None
    entered: list[tuple[str, str]] = []
    cautions: list[str] = []


def record_of(job: Job) -> PatientRecord | None:
    record = job.read(RECORD, PatientRecord)
    if record and record.origin is None:
        record.origin = origin_of(job.folders, job.task.subject)
    return record
