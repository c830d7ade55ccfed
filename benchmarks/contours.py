"""Drafted contours against known outlines, studies on them, and their speed.

python benchmarks/contours.py [dice] [studies] [speed]
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from harness import Table, run_parts
from lesions import (
    DATA,
    KINDS,
    SHEETS,
    Lesion,
    cohort_lesions,
    cohort_sheet,
    diameters_of,
    dice,
    end_slices,
    is_for_tuning,
    labelled_lesions,
    plain_ellipsoid,
    redrawn,
    simulated_lesion,
    worst_slice,
)

import hepatomics
from hepatomics.contours import outline_lesion
from hepatomics.contours.boxes import painted
from hepatomics.spatial.itk import write_volume

IRCAD = ("ircad01/ct.nii.gz", "ircad01/tumours.nii.gz")
# Seeds below this were used for tuning.
FIRST_SEED = 100


def scores_of(lesion: Lesion, number: int) -> list[float]:
    diameters = diameters_of(lesion, number)
    truth = lesion.truth
    contour = outline_lesion(lesion.image, diameters)
    noise = replace(lesion.image, voxels=lesion.random.integers(0, 256, truth.grid.shape, np.uint8))
    regions = [plain_ellipsoid(truth.grid, diameters), contour.region, outline_lesion(noise, diameters).region]
    if not truth.grid.planar:
        contour = outline_lesion(lesion.image, diameters, end_slices(truth))
        index = worst_slice(contour.region, truth)
        box = truth.grid.slice_box(0, index)
        regions += [contour.region, painted(contour.region, box, truth.mask_in(box))]
        for mark in redrawn(contour.region, truth, index):
            contour = contour.marked(mark)
        regions.append(contour.region)
    return [dice(truth, region) for region in regions]


def overlap(_: Path) -> bool:
    """Only on lesions that had no part in tuning."""
    columns = ("Ellipsoid", "Draft", "Draft on noise", "With end slices", "And one slice", "And its neighbours")
    table = Table("Lesions", "Number", *columns)

    def gain(title: str, lesions: Iterable[Lesion], draws: int = 1) -> float:
        scores = [scores_of(one, index + draw) for index, one in enumerate(lesions) for draw in range(draws)]
        means = np.mean(scores, axis=0)
        cells = [f"{mean:.3f}" for mean in means] + [""] * (len(columns) - len(means))
        table.row(title, len(scores) // draws, *cells)
        return means[1] - means[0]

    gains = []
    for name in SHEETS:
        sheet = cohort_sheet(name)
        gains.append(gain(name, cohort_lesions(name, sheet[~sheet.patient.map(is_for_tuning)])))
    gains.append(gain("ircad01", labelled_lesions(*IRCAD, range(1, 8)), draws=4))
    gain(
        "chaos_mr15, kidneys and spleen",
        labelled_lesions("chaos_mr15/t2.nii.gz", "chaos_mr15/organs.nii.gz", range(2, 5)),
        draws=2,
    )
    for kind in KINDS:
        gain(f"Simulated, {kind}", (simulated_lesion(kind, FIRST_SEED + seed) for seed in range(8)))
    return gains[0] >= 0 and min(gains[1:]) >= 0.03


def studies(scratch: Path) -> bool:
    """The default study of each whole cohort, on its own masks and on uncorrected drafts, with the same folds."""
    table = Table("Cohort", "Model", "AUC, own masks", "AUC, drafts")
    losses = []
    for name in SHEETS:
        sheet = cohort_sheet(name)
        drafts = [scratch / f"{name}-{number}.nrrd" for number in range(len(sheet))]
        for number, (lesion, path) in enumerate(zip(cohort_lesions(name, sheet), drafts, strict=True)):
            region = outline_lesion(lesion.image, diameters_of(lesion, number)).region
            write_volume(region.mask_in(), region.grid, path)
        cases = sheet.filter(["patient", "lesion", "outcome"])
        cases["image"] = [DATA / name / path for path in sheet["image"]]
        results = []
        for kind, masks in (("own", [DATA / name / path for path in sheet["mask"]]), ("drafts", drafts)):
            cases.assign(mask=masks).to_csv(file := scratch / f"{name}-{kind}.csv", index=False)
            results.append(hepatomics.run(file, file.with_suffix(""), jobs=1, cache=scratch / "cache"))
        for model in results[0].models:
            own, drafted = (one.models[model]["cv"].auc for one in results)
            table.row(name, model, own, drafted)
            losses.append(own - drafted)
    return max(losses) <= 0.02


def speed(_: Path) -> bool:
    """Processor time on the largest tumour of a 512 × 512 × 129 CT, without reading. Each is timed on first use."""
    (lesion,) = labelled_lesions(*IRCAD, range(1, 2))
    diameters = diameters_of(lesion, 0)
    table = Table("Work", "Milliseconds")

    def timed(title: str, work: Callable[[], object]) -> float:
        start = time.process_time()
        work()
        seconds = time.process_time() - start
        table.row(title, 1000 * seconds)
        return seconds

    length_mm = np.linalg.norm(diameters[0, 1] - diameters[0, 0])
    drafting = timed(f"A draft, {length_mm:.0f} mm long", partial(outline_lesion, lesion.image, diameters))
    contour = outline_lesion(lesion.image, diameters)
    timed("An end slice", partial(contour.marked, end_slices(lesion.truth)[0]))
    strokes = []
    angles = np.linspace(0, 2 * np.pi, 200)
    for axis, plane in enumerate(("axial", "coronal", "sagittal")):
        edge = np.delete(lesion.truth.grid.to_index(diameters[0, 0]), axis)
        circle = edge + 15 * np.column_stack([np.sin(angles), np.cos(angles)]) / np.delete(
            lesion.truth.grid.spacing_mm, axis
        )
        place = {
            "axis": axis,
            "index": round(lesion.truth.grid.to_index(diameters[0, 0])[axis]),
            "points": circle.tolist(),
        }
        for title, tool in (("lasso", {"action": "cut"}), ("brush", {"action": "add", "radius_mm": 3})):
            strokes.append(
                timed(f"A {title} round 3 cm, {plane}", partial(contour.marked, {"tool": title, **place, **tool}))
            )
    return drafting < 1 and max(strokes) < 0.1


if __name__ == "__main__":
    run_parts({"dice": overlap, "studies": studies, "speed": speed})
