"""A row that names a clip, or a folder of screens, stands for several cases."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hepatomics import readers
from hepatomics.causes import Cause
from hepatomics.cohort import Cohort
from hepatomics.errors import InputError, note
from hepatomics.study.images import ImageSource

Frame = tuple[Path, int]


@dataclass(frozen=True, eq=False)
class FrameCohort(Cohort):
    """`frames` has, by case, the file and the frame in it that the cell in `frame_column` stands for."""

    frame_column: str = ""
    frames: Mapping[str, Frame] = field(default_factory=dict)

    def contents(self, row: int) -> tuple[list[str], list[str]]:
        files, cells = super().contents(row)
        if (frame := self.frames.get(self.cases[row])) is None:
            return files, cells
        own = [frame[0].parent.name, frame[0].name, str(frame[1])]
        return [*files, *own], [*cells, *own]


def one_case_a_frame(cohort: Cohort, images: Mapping[str, ImageSource]) -> Cohort:
    """A row whose files cannot be listed stays as it is, and extraction says why."""
    source = next(source for source in images.values() if source.elastography)
    assert source.elastography
    if not cohort.has(source.image):
        return cohort
    rows = []
    names = []
    frames: dict[str, Frame] = {}
    for row, (case, path) in enumerate(zip(cohort.cases, cohort.paths(source.image), strict=True)):
        found = _frames_at(path, source.elastography.max_frames, case) if path else []
        # File names often hold the patient's, so frames are numbered.
        numbered = [f"{case} frame {number + 1}" for number, _ in found] if len(found) > 1 else [case]
        rows += [row] * len(numbered)
        names += numbered
        frames.update(zip(numbered, (frame for _, frame in found), strict=False))
    by_order = cohort.numbered | (set(names) - set(cohort.cases))
    spread = replace(cohort.subset(rows), cases=tuple(names), numbered=by_order)
    own = {name: getattr(spread, name) for name in Cohort.__dataclass_fields__}
    return FrameCohort(**own, frame_column=source.image, frames=frames)


def frames_in(cohort: Cohort, column: str) -> list[tuple[Path | None, int | None]]:
    """For each case, its file in that column, and which of the file's frames if it is known."""
    frames = cohort.frames if isinstance(cohort, FrameCohort) and cohort.frame_column == column else {}
    return [frames.get(case, (path, None)) for case, path in zip(cohort.cases, cohort.paths(column), strict=True)]


def _frames_at(path: Path, at_most: int, case: str) -> list[tuple[int, Frame]]:
    frames: list[Frame] = []
    with suppress(InputError):
        for file in readers.source_files(path):
            try:
                frames += [(file, index) for index in range(readers.count_screens(file))]
            except InputError as error:
                # A damaged screen is a case with a reason. Other files are often stored beside the screens.
                if error.cause is not Cause.UNKNOWN_FORMAT:
                    frames.append((file, 0))
    if len(frames) > at_most:
        note(f"Of {len(frames)} frames, {at_most} evenly spaced ones are used.", Cause.MANY_FRAMES, case)
    chosen = np.unique(np.linspace(0, len(frames) - 1, min(len(frames), at_most)).round().astype(int))
    return [(number, frames[number]) for number in chosen.tolist()]
