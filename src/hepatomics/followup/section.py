"""The report's section on how the regions were placed."""

from collections.abc import Mapping
from dataclasses import replace

from hepatomics.analysis.results import Results
from hepatomics.followup.patient_job import Placed
from hepatomics.followup.summaries import AUC_ALONE, Numbers, Summary
from hepatomics.report import Block, ContactSheet, Paragraph, Section, Table
from hepatomics.spatial.overlay import Overlay
from hepatomics.study.followup import FollowUp

_OPEN_PICTURES = 12


def match_sheet(placed: Mapping[str, Placed]) -> list[Overlay]:
    """The worst match first."""
    matched = sorted((one.quality, name) for name, one in placed.items() if one.quality is not None)
    return [
        replace(picture, case=f"{name}, quality {quality:.2f}")
        for quality, name in matched
        for picture in placed[name].matches
    ]


def matches_section(results: Results, placed: Mapping[str, Placed], settings: FollowUp) -> Section:
    pairs = match_sheet(placed)
    controls = [replace(picture, case=name) for name, patient in placed.items() for picture in patient.controls]
    worst = "The worst matches. In each pair, capsule and vessels should lie alike."
    blocks: list[Block] = [
        Paragraph(
            "The later scan was registered to the earlier one on the liver, rigidly and then deformably, with its "
            "new lesions painted over, and each lesion was carried back. A control has its lesion's size and "
            "shape, and lies at a like distance from capsule and vessels, at least "
            f"{settings.clearance_mm:g} mm from all other regions and treated areas. In a patient without a new "
            "lesion it is modelled on another patient's lesion, drawn at random. All regions were clipped to the "
            "liver and measured in the earlier scan. Their masks are in the folder 'regions'."
        ),
        _patients(results.summaries["patients_by_lesions"]),
        _balance(results.summaries["region_balance"]),
        _matches(placed, settings),
        ContactSheet(pairs[:_OPEN_PICTURES], worst, 220),
    ]
    if others := pairs[_OPEN_PICTURES:]:
        blocks.append(ContactSheet(others, "All other matches.", 220, folded=True))
    blocks.append(ContactSheet(controls, "Each control in the earlier scan.", folded=True))
    return Section("Lesion sites and controls", blocks)


def _cell(numbers: Numbers, decimals: int = 0) -> str:
    match numbers:
        case (median, lower, upper):
            return f"{median:.1f} ({lower:.1f}–{upper:.1f})"
        case (value,):
            return f"{value:.{decimals}f}"
    return "–"


def _patients(summary: Summary) -> Table:
    rows = [(title, *map(_cell, cells.values())) for title, cells in summary.items()]
    note = "Median (quartiles), or count. A diameter is that of a ball of equal volume."
    return Table("patients_by_lesions", "The patients who gave regions.", ("", *summary["Patients"]), rows, note)


def _balance(summary: Summary) -> Table:
    areas = summary[AUC_ALONE]
    rows = [(title, *map(_cell, cells.values())) for title, cells in summary.items() if title != AUC_ALONE]
    rows.append((AUC_ALONE, "", *(_cell(area, decimals=2) for area in areas.values())))
    note = (
        "Median (quartiles). Distances count up to 25 mm. An AUC far from 0.5 would mean that a model can tell sites "
        "from controls by where they lie."
    )
    return Table("region_balance", "How alike lesion sites and controls lie.", ("Regions", "n", *areas), rows, note)


def _matches(placed: Mapping[str, Placed], settings: FollowUp) -> Table:
    rows = [
        (
            name,
            "" if one.quality is None else f"{one.quality:.2f}",
            sum(site.lesion is not None for site in one.sites),
            sum(site.lesion is None for site in one.sites),
            "; ".join(f"{region or 'all'}: {error.cause}" for region, error in one.left_out),
        )
        for name, one in placed.items()
    ]
    header = ("Patient", "Match quality", "Lesion sites", "Controls", "Left out")
    note = (
        "Quality is the correlation of the two scans' fine pattern below the capsule; "
        f"{settings.least_match_quality:g} is needed."
    )
    return Table("matches", "Each patient's match and regions.", header, rows, note, folded=True)
