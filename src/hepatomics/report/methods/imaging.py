"""Sentences on the scans, and on the regions that were measured in them."""

from collections.abc import Iterator

from hepatomics.analysis.results import Results
from hepatomics.report.sections.patients import scan_values
from hepatomics.report.words import listed
from hepatomics.study.elastography import Elastography
from hepatomics.study.followup import FollowUp
from hepatomics.study.regions import RegionRule
from hepatomics.study.schema import Study

CONVERSIONS = {
    "hue": "took the stiffness of the colour bar’s nearest hue, with brightness deciding ties",
    "distance": "took the stiffness of the colour bar’s nearest colour in RGB",
}


def images(results: Results, study: Study) -> Iterator[str]:
    if len(study.images) > 1:
        yield f"Each case had {len(study.images)} images: {listed(study.images)}."
    if results.scans:
        facts = [f"{fact.name.replace('_', ' ')}, {scan_values(fact)}" for fact in results.scans]
        whose = f"The headers of ‘{next(iter(study.images))}’" if len(study.images) > 1 else "The files’ headers"
        yield f"{whose} gave these settings, as median (range) or counts where they varied: {'; '.join(facts)}."
    for name, source in study.images.items():
        if source.register_to:
            yield f"The masks of {source.register_to} were carried to {name} by registration."
    sources = study.images.values()
    screens = [screen for source in sources if (screen := source.elastography)]
    yield from dict.fromkeys(sentence for screen in screens for sentence in _elastography(screen))


def _elastography(screen: Elastography) -> Iterator[str]:
    def stated(end: float | str | None) -> str:
        return f"the value in ‘{end}’" if isinstance(end, str) else f"{end:g}"

    scale = f"0 to {stated(screen.max_kpa)} kPa" if screen.max_kpa else ""
    scale = scale or f"{stated(screen.min_speed)} to {stated(screen.max_speed)} m/s, converted to kPa as 3v²"
    yield f"The colour of each elastography frame (scale {scale}) was separated from the B-mode image beneath it."
    yield f"Each pixel {CONVERSIONS.get(screen.conversion, f'took the overlay’s {screen.conversion} value')}."
    yield f"The box was resized to {screen.side_px} × {screen.side_px} pixels, and unfilled pixels entered no feature."
    limits = screen.quality
    steady = f", with an IQR/median of at most {limits.max_iqr_to_median:.0%}" if limits.max_iqr_to_median else ""
    yield f"A frame needed {limits.min_fill:.0%} of its box filled."
    yield f"A patient needed {limits.min_frames} such frames{steady}."


def regions(study: Study) -> Iterator[str]:
    sources = study.images.values()
    if not sources:
        return
    if followup := study.followup:
        yield from _followup(followup)
    elif any(source.mask and not source.elastography for source in sources):
        largest = all(source.lesion == "largest" for source in sources)
        yield "Lesions were outlined by masks that came with the scans" + ", and the largest was used" * largest + "."
    whole = "the whole box" if all(source.elastography for source in sources) else "the lesion"
    described = [f"‘{name}’, {_region(rule, whole)}" for name, rule in study.regions.items()]
    yield f"Features were measured in {'; and in '.join(described)}."
    if any(rule.margin_mm for rule in study.regions.values()):
        clipped = [name for name, source in study.images.items() if source.organ]
        if not clipped:
            yield "No liver mask was given, so margins may reach outside the liver."
        else:
            yield "Margins stopped at the liver’s edge" + f" in {listed(clipped)}" * (len(clipped) < len(sources)) + "."
        if left_out := dict.fromkeys(f"‘{column}’" for source in sources for column in source.leave_out):
            yield f"The masks in {listed(left_out)} were kept out of the margins."


def _region(rule: RegionRule, whole: str) -> str:
    text = whole
    if side := rule.patch_px:
        text = f"the square of {side} pixels with the lowest standard deviation"
    elif rule.grow_mm:
        text = f"the lesion grown by {rule.grow_mm:g} mm"
    elif rule.shell_mm:
        text = f"the {rule.shell_mm:g} mm of tissue around the lesion"
    return (
        text
        + " on the slice of its largest cross-section" * rule.largest_slice
        + ", cut at the liver’s edge" * rule.trim_to_organ
    )


def _followup(rule: FollowUp) -> Iterator[str]:
    yield (
        "The follow-up scan was registered to the earlier scan, rigidly and then deformably, and each new lesion "
        f"(at most {rule.most_lesions} a patient) was carried back to the place where it later appeared."
    )
    yield (
        f"Controls were placed automatically: {rule.controls_per_lesion} for each lesion, of its size and shape, and "
        f"{rule.controls_without_lesion} in each patient without one, {rule.clearance_mm:g} mm clear of other regions."
    )
    limits = [f"a match quality of at least {rule.least_match_quality:g}"]
    limits += [f"slices of at most {rule.thickest_slice_mm:g} mm"] if rule.thickest_slice_mm else []
    limits += (
        [f"an interval under {rule.interval_under_days:g} days"] if rule.interval and rule.interval_under_days else []
    )
    yield f"Scans needed {listed(limits)}."
