"""The phases of one CT examination, from descriptions, times and the pixels' own enhancement.

Contrast fills the aorta first, then the portal vein, then the liver, and at last all even out. The limits leave wide
gaps between the phases. Where they can, they are shares of the aorta's enhancement, which dose and voltage cancel from.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from hepatomics.pacs.enhancement import ContrastFilling
from hepatomics.pacs.evidence import Clue, Proposal, ScanEvidence, Windows, clue, decide, description_clues, fitting
from hepatomics.pacs.scan_headers import seconds_between
from hepatomics.pacs.vocabulary import Phase

_PLAIN = Phase.UNENHANCED
_EARLY = Phase.EARLY_ARTERIAL
_ARTERIAL = Phase.ARTERIAL
_PORTAL = Phase.PORTAL
_DELAYED = Phase.DELAYED
_IN_ORDER = (_PLAIN, _EARLY, _ARTERIAL, _PORTAL, _DELAYED)

_BLOOD_HU = 40
# Iodine's attenuation by tube voltage, as a multiple of that at 120 kV.
_IODINE = {70: 1.95, 80: 1.62, 100: 1.24, 120: 1.0, 140: 0.84}
_AFTER_INJECTION: Windows = {_EARLY: (10, 34), _ARTERIAL: (20, 55), _PORTAL: (45, 130), _DELAYED: (100, 3600)}
_AFTER_FIRST_PASS: Windows = {_EARLY: (0, 12), _ARTERIAL: (0, 32), _PORTAL: (15, 105), _DELAYED: (75, 3600)}
_SAME_MOMENT_SECONDS = 3


def propose_ct_phases(scans: Sequence[ScanEvidence]) -> list[Proposal]:
    partial = [_misses_the_liver(scan, scans) for scan in scans]
    whole = [scan for scan, is_partial in zip(scans, partial, strict=True) if not is_partial]
    proposals = iter(_in_order_of_time(whole, [_propose(scan, whole) for scan in whole]))
    other = Proposal(Phase.OTHER, "it does not cover the liver, as another scan of this examination does")
    return [other if is_partial else next(proposals) for is_partial in partial]


def _propose(scan: ScanEvidence, scans: Sequence[ScanEvidence]) -> Proposal:
    if scan.header.reading.phase is Phase.OTHER:
        return Proposal(Phase.OTHER, scan.header.reading.why)
    if any("VNC" in kind or "VUE" in kind for kind in scan.header.kinds):
        return Proposal(Phase.OTHER, "the image type says that it is computed from a scan with contrast")
    return decide([*description_clues(scan.header), *_pixel_clues(scan, scans), *_time_clues(scan, scans)])


def _misses_the_liver(scan: ScanEvidence, scans: Sequence[ScanEvidence]) -> bool:
    livers = [other.enhancement for other in scans if other.enhancement]
    largest = max(livers, key=lambda liver: liver.liver_ml, default=None)
    if largest is None or (scan.enhancement and scan.enhancement.liver_ml > 0.6 * largest.liver_ml):
        return False
    bottom, top = largest.liver_span_mm
    return min(top, scan.span_mm[1]) - max(bottom, scan.span_mm[0]) < 0.7 * (top - bottom)


def _iodine(scan: ScanEvidence) -> float:
    return float(np.interp(scan.header.kvp or 120, list(_IODINE), list(_IODINE.values())))


def _lead(found: ContrastFilling) -> float:
    """How far the aorta is ahead of the liver: near 1 in the first pass, and under a half once they even out."""
    return (found.aorta_hu - found.liver_hu) / (found.aorta_hu - _BLOOD_HU)


def _filling(found: ContrastFilling) -> float:
    """How far the liver's veins have caught up with the aorta."""
    return (found.veins_hu - _BLOOD_HU) / (found.aorta_hu - _BLOOD_HU)


def _stage(scan: ScanEvidence) -> frozenset[Phase]:
    """What one scan's pixels allow beyond doubt. It is empty if they were not measured."""
    if (found := scan.enhancement) is None:
        return frozenset()
    rise = (found.aorta_hu - _BLOOD_HU) / _iodine(scan)
    if found.aorta_hu <= 60 and found.liver_hu <= 75 and found.veins_hu <= 90:
        return frozenset([_PLAIN])
    if rise < 40:
        return frozenset([_PLAIN, _EARLY, _PORTAL, _DELAYED])
    if _lead(found) <= 0.62 or (_filling(found) >= 0.8 and rise < 130):
        return frozenset([_PORTAL, _DELAYED])
    # A fatty liver also lags behind the aorta in the portal phase, but its veins do not.
    if _lead(found) >= 0.75 and _filling(found) <= 0.5 and rise >= 130:
        return frozenset([_EARLY, _ARTERIAL])
    return frozenset([_EARLY, _ARTERIAL, _PORTAL] if rise >= 100 else _IN_ORDER[1:])


def _pixel_clues(scan: ScanEvidence, scans: Sequence[ScanEvidence]) -> Iterator[Clue]:
    if (found := scan.enhancement) is None:
        return
    stage = _stage(scan)
    yield clue(stage, f"the aorta measures {found.aorta_hu:.0f} HU and the liver {found.liver_hu:.0f} HU")
    # A scan at another voltage or energy cannot be compared in HU.
    others = [
        (_stage(other), other.enhancement)
        for other in scans
        if other is not scan and other.enhancement and abs(_iodine(other) - _iodine(scan)) < 0.3
        if other.header.spectral == scan.header.spectral
    ]
    if stage == {_PORTAL, _DELAYED}:
        yield from _venous_clues(found, _iodine(scan), others)
    elif _ARTERIAL in stage:
        yield from _first_pass_clues(found, stage, _iodine(scan), others)


