"""One elastography file to a stiffness image, and a page for checking it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from hepatomics.causes import Cause
from hepatomics.elastography import Elastogram, Scale, decode
from hepatomics.elastography.quality import PatientQuality, check_fill, frame_quality
from hepatomics.elastography.repeats import fingerprint, repeated_frame, repeats
from hepatomics.errors import InputError, blaming, note
from hepatomics.readers import count_screens, read_screens
from hepatomics.runtime.files import refuse_to_overwrite, replacing
from hepatomics.spatial.itk import write_volume
from hepatomics.spatial.overlay import Overlay
from hepatomics.study.elastography import QualityLimits, ScreenLayout

COLUMNS = ("frame", "q_box_kpa", "q_box", "fill", "saturated", "opacity", "box", "b_mode_panel", "problem")

Row = Sequence[object]


def scale_of(max_kpa: float | None, speed: str | None) -> Scale:
    if max_kpa is not None and speed is None:
        return Scale.up_to(max_kpa)
    if max_kpa is not None or speed is None:
        remedy = "Give either --max-kpa, such as 40, or --speed, such as 0.5:10, as it stands beside the colour bar."
        raise InputError("Exactly one scale is needed.", remedy)
    try:
        low, high = map(float, speed.replace(",", ".").split(":"))
    except ValueError:
        raise InputError(f"'{speed}' is not a range of speeds.", "Write it in m/s, as in 0.5:10.") from None
    return Scale(low, high, speed=True)


def layout_of(file: Path | None, opacity: str | None) -> ScreenLayout:
    layout = ScreenLayout()
    if file is not None:
        from hepatomics.study.yaml_file import read_yaml

        with blaming(file):
            layout = ScreenLayout.parse(read_yaml(file))
    return layout if opacity is None else ScreenLayout.parse({**dict(layout), "opacity": opacity})


def decode_file(
    image: Path, out: Path, scale: Scale, layout: ScreenLayout, *, frame: int | None = None, check: Path | None = None
) -> list[Row]:
    """A clip gives a slice for each frame, all NaN where the frame fails. Returns each frame's `COLUMNS`."""
    if out.suffix.lower() != ".nrrd":
        raise InputError("The name must end in .nrrd.", "Readers of NIfTI turn unknown stiffness into 0.", file=out)
    if check is not None and check.suffix.lower() not in (".html", ".htm"):
        raise InputError("The page's name must end in .html.", file=check)
    refuse_to_overwrite(filter(None, (out, check)), [image])
    rows: list[Row] = []
    pictures = []
    errors = {}
    good = {}
    with blaming(image):
        frames = _chosen_frames(count_screens(image), frame)
        screens = read_screens(image, frame=None if frame is None else frames[0])
        kpa = np.full((len(frames), *screens.grid.shape[1:]), np.nan, dtype=np.float32)
        for position, index in enumerate(frames):
            try:
                elastogram = decode(screens, scale, layout, position)
            except InputError as error:
                errors[index] = error
                rows.append([index + 1, *[""] * (len(COLUMNS) - 2), error.problem])
                continue
            kpa[position][elastogram.box.window] = elastogram.values()
            rows.append(_row(index, elastogram))
            if not rows[-1][-1]:
                good[position] = asdict(frame_quality(elastogram)) | fingerprint(elastogram)
            if check:
                pictures += _pictures(elastogram, f"Frame {index + 1}")
        if len(errors) == len(frames):
            raise errors[frames[0]]
    for position, first in repeats(good).items():
        rows[position] = [*rows[position][:-1], repeated_frame(f"frame {frames[first] + 1}").problem]
    if errors:
        note(
            f"{len(errors)} of {len(frames)} frames could not be decoded, and their slices are NaN.",
            Cause.FAILED_FRAMES,
        )
    for text in (summary := _summary(rows)):
        note(text, Cause.EXAMINATION)
    with replacing(out) as draft:
        write_volume(kpa, replace(screens.grid, shape=kpa.shape, planar=len(kpa) == 1), draft)
    if check is not None:
        _write_check(check, scale, rows, summary, pictures)
    return rows


def _chosen_frames(count: int, frame: int | None) -> Sequence[int]:
    if frame is not None and not 1 <= frame <= count:
        raise InputError(f"There is no frame {frame}.", f"The file has {count}, counted from 1.")
    return range(count) if frame is None else [frame - 1]


def _row(index: int, elastogram: Elastogram) -> Row:
    quality = frame_quality(elastogram)
    return [
        index + 1,
        round(quality.q_box_kpa, 2),
        "drawn" if quality.q_box_drawn else "most homogeneous patch",
        *(round(share, 3) for share in (quality.fill, quality.saturated, elastogram.opacity)),
        elastogram.box.shape,
        "no" if elastogram.b_mode_shift is None else "yes",
        _problem(lambda: check_fill(elastogram, QualityLimits())),
    ]


def _problem(check: Callable[[], None]) -> str:
    try:
        check()
    except InputError as error:
        return error.problem
    return ""


def _summary(rows: list[Row]) -> list[str]:
    """The good frames of a clip, taken as one patient's examination."""
    good_kpa = [kpa for _, kpa, *_, problem in rows if isinstance(kpa, float) and not problem]
    if len(rows) < 2 or not good_kpa:
        return []
    quality = PatientQuality.of(good_kpa)
    figures = f"the median is {quality.median_kpa:.1f} kPa, and the IQR/median {quality.iqr_to_median:.0%}"
    problem = _problem(lambda: quality.check(QualityLimits()))
    return [f"With {quality.frames} of {len(rows)} frames good, {figures}. {problem}".strip()]


def _pictures(elastogram: Elastogram, name: str) -> list[Overlay]:
    from hepatomics.elastography.picture import layout_picture, stiffness_picture

    return [layout_picture(elastogram, name, "what was found"), stiffness_picture(elastogram, name, "stiffness")]


def _write_check(path: Path, scale: Scale, rows: list[Row], summary: list[str], pictures: list[Overlay]) -> None:
    from hepatomics import report

    header = ("Frame", "Mean (kPa)", "Over", "Fill", "At top of scale", "Opacity", "Box", "B-mode panel", "Problem")
    caption = (
        "Each plan shows the box in white, its place in the B-mode panel in grey, and the colour bar as it was read. "
        "Compare both pictures with the screen, of which nothing is copied here."
    )
    blocks: list[report.Block] = [
        report.Table("frames", f"The frames, read on a scale of {scale}", header, rows),
        *map(report.Paragraph, summary),
        report.ContactSheet(pictures, caption, side=400),
    ]
    with replacing(path) as draft:
        report.write_page(report.Document("Elastography check", [report.Section("Frames", blocks)]), draft)
