"""A simulated cohort on disk, with a signal planted where the design says."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hepatomics.phantoms.liver import Contrast, redrawn, simulate_anatomy, simulate_scan
from hepatomics.phantoms.values import Category, Number
from hepatomics.spatial.itk import write_volume


@dataclass(frozen=True)
class SimulatedPhase:
    """A signal is the distance between the two outcomes' means, in standard deviations within an outcome."""

    contrast: Contrast = field(default_factory=Contrast)
    tumour_signal: float = 0.0
    margin_signal: float = 0.0


@dataclass(frozen=True)
class CohortDesign:
    """`phases` are by the start of their columns' names. `centres` gives each centre's share of the patients."""

    phases: Mapping[str, SimulatedPhase]
    outcome: str = "outcome"
    event_share: float = 0.45
    size_signal: float = 0.4
    largest_radius_mm: float = 28.0
    clinical: Mapping[str, Number | Category] = field(default_factory=dict)
    centres: Category | None = None
    second_reader_every: int | None = None
    with_vessels: bool = False
    horizon_months: float | None = None


def simulate_patient(design: CohortDesign, folder: Path, number: int) -> list[dict[str, object]]:
    """Writes the patient's files under `folder`, and returns their row of the sheet."""
    random = np.random.default_rng([0, number])
    patient = f"SIM{number + 1:03d}"
    event = random.random() < design.event_share

    def trait(signal: float) -> float:
        return float(random.normal(signal * (event - design.event_share)))

    def write(column: str, voxels: NDArray[Any]) -> None:
        row[column] = name = f"scans/{patient}/{column}.nrrd"
        write_volume(voxels, anatomy.grid, folder / name)

    row: dict[str, object] = {"patient": patient}
    if design.centres:
        row["centre"] = design.centres.at(trait(0))
    radius_mm = float(np.clip(16 * np.exp(0.22 * trait(design.size_signal)), 9, design.largest_radius_mm))
    anatomy = simulate_anatomy(random, radius_mm)
    for start, phase in design.phases.items():
        scan = simulate_scan(random, anatomy, phase.contrast, trait(phase.tumour_signal), trait(phase.margin_signal))
        write(f"{start}image", scan.voxels)
        write(f"{start}mask", anatomy.tumour)
        if design.second_reader_every and number % design.second_reader_every == 0:
            write(f"{start}second_mask", redrawn(random, anatomy))
    write("liver_mask", anatomy.liver)
    if design.with_vessels:
        write("vessel_mask", anatomy.vessels)
    row |= _outcome(random, design, event)
    row["tumour_size_cm"] = round(radius_mm / 5, 1)
    return [row | {column: value.at(trait(value.signal)) for column, value in design.clinical.items()}]


def _outcome(random: np.random.Generator, design: CohortDesign, event: bool) -> dict[str, object]:
    if (horizon := design.horizon_months) is None:
        return {design.outcome: int(event)}
    to_event = random.uniform(2, horizon) if event else horizon + random.exponential(3 * horizon)
    followed = random.uniform(horizon / 2, 3 * horizon)
    return {design.outcome: int(to_event <= followed), "months": round(min(to_event, followed), 1)}