def _venous_clues(
    found: ContrastFilling, iodine: float, others: Sequence[tuple[frozenset[Phase], ContrastFilling]]
) -> Iterator[Clue]:
    rise = found.aorta_hu - _BLOOD_HU
    veins = (found.veins_hu - found.liver_hu) / iodine
    gap = max(veins, (found.aorta_hu - found.liver_hu) / iodine)
    venous = [other for own, other in others if own == {_PORTAL, _DELAYED}]
    brighter = [other for other in venous if rise < 0.8 * (other.aorta_hu - _BLOOD_HU)]
    is_portal = (rise / iodine >= 88 and gap >= 28) or (rise / iodine >= 70 and veins >= 35)
    if any(other.liver_hu >= found.liver_hu + 5 and other.aorta_hu < found.aorta_hu for other in venous):
        yield clue([_ARTERIAL], "the liver enhances further in another scan")
    elif any(other.liver_hu > found.liver_hu - 5 for other in brighter):
        if not is_portal and any(other.liver_hu >= found.liver_hu + 5 for other in brighter):
            yield clue([_DELAYED], "aorta and liver have faded since another venous scan")
    elif is_portal:
        yield clue([_PORTAL], "the liver has enhanced, and its vessels are still brighter")
    elif rise / iodine >= 70 and any(other.aorta_hu - _BLOOD_HU < 0.8 * rise for other in venous):
        yield clue([_PORTAL], "it is the brighter of the venous scans")


def _first_pass_clues(
    found: ContrastFilling,
    stage: frozenset[Phase],
    iodine: float,
    others: Sequence[tuple[frozenset[Phase], ContrastFilling]],
) -> Iterator[Clue]:
    def rise_from(other: ContrastFilling) -> float:
        return (found.liver_hu - other.liver_hu) / iodine

    passes = [other for own, other in others if _ARTERIAL in own]
    venous = [other for own, other in others if own == {_PORTAL, _DELAYED}]
    plain = [other for own, other in others if own == {_PLAIN}]
    is_before_portal = _PORTAL not in stage or any(rise_from(other) <= -10 for other in venous)
    if not is_before_portal:
        return
    if _PORTAL in stage:
        yield clue([_EARLY, _ARTERIAL], "the liver enhances further in another scan")
    later = [other for other in passes if rise_from(other) <= -8]
    earlier = [other for other in passes if rise_from(other) >= 8]
    # The later one might itself be portal, unless its aorta is still far ahead or a portal scan follows it.
    is_followed = any(
        (_lead(other) >= 0.75 and _filling(other) <= 0.5)
        or any(last.liver_hu - other.liver_hu >= 10 * iodine for last in venous)
        for other in later
    )
    veins = (found.veins_hu - found.liver_hu) / iodine
    if is_followed and not earlier and _lead(found) >= 0.88:
        yield clue([_EARLY], "of two arterial scans, it is the one before the liver enhances")
    elif earlier and not later:
        yield clue([_ARTERIAL], "of two arterial scans, it is the one in which the liver begins to enhance")
    elif passes and not later:
        return
    elif veins <= 25 and (rise_from(plain[0]) <= 8 if plain else found.liver_hu <= 58) and _lead(found) >= 0.9:
        yield clue([_EARLY], "neither the liver nor its veins have enhanced")
    elif veins >= 40 and _filling(found) >= 0.25 and (rise_from(plain[0]) >= 12 if plain else found.liver_hu >= 66):
        yield clue([_ARTERIAL], "the liver and its veins have begun to enhance")


def _time_clues(scan: ScanEvidence, scans: Sequence[ScanEvidence]) -> Iterator[Clue]:
    """Anonymisers give all scans one time, and some scanners give the scan's own start as the injection's."""
    header = scan.header
    if header.acquired is None or (len(scans) > 1 and len({other.header.acquired for other in scans}) == 1):
        return
    delay = header.delay
    if delay is not None and (phases := fitting(_AFTER_INJECTION, delay)):
        yield clue(phases, f"it was acquired {delay:.0f} s after the injection began")
    elif delay is not None and -1800 < delay < -10 and any((other.header.delay or 0) > 10 for other in scans):
        yield clue([_PLAIN], "it was acquired before the injection")
    gaps = [
        seconds_between(other.header.acquired, header.acquired)
        for other in scans
        if other.header.acquired is not None and _is_first_pass(other)
    ]
    if gaps and max(gaps) > _SAME_MOMENT_SECONDS:
        phases = fitting(_AFTER_FIRST_PASS, max(gaps))
        yield clue(phases, f"it was acquired {max(gaps):.0f} s after an arterial scan", scan.enhancement is None)


def _is_first_pass(scan: ScanEvidence) -> bool:
    return _stage(scan) == {_EARLY, _ARTERIAL} or scan.header.reading.phase in (_EARLY, _ARTERIAL)


def _in_order_of_time(scans: Sequence[ScanEvidence], proposals: list[Proposal]) -> list[Proposal]:
    """A phase cannot come before one that it follows in the body."""
    timed = [
        (index, scan.header.acquired, _IN_ORDER.index(proposal.phase))
        for index, (scan, proposal) in enumerate(zip(scans, proposals, strict=True))
        if scan.header.acquired is not None and proposal.phase in _IN_ORDER
    ]
    checked = list(proposals)
    for index, time, rank in timed:
        for other, other_time, other_rank in timed:
            if rank < other_rank and seconds_between(other_time, time) > _SAME_MOMENT_SECONDS:
                for one in (index, other):
                    why = f"it seems {proposals[one].phase}, which does not fit the order of acquisition"
                    checked[one] = Proposal(Phase.UNSURE, why)
    return checked
