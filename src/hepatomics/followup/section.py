"""The report's section on how the regions were placed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from hepatomics import stats
from hepatomics.followup.patient_job import Placed
from hepatomics.followup.patients_table import diameter_mm, quartiles
from hepatomics.followup.sites import Site
from hepatomics.report import ContactSheet, Paragraph, Section, Table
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


def matches_section(placed: Mapping[str, Placed], settings: FollowUp, patients: Table) -> Section:
    pairs = match_sheet(placed)
    controls = [replace(picture, case=name) for name, one in placed.items() for picture in one.controls]
    return Section(
        "Lesion sites and controls",
        [
            Paragraph(
                "The later scan was registered to the earlier one on the liver, rigidly and then deformably, with its "
                "new lesions painted over, and each lesion was carried back. A control has its lesion's size and "
                "shape, and lies at a like distance from capsule and vessels, at least "
                f"{settings.clearance_mm:g} mm from all other regions and treated areas. In a patient without a new "
                "lesion it is modelled on another patient's lesion, drawn at random. All regions were clipped to the "
                "liver and measured in the earlier scan. Their masks are in the folder 'regions'."
            ),
            patients,
            _balance(placed),
            _matches(placed, settings),
            ContactSheet(
                pairs[:_OPEN_PICTURES], "The worst matches. In each pair, capsule and vessels should lie alike.", 220
            ),
            *(
                [ContactSheet(others, "All other matches.", 220, folded=True)]
                if (others := pairs[_OPEN_PICTURES:])
                else []
            ),
            ContactSheet(controls, "Each control in the earlier scan.", folded=True),
        ],
    )


def _balance(placed: Mapping[str, Placed]) -> Table:
    beside = [site for one in placed.values() if one.quality is not None for site in one.sites]
    groups: dict[str, Sequence[Site]] = {
        "Lesion sites": [site for site in beside if site.lesion],
        "Controls in the same livers": [site for site in beside if not site.lesion],
        "Controls in livers without a new lesion": [
            site for one in placed.values() if one.quality is None for site in one.sites
        ],
    }

    def measures(sites: Sequence[Site]) -> list[list[float]]:
        return [
            [diameter_mm(site.region) for site in sites],
            [site.setting.depth_mm for site in sites],
            [site.setting.vessel_mm for site in sites],
            [100 * site.setting.clipped for site in sites],
        ]

    rows: list[tuple[str | int, ...]] = [
        (name, len(sites), *map(quartiles, measures(sites))) for name, sites in groups.items() if sites
    ]
    every = [site for sites in groups.values() for site in sites]
    is_site = [site.lesion is not None for site in every]
    rows.append(("AUC of this alone", "", *(f"{stats.auc(is_site, values):.2f}" for values in measures(every))))
    header = ("Regions", "n", "Diameter, mm", "From the capsule, mm", "From vessels, mm", "Clipped, %")
    note = (
        "Median (quartiles). Distances count up to 25 mm. An AUC far from 0.5 would mean that a model can tell sites "
        "from controls by where they lie."
    )
    return Table("region_balance", "How alike lesion sites and controls lie.", header, rows, note)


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
