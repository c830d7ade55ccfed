"""Volumes that scanners mark in their own ways, and scales."""

import struct

import numpy as np
import pydicom
import pytest
from support.dicom import item, write_enhanced, write_series
from support.refusals import noted, refusal

from hepatomics.causes import Cause
from hepatomics.readers import read_image

VOXELS = np.random.default_rng(0).permutation(12 * 6 * 8).reshape(12, 6, 8).astype(np.uint16)
STACK, IN_STACK, PRIVATE = 0x00209056, 0x00209057, 0x20051429


def mapping(slope, intercept=0.0):
    return item(RealWorldValueSlope=slope, RealWorldValueIntercept=intercept)


@pytest.mark.parametrize(
    ("rescale", "slope", "intercept"),
    [
        ({}, 0.5, -3),
        ({"RescaleSlope": 1, "RescaleIntercept": 0}, 0.5, -3),
        ({"RescaleSlope": 2, "RescaleIntercept": 0}, 2, 0),
        ({"RescaleSlope": 1, "RescaleIntercept": 0, "Modality": "CT"}, 1, 0),
    ],
)
def test_the_real_world_mapping_counts_where_it_is_the_only_scale(tmp_path, rescale, slope, intercept):
    write_series(
        tmp_path, VOXELS[:3], RealWorldValueMappingSequence=[mapping(0.5, -3.0)], **{"Modality": "MR"} | rescale
    )
    assert np.array_equal(read_image(tmp_path).voxels, VOXELS[:3].astype(int) * slope + intercept)


def test_each_frame_has_its_real_world_mapping_and_rival_mappings_are_refused(tmp_path):
    def write(mappings):
        return write_enhanced(
            tmp_path / "a", VOXELS[:2], [0, 3], lambda at: {"RealWorldValueMappingSequence": mappings(at)}
        )

    image = read_image(write(lambda at: [mapping(0.25 + at)]))
    assert np.array_equal(image.voxels, [VOXELS[0] * 0.25, VOXELS[1] * 1.25])
    for mappings in ([mapping(2.0), mapping(3.0)], [item(RealWorldValueLUTData=[1.0, 4.0])]):
        refusal(Cause.INVALID_SCALE, read_image, write(lambda at, mappings=mappings: mappings))


def shuffled(path, content, pointers=(), lengths=(6, 6)):
    """Two volumes, in a random order of storage. `content` gives a frame's marks from its volume and its slice."""
    frames = [(volume, index) for volume in (0, 1) for index in range(lengths[volume])]
    frames = [frames[at] for at in np.random.default_rng(1).permutation(len(frames))]
    return write_enhanced(
        path,
        np.array([VOXELS[6 * volume + index] for volume, index in frames]),
        [2.5 * index for _, index in frames],
        lambda at: {
            "FrameContentSequence": [item(**content(*frames[at]))],
            "MREchoSequence": [item(EffectiveEchoTime=2.38)],
        },
        DimensionIndexSequence=[item(DimensionIndexPointer=pointer) for pointer in pointers],
    )


@pytest.mark.parametrize("lengths", [(6, 6), (4, 6)])
@pytest.mark.parametrize(
    ("content", "pointers", "key"),
    [
        (
            lambda volume, index: {"DimensionIndexValues": [1, 6 - index, volume + 1]},
            (STACK, IN_STACK, PRIVATE),
            "phase",
        ),
        (lambda volume, index: {"StackID": str(volume + 1)}, (), "stack"),
        (lambda volume, index: {"FrameAcquisitionNumber": volume + 1}, (), "acquisition"),
        (lambda volume, index: {"TemporalPositionIndex": volume + 1}, (), "time"),
        (lambda volume, index: {"FrameAcquisitionDateTime": f"20200101101{volume}0{index}.5+0100"}, (), "phase"),
    ],
)
def test_enhanced_frames_in_any_order(tmp_path, content, pointers, key, lengths):
    path = shuffled(tmp_path / "a", content, pointers, lengths)
    assert f"'series=0 {key}=2' (MR, axial, 6 slices)" in refusal(Cause.SEVERAL_SERIES, read_image, path)
    assert np.array_equal(read_image(path, series=f"{key}=1").voxels, VOXELS[: lengths[0]])
    second = read_image(path, series=f"{key}=2")
    assert np.array_equal(second.voxels, VOXELS[6:])
    assert second.acquisition["echo_time_ms"] == "2.38"
    assert np.array_equal(read_image(path, series="phase=2").voxels, VOXELS[6:])


def test_the_order_of_storage_alone_makes_no_phases(tmp_path):
    refusal(Cause.DUPLICATE_SLICE, read_image, shuffled(tmp_path / "a", lambda volume, index: {}))


