"""The page of a risk map."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hepatomics.errors import Note
from hepatomics.regions.plane import slice_axis
from hepatomics.report import Block, Bullets, Callout, ContactSheet, Document, Paragraph, Section, Table
from hepatomics.riskmap.hot_spots import HotSpot, threshold_of
from hepatomics.riskmap.pictures import map_pictures
from hepatomics.riskmap.scoring import Mapper, RiskMap
from hepatomics.spatial import Image
from hepatomics.spatial.overlay import Overlay
from hepatomics.wording import counted

_LISTED = 10
_PICTURED = 6
_LEVELS = 12
_MANY_OUTSIDE = 0.5


def map_document(
    image: Image, risk: RiskMap, spots: Sequence[HotSpot], mapper: Mapper, notes: Sequence[Note]
) -> Document:
    grid = image.grid
    listed = spots[:_LISTED]
    axis = slice_axis(grid)
    unit = "mm" if grid.calibrated else "pixels"
    at_spots = [
        (f"Hot spot {rank}, slice {spot.centre[axis]}", int(spot.centre[axis]))
        for rank, spot in enumerate(listed[:_PICTURED], start=1)
    ]
    pairs = [one for picture in map_pictures(image, risk, listed, at_spots) for one in (_plain(picture), picture)]
    scored = np.unique(risk.centres[:, axis])
    levels = np.unique(scored[((np.arange(_LEVELS) + 0.5) * len(scored) / _LEVELS).astype(int)]).tolist()
    through = [(f"Slice {index}", index) for index in levels]
    steps = " × ".join(f"{step:.3g}" for step in (risk.windows.strides * grid.spacing_mm)[grid.planar :][::-1])
    found = f"{_hot_spots(len(spots)).capitalize()} reached the model's threshold of {threshold_of(mapper):.2f}."
    method = [
        f"A round window {mapper.facts.window_mm:g} {unit} across, the median size of the training regions, was moved "
        f"through the liver in steps of {steps} {unit} and clipped to it. {len(risk.centres):,} windows were scored; "
        "those more than half outside the liver were not.",
        f"The model uses {', '.join([*mapper.model.features, *mapper.model.columns])}.",
        "A hot spot is a peak of the map with no better one within one and a half windows. Those more than two "
        "standard deviations outside the training range are ranked last. Small vessels and cysts are not detected, "
        "so look at each spot in the plain slice.",
    ]
    blocks: list[Block] = [Paragraph(found)]
    if listed:
        blocks += [_table(listed, len(spots), axis), ContactSheet(pairs, side=440)]
    return Document(
        "Risk map of the liver",
        [
            Section("Before you read it", [Callout("This map is exploratory", _cautions(risk, mapper, notes))]),
            Section("Hot spots", blocks),
            Section("The whole liver", [ContactSheet(map_pictures(image, risk, listed, through), side=220)]),
            Section("How it was made", [Bullets(method)]),
        ],
        subtitle=f"Model '{mapper.model.name}'",
        simulated=mapper.model.facts.simulated,
    )


def _plain(picture: Overlay) -> Overlay:
    """The scores would hide what lies beneath them."""
    return replace(picture, heat=None, outlines={"hot spot": picture.outlines["hot spot"]})


def _cautions(risk: RiskMap, mapper: Mapper, notes: Sequence[Note]) -> list[str]:
    counts = mapper.facts.hot_spots
    if counts:
        without = (
            f"In the study, a liver without tumour showed {_hot_spots(float(np.median(counts)))} (median of "
            f"{counted(len(counts), 'liver')}, range {min(counts)} to {max(counts)}, at a step of "
            f"{mapper.step_mm:g} mm). Most hot spots will not become a tumour."
        )
    else:
        without = "The study mapped no liver without tumour, so it is not known how many hot spots such a liver shows."
    return [
        "The model was validated on chosen regions, not on whole livers. The map is for research, not for diagnosis.",
        "Scores from a case-control study are not absolute risks. They rank places; 0.9 is no 90% chance of a tumour.",
        without,
        range_caution(risk),
        *(entry.text for entry in notes),
    ]


def range_caution(risk: RiskMap) -> str:
    share = float(risk.outside.mean())
    caution = f"{share:.0%} of the windows lie outside the range of the training regions, where scores are guesses."
    if share > _MANY_OUTSIDE:
        caution += " So many suggest that this scan differs from the study's in phase, kernel or voxel size."
    return caution


def _hot_spots(count: float) -> str:
    return f"{count:g} hot spot{'' if count == 1 else 's'}"


def _table(listed: Sequence[HotSpot], total: int, axis: int) -> Table:
    rows = [
        (
            rank,
            f"{spot.probability:.3f}",
            f"{spot.tissue_score:.1f}" if np.isfinite(spot.tissue_score) else "–",
            spot.centre[axis],
            *(f"{mm:.1f}" for mm in spot.point_mm),
            spot.training_range,
            "yes" if spot.on_vessel else "no",
        )
        for rank, spot in enumerate(listed, start=1)
    ]
    return Table(
        "hot_spots",
        "The hot spots." if total == len(listed) else f"The first {len(listed)} of {total} hot spots.",
        ("Rank", "Score", "Tissue alone", "Slice", "x, mm", "y, mm", "z, mm", "Training range", "On a vessel"),
        rows,
        "Spots are ranked by the tissue alone: the score with detected vessels cut out of the window, on the model's "
        "unbounded scale, such as log-odds. Slices count from 0. Coordinates are DICOM's: x to the patient's left, "
        "y to the back, z to the head.",
    )
