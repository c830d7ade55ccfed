"""Clues to a scan's phase, and the rule that joins them: doubt or conflict is a question for the user."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from hepatomics.pacs.enhancement import ContrastFilling
from hepatomics.pacs.scan_headers import ScanHeader
from hepatomics.pacs.vocabulary import Phase
from hepatomics.wording import listed

Windows = Mapping[Phase, tuple[float, float]]


@dataclass(frozen=True, repr=False)
class ScanEvidence:
    """`span_mm` is from foot to head, and `brightness` the mean of all voxels."""

    header: ScanHeader
    enhancement: ContrastFilling | None = None
    span_mm: tuple[float, float] = (0.0, 0.0)
    brightness: float = 0.0


@dataclass(frozen=True)
class Clue:
    """The phases that one piece of evidence allows. One that only `rules_out` never names a phase by itself."""

    phases: frozenset[Phase]
    why: str
    rules_out: bool = False


@dataclass(frozen=True)
class Proposal:
    phase: Phase
    why: str


def clue(phases: Iterable[Phase], why: str, rules_out: bool = False) -> Clue:
    return Clue(frozenset(phases), why, rules_out)


def fitting(windows: Windows, seconds: float) -> frozenset[Phase]:
    return frozenset(phase for phase, (first, last) in windows.items() if first <= seconds <= last)


def description_clues(header: ScanHeader) -> list[Clue]:
    reading = header.reading
    if reading.phase:
        return [clue([reading.phase], reading.why)]
    if reading.contrast:
        return [clue(set(Phase) - {Phase.UNENHANCED}, "the description says that contrast was given", rules_out=True)]
    return []


def decide(clues: Sequence[Clue]) -> Proposal:
    reasons = "; ".join(one.why for one in clues)
    if all(one.rules_out for one in clues):
        return Proposal(Phase.UNSURE, "neither the description, the times nor the pixels tell the phase")
    allowed = [phase for phase in Phase if all(phase in one.phases for one in clues)]
    if len(allowed) == 1:
        return Proposal(allowed[0], reasons)
    if allowed:
        return Proposal(Phase.UNSURE, f"it may be {listed(allowed, 'or')}: {reasons}")
    return Proposal(Phase.UNSURE, f"the evidence conflicts: {reasons}")