def test_marks_that_count_along_one_enhanced_volume(tmp_path):
    def content(volume, index):
        return {"FrameAcquisitionNumber": index, "StackID": str(index // 3), "DimensionIndexValues": [index % 2, index]}

    assert np.array_equal(read_image(shuffled(tmp_path / "a", content, (PRIVATE, IN_STACK), (6, 0))).voxels, VOXELS[:6])


def add_private(files, group, creator, offset, kind, value, implicit=False):
    for file in files:
        dataset = pydicom.dcmread(file)
        dataset.private_block(group, "Another", create=True).add_new(offset, "IS", 7)
        dataset.private_block(group, creator, create=True).add_new(offset, kind, value)
        if implicit:
            dataset.file_meta.TransferSyntaxUID = pydicom.uid.ImplicitVRLittleEndian
        dataset.save_as(file)


@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize(
    ("place", "kind", "value"),
    [
        ((0x0019, "SIEMENS MR HEADER", 0x0C), "IS", lambda b: b),
        ((0x0019, "SIEMENS MR HEADER", 0x0C), "UN", lambda b: f"{b:<4}".encode()),
        ((0x0043, "GEMS_PARM_01", 0x39), "IS", lambda b: [10**9 * (b > 99) + b, 8, 0, 0]),
        ((0x2001, "Philips Imaging DD 001", 0x03), "FL", float),
        ((0x2001, "PHILIPS IMAGING DD 001", 0x03), "UN", lambda b: struct.pack("<f", b)),
    ],
)
def test_private_b_values(tmp_path, place, kind, value, implicit):
    files = write_series(tmp_path, VOXELS[:6], [0, 3, 6] * 2, Modality="MR")
    add_private(files[:3], *place, kind, value(800), implicit)
    add_private(files[3:], *place, kind, value(50), implicit)
    assert "'series=3 b=50'" in refusal(Cause.SEVERAL_SERIES, read_image, tmp_path)
    for choice in ("b=800", "phase=1"):
        assert np.array_equal(read_image(tmp_path, series=choice).voxels, VOXELS[:3])


def test_a_b_value_that_only_the_sequence_name_still_holds(tmp_path):
    names = ["*ep_b0", "*ep_b800t"]
    write_series(tmp_path, VOXELS[:6], [0, 3, 6] * 2, Modality="MR", each=lambda at: {"SequenceName": names[at // 3]})
    assert np.array_equal(read_image(tmp_path, series="b=800").voxels, VOXELS[3:6])


@pytest.mark.parametrize(
    ("first", "second", "timed"),
    [
        ([1, 2, 3, 4], range(8), True),
        ([1, 2, 3, 4], range(8), False),
        (range(7, -1, -1), [4, 3, 2, 1], False),
        ([0, 1, 2, 3, 4], range(5, -1, -1), True),
        (range(6), range(2, 8), False),
        (range(6), np.arange(6) + 0.5, True),
        (range(4), np.arange(8) - 1.3, True),
    ],
)
def test_two_phases_that_cover_different_slices(tmp_path, first, second, timed):
    def each(index):
        return {"AcquisitionTime": f"10{58 if index < len(first) else 59}{index:02}"} if timed else {}

    heights = 3 * np.array([*first, *second])
    voxels = VOXELS[: len(heights)]
    write_series(tmp_path, voxels, heights, each=each, AcquisitionNumber=1)
    assert f"phase=2' (CT, axial, {len(second)} slices" in refusal(Cause.SEVERAL_SERIES, read_image, tmp_path)
    assert np.array_equal(read_image(tmp_path, series="phase=1").voxels, voxels[: len(first)][np.argsort(first)])
    assert np.array_equal(read_image(tmp_path, series="phase=2").voxels, voxels[len(first) :][np.argsort(second)])


@pytest.mark.parametrize(
    "numbers", [range(12, 0, -1), [*range(7, 13), *range(1, 7)], [1, 4, 5, 8, 9, 12, 2, 3, 6, 7, 10, 11]]
)
@pytest.mark.parametrize(
    "marks",
    [
        [{"AcquisitionTime": "101500"}, {"AcquisitionTime": "101503"}],
        [{"AcquisitionTime": "235950"}, {"AcquisitionTime": "000030"}],
        [{"TriggerTime": 0}, {"TriggerTime": 20_000}],
        [{"AcquisitionTime": "101500", "AcquisitionNumber": 2}, {"AcquisitionTime": "101540", "AcquisitionNumber": 1}],
    ],
)
def test_time_orders_the_phases_whatever_their_image_numbers(tmp_path, marks, numbers):
    write_series(
        tmp_path, VOXELS, [0, 1, 2, 3, 4, 5] * 2, each=lambda at: {"InstanceNumber": numbers[at], **marks[at // 6]}
    )
    assert np.array_equal(read_image(tmp_path, series="phase=1").voxels, VOXELS[:6])
    assert np.array_equal(read_image(tmp_path, series="phase=2").voxels, VOXELS[6:])


@pytest.mark.parametrize("missing", [0, 4, 7, 10, 11])
@pytest.mark.parametrize("renumbered", [False, True])
def test_alternating_phases_that_lack_a_slice_are_never_mixed(tmp_path, missing, renumbered):
    kept = np.delete(np.arange(12), missing)
    numbers = np.arange(11) if renumbered else kept
    write_series(tmp_path, VOXELS[kept], 3 * (kept // 2), each=lambda at: {"InstanceNumber": int(numbers[at]) + 1})
    for phase in (0, 1):
        choice = f"series=3 phase={phase + 1}"
        if renumbered or missing == 11:
            said = refusal(Cause.MISSING_SLICE, read_image, tmp_path, series=choice)
            assert f"z = {3 * (missing // 2)}.00 mm" in said
        elif missing in (4, 7) and missing % 2 == phase:
            assert f"z = {3 * (missing // 2 - 1)}.00 mm" in refusal(
                Cause.MISSING_SLICE, read_image, tmp_path, series=choice
            )
        else:
            assert np.array_equal(read_image(tmp_path, series=choice).voxels, VOXELS[kept[kept % 2 == phase]])


def test_a_table_that_turns_round_without_a_time_and_a_phase_with_a_hole_are_refused(tmp_path):
    write_series(tmp_path / "a", VOXELS[:11], [0, 1, 2, 3, 4, 5, 4, 3, 2, 1, 0])
    refusal(Cause.DUPLICATE_SLICE, read_image, tmp_path / "a")
    write_series(tmp_path / "b", VOXELS[:11], [0, 1, 2, 3, 4, 5, 0, 1, 2, 4, 5])
    refusal(Cause.MISSING_SLICE, read_image, tmp_path / "b", series="phase=2")


@pytest.mark.parametrize(("modality", "minutes"), [("CT", [0] * 4 + [1] * 4), ("MR", [0, 1] * 4)])
def test_a_pause_within_one_volume(tmp_path, modality, minutes):
    write_series(tmp_path, VOXELS[:8], Modality=modality, each=lambda at: {"AcquisitionTime": f"100{minutes[at]}00"})
    assert np.array_equal(read_image(tmp_path).voxels, VOXELS[:8])


@pytest.mark.parametrize("marked_by", ["ImageType", "ComplexImageComponent", "GE"])
def test_a_phase_map_is_no_contrast_phase(tmp_path, marked_by):
    marks = {"ImageType": ["ORIGINAL", "PRIMARY", "P"], "ComplexImageComponent": "PHASE"}
    own = {key: value for key, value in marks.items() if key == marked_by}
    write_series(tmp_path, VOXELS[:6], [0, 3, 6] * 2, Modality="MR")
    files = write_series(tmp_path, VOXELS[6:], [0, 3, 6] * 2, prefix="P", Modality="MR", **own)
    if not own:
        add_private(files, 0x0043, "GEMS_PARM_01", 0x2F, "SS", 1)
    assert refusal(Cause.SEVERAL_SERIES, read_image, tmp_path).count("map of the MR signal's phase") == 2
    for choice, expected in [("phase=2", VOXELS[3:6]), ("type=phase phase=1", VOXELS[6:9])]:
        image, notes = noted(read_image, tmp_path, series=choice)
        assert np.array_equal(image.voxels, expected) and notes == [Cause.PHASE_MAP]


def test_mosaics_are_called_by_their_name_and_are_no_scout_views(tmp_path):
    kind = ["DERIVED", "PRIMARY", "ADC", "MOSAIC"]
    write_series(tmp_path, VOXELS[:3], [0, 0, 0], Modality="MR", ImageType=kind)
    assert "dcm2niix" in refusal(Cause.MOSAIC, read_image, tmp_path)
    write_series(tmp_path, VOXELS[3:], prefix="B", Modality="MR", SeriesNumber=4)
    assert "mosaic" in refusal(Cause.SEVERAL_SERIES, read_image, tmp_path)
    refusal(Cause.MOSAIC, read_image, tmp_path, series="3")
    assert np.array_equal(read_image(tmp_path, series="4").voxels, VOXELS[3:])


def test_one_untidy_series(tmp_path):
    """Shuffled names without extensions, a stray file, rounded positions and a slope for each slice, all at once."""
    slopes = 1 + np.arange(12) / 4
    heights = (40 - 1.25 * np.arange(12)).round(1)
    write_series(tmp_path, VOXELS, heights, SliceThickness=1.25, each=lambda at: {"RescaleSlope": slopes[at]})
    (tmp_path / "VERSION").write_bytes(b"1.0" * 99)
    image = read_image(tmp_path)
    assert np.array_equal(image.voxels, (VOXELS * slopes[:, None, None])[::-1])
    assert image.grid.spacing_mm == (1.25, 0.5, 0.8)
