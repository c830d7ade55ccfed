"""Each rule for masks and pictures, from both sides of its limit."""

import itertools

import numpy as np
import PIL.Image
import pytest
import SimpleITK as sitk
from support.refusals import noted, refusal

from hepatomics.causes import Cause
from hepatomics.errors import collecting_notes
from hepatomics.readers import count_screens, read_image, read_liver, read_region, read_screens, read_union
from hepatomics.readers.colour import mask_channel, to_grey
from hepatomics.readers.placing import is_aligned, place
from hepatomics.readers.plausibility import check_drawn, check_measurable
from hepatomics.readers.stored import check_size
from hepatomics.spatial import Grid, Region

SHAPE = (6, 32, 40)
NOISE = np.random.default_rng(0).integers(0, 200, SHAPE, np.uint8)
IMAGE = read_image(sitk.GetImageFromArray(NOISE))


def itk(voxels, **fields):
    image = sitk.GetImageFromArray(voxels)
    for key, value in fields.items():
        image.SetMetaData(key, str(value))
    return image


@pytest.mark.parametrize("spacing", [1, 0.5])
@pytest.mark.parametrize(("axis", "end"), list(itertools.product(range(3), (-1, 1))))
def test_the_share_beyond_each_face(axis, end, spacing):
    grid = Grid((4, 5, 8), origin_mm=(10, 20, 30))
    origin = np.array(grid.origin_mm) - (1 - spacing) / 2
    origin[2 - axis] += end
    fine = Grid(tuple(int(size / spacing) for size in grid.shape), (spacing,) * 3, tuple(origin))
    whole = Region.from_mask(np.ones(fine.shape, bool), fine)
    (region, outside), _ = noted(place, whole, grid, placed=True, shares_grid=False)
    expected = np.ones(grid.shape, bool)
    np.moveaxis(expected, axis, 0)[min(end, 0)] = False
    assert np.array_equal(region.mask_in(), expected)
    assert outside == pytest.approx(1 / grid.shape[axis])


@pytest.mark.parametrize(
    ("spacing", "shift", "aligned"),
    [(1, 0.04, True), (1, -0.06, False), (1.0049, 0, True), (1.0051, 0, False), (1.003, 0.03, False), (2, 0, False)],
)
def test_drift_adds_up_along_a_mask(spacing, shift, aligned):
    assert is_aligned(Grid((2, 3, 11), (1, 1, spacing), (shift, 0, 0)), Grid(SHAPE)) == aligned


def test_the_message_names_the_file_that_lost_its_header():
    far = itk(np.ones((2, 3, 4), np.uint8))
    far.SetOrigin((100, 0, 0))
    assert "The image has lost" in refusal(Cause.LOST_HEADER, read_region, far, IMAGE)
    bare = itk(np.ones((3, 3, 4), np.uint8))
    assert "The mask has lost" in refusal(Cause.LOST_HEADER, read_region, bare, read_image(far))


@pytest.mark.parametrize("read", [read_region, read_liver, read_union])
def test_a_stack_of_pictures_fits_a_volume_only_if_declared(tmp_path, read):
    mask = NOISE > 100
    pages = list(map(PIL.Image.fromarray, mask))
    pages[0].save(path := tmp_path / "m.tif", save_all=True, append_images=pages[1:])
    refusal(Cause.LOST_HEADER, read, path, IMAGE)
    assert np.array_equal(read(path, IMAGE, shares_grid=True).mask_in(), mask)
    assert count_screens(path) == 6
    refusal(Cause.INVALID_PIXEL_SIZE, read_image, path, pixel_size_mm=0.3)


def test_one_percent_outside_and_three_voxels_are_just_measurable():
    mask = np.zeros(SHAPE, bool)
    mask[1, 1, 1] = mask[2, 2, 2] = mask[2, 2, 3] = True
    region = Region.from_mask(mask, IMAGE.grid)
    with collecting_notes() as notes:
        check_drawn(region, 0.01)
        check_measurable(region, 0.01)
    assert ["1.0% of" in str(note) for note in notes] == [True]
    refusal(Cause.MASK_OUTSIDE_IMAGE, check_drawn, region, 0.0101)
    check_size([2, 3], 6)
    refusal(Cause.IMAGE_TOO_LARGE, check_size, [7, 1], 6)


def test_a_union_is_refused_if_any_label_lies_outside():
    labels = np.zeros((6, 32, 44), np.uint8)
    labels[1:3, 2:9, 2:9] = 1
    labels[1:3, 2:9, 41:] = 2
    refusal(Cause.MASK_OUTSIDE_IMAGE, read_region, itk(labels), IMAGE, union=True)
    refusal(Cause.MASK_OUTSIDE_IMAGE, read_liver, itk(labels), IMAGE, label=2)
    refusal(Cause.EMPTY_MASK, read_liver, itk(labels * 0), IMAGE)


@pytest.mark.parametrize("gap", [(0, 5), (-1, 5), (5, 0), (5, -1)])
def test_inverted_means_the_whole_rim_of_a_picture_of_some_size(gap):
    def check(mask):
        return noted(check_drawn, Region.from_mask(mask, Grid(mask.shape)), 0)[1]

    mask = np.ones((2, 32, 32), bool)
    mask[:, 9, 9] = False
    refusal(Cause.INVERTED_MASK, check, mask)
    assert check(mask[:, 1:]) == []
    mask[1][gap] = False
    assert check(mask) == []


@pytest.mark.parametrize(("parts", "apart", "accepted"), [(10, 2, True), (11, 2, False), (10, 3, False)])
def test_unnamed_labels_are_one_liver_if_few_and_joined(parts, apart, accepted):
    labels = np.zeros(SHAPE, np.uint8)
    labels[1:3, :7, :7] = (np.arange(98) % parts + 1).reshape(2, 7, 7)
    labels[5, 20, :apart] = 1
    if accepted:
        assert np.array_equal(read_liver(itk(labels), IMAGE).mask_in(), labels > 0)
    else:
        refusal(Cause.SEVERAL_ORGANS, read_liver, itk(labels), IMAGE)


@pytest.mark.parametrize("name", ["Leber", "foie", "Hígado", "fegato", "肝脏", "LIVER_1"])
def test_the_liver_is_found_by_name_and_not_within_a_word(name):
    labels = NOISE % 4
    fields = {}
    for index, text in enumerate(["sliver", name, "livery"]):
        fields |= {f"Segment{index}_Name": text, f"Segment{index}_Layer": 0, f"Segment{index}_LabelValue": index + 1}
    assert np.array_equal(read_liver(itk(labels, **fields), IMAGE).mask_in(), labels == 2)
    refusal(Cause.SWAPPED_COLUMNS, read_image, itk(labels, **fields))


def test_layers_of_an_old_slicer_file_and_the_order_in_which_a_label_is_matched():
    layers = np.stack([NOISE < 20, NOISE > 150, NOISE % 7 == 0], axis=-1).astype(np.uint8)
    mask = sitk.GetImageFromArray(layers, isVector=True)
    names = ["Mass", "mass", "1"]
    for index, name in enumerate(names):
        mask.SetMetaData(f"Segment{index}_Name", name)
    for index, name in enumerate(names):
        for options in ({"label": f" {name} "}, {"layer": index}, {"layer": index, "label": name}):
            assert np.array_equal(read_region(mask, IMAGE, **options).mask_in(), layers[..., index])
    for label in ("MASS", 1, "1.0"):
        refusal(Cause.AMBIGUOUS_LABEL, read_region, mask, IMAGE, label=label)
    for layer in (-1, 3):
        assert "0 to 2" in refusal(Cause.LABEL_NOT_FOUND, read_region, mask, IMAGE, layer=layer)


def test_a_folders_masks_answer_to_their_names(tmp_path):
    for name, mask in {"a.seg.nrrd": NOISE < 20, "b.nii.gz": NOISE > 150, "c.hdr": NOISE == 99}.items():
        sitk.WriteImage(itk(mask.astype(np.uint8)), tmp_path / name)
        assert np.array_equal(read_region(tmp_path, IMAGE, label=name[0]).mask_in(), mask)


@pytest.mark.parametrize(
    "values", [(1, 2, 254, 300), (240, 250, 255), (63, 126, 223, 255), (0.995, 2.005, 2.995), tuple(range(1, 17))]
)
def test_values_that_are_labels(values):
    labels = np.array([0, *values])[NOISE % (len(values) + 1)].astype(np.float32)
    for value in values[:3]:
        assert np.array_equal(
            read_region(itk(labels), IMAGE, label=round(value)).mask_in(), labels == np.float32(value)
        )


def test_many_labels_must_lie_in_patches_and_a_large_map_keeps_its_lowest_label():
    intensities = NOISE % 18
    intensities[2, :4, :4] = 6
    refusal(Cause.NOT_A_MASK, read_region, itk(intensities), IMAGE, label=1)
    labels = np.repeat(NOISE, 8, axis=2).astype(np.int16)
    labels[labels == 1] = 0
    labels[2:4, 5:7] = np.arange(320) < 9
    assert np.array_equal(read_region(itk(labels), read_image(itk(labels)), label=1).mask_in(), labels == 1)


def test_a_blurred_outline_is_cut_at_half_the_plateau_not_half_the_peak():
    values = np.zeros(SHAPE, np.float32)
    values[1:4, 5:20, 5:20] = 0.8
    values[2, 9, 9] = 0.95
    values[1:4, 5:20, 20:23] = [0.41, 0.4, 0.39]
    assert np.array_equal(noted(read_region, itk(values), IMAGE)[0].mask_in(), values > 0.405)
    for box, value in [(np.s_[2, 24:28, 24:28], 0.2), (np.s_[2, 22:31, 28:37], 0.06), (np.s_[0, 0, 0], -0.3)]:
        spoilt = values.copy()
        spoilt[box] = value
        refusal(Cause.NOT_A_MASK, read_region, itk(spoilt), IMAGE)


@pytest.mark.parametrize("white", [1, 255])
def test_three_labels_on_a_binary_image_look_swapped_and_two_do_not(white):
    binary = read_image(itk(NOISE % 2 * np.uint8(white)))
    refusal(Cause.SWAPPED_COLUMNS, read_region, itk(NOISE % 4), binary, label=1)
    assert np.array_equal(read_region(itk(NOISE % 3), binary, label=1).mask_in(), NOISE % 3 == 1)
    assert np.array_equal(read_region(itk(NOISE % 4), read_image(itk(NOISE * 0)), label=1).mask_in(), NOISE % 4 == 1)


def test_a_painted_masks_values():
    colours = np.uint8([[[[1, 2, 3, 255], [9, 9, 200, 128], [7, 7, 7, 127], [0, 90, 0, 255]]]])
    assert mask_channel(colours, lossy=False).ravel().tolist() == [0x010203, 0x0909C8, 0, 0x005A00]
    assert mask_channel(colours, lossy=True).ravel().tolist() == [3, 200, 0, 90]
    assert mask_channel(colours[:, :, 1:2], lossy=False).item() == 0x0909C8


def test_a_palette_masks_indices_are_its_labels(tmp_path):
    palette = PIL.Image.fromarray(NOISE[0] % 3).convert("P")
    palette.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    palette.save(path := tmp_path / "m.png")
    image = read_image(itk(NOISE[0]))
    assert np.array_equal(read_region(path, image, label=2).mask_in()[0], NOISE[0] % 3 == 2)
    assert f"2 ({(NOISE[0] % 3 == 2).sum()} pixels)" in refusal(Cause.SEVERAL_LABELS, read_region, path, image)
    assert np.array_equal(read_screens(path).frames[0], palette.convert("RGB"))


@pytest.mark.parametrize("channel", range(3))
def test_colour_may_fill_the_rim_and_a_hundredth_of_the_middle(channel):
    colours = np.repeat(np.random.default_rng(0).integers(0, 256, (1, 50, 100, 1), np.uint8), 3, axis=-1)
    paint = np.eye(3)[channel] * 255
    colours[0, :5] = colours[0, -5:] = colours[0, :, :10] = colours[0, :, -10:] = paint
    colours[0, 5, 10:42] = paint
    assert np.abs(to_grey(colours) - colours @ [0.299, 0.587, 0.114]).max() <= 0.51
    colours[0, 44, 89] = paint
    refusal(Cause.COLOUR_PICTURE, to_grey, colours)


def test_sixteen_bit_colour_keeps_its_upper_byte(tmp_path):
    colours = np.random.default_rng(0).integers(0, 2**16, (5, 7, 3), np.uint16)
    sitk.WriteImage(sitk.GetImageFromArray(colours, isVector=True), tmp_path / "a.png")
    assert np.array_equal(read_screens(tmp_path / "a.png").frames[0], colours // 256)


@pytest.mark.parametrize(("given", "differs"), [(0.403, False), (0.397, False), (0.406, True), (np.nan, False)])
def test_a_given_pixel_size_may_differ_by_a_hundredth(given, differs):
    flat = itk(NOISE[0])
    flat.SetSpacing((0.4, 0.4))
    assert len(noted(read_image, flat, pixel_size_mm=given)[1]) == differs


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_every_order_of_axes(order):
    mask = sitk.PermuteAxes(sitk.Flip(itk(NOISE % 2), [True, False, False]), order)
    assert np.array_equal(read_region(mask, IMAGE).mask_in(), NOISE % 2)


@pytest.mark.parametrize(("top", "label"), [(230, 255), (100, 100)])
def test_a_blurred_mask_answers_to_one_and_if_nearly_white_to_255(top, label):
    values = np.zeros(SHAPE, np.float32)
    values[1:4, 5:20, 5:20] = top
    values[1:4, 5:20, 20] = 30.5
    for choice in (1, label):
        assert np.array_equal(noted(read_region, itk(values), IMAGE, label=choice)[0].mask_in(), values == top)


@pytest.mark.parametrize(("channels", "dtype"), [(2, np.uint8), (3, np.int16), (5, np.uint8)])
def test_channels_that_are_no_colours_are_several_volumes(channels, dtype):
    vectors = sitk.GetImageFromArray(np.stack([NOISE + shift for shift in range(channels)], -1).astype(dtype), True)
    assert f"{channels} volumes" in refusal(Cause.SEVERAL_VOLUMES, read_image, vectors)
    refusal(Cause.SEVERAL_VOLUMES, read_region, vectors, IMAGE)


def test_a_listing_counts_pixels_in_2d_and_stops_at_thirty_labels():
    def listing(count):
        labels = itk(np.repeat(np.arange(1, count + 1, dtype=np.uint8), 5).reshape(count, 5))
        return refusal(Cause.SEVERAL_LABELS, read_region, labels, read_image(labels))

    assert "; 30 (5 pixels)." in listing(30)
    assert "; 30 (5 pixels); …" in listing(31)


def test_a_lost_origin_is_a_miss_of_over_a_third_of_the_image():
    def placed(shift):
        grid = Grid((3, 6, 30), (2, 2, 2), (shift, 0, 0))
        own = Grid(grid.shape, grid.spacing_mm)
        return place(Region.from_mask(np.ones(own.shape, bool), own), grid, placed=True, shares_grid=False)

    for sign in (1, -1):
        assert placed(sign * 18)[1] == pytest.approx(0.3)
        refusal(Cause.LOST_HEADER, placed, sign * 22)


@pytest.mark.parametrize(
    ("name", "header", "cause"),
    [
        ("a.nhdr", "NRRD0004\ndata file: a.raw\ndatafile: b.raw\n", Cause.DAMAGED_FILE),
        ("a.nhdr", "NRRD0004\n" + "# remark\n" * 30_000 + "data file: a.raw\n", Cause.DAMAGED_FILE),
        ("a.nhdr", "NRRD0004\r\ndata file: LIST\r\n", Cause.UNKNOWN_FORMAT),
        ("a.mhd", "NDims = 3\nElementDataFile = a%d.raw 1 3 1", Cause.UNKNOWN_FORMAT),
        ("a.mhd", "NDims = 3\n", Cause.DAMAGED_FILE),
        ("a.dcm", "text", Cause.DAMAGED_FILE),
        ("a.zip", "text", Cause.UNKNOWN_FORMAT),
    ],
    ids=range(7),
)
def test_files_that_do_not_say_where_their_voxels_are(tmp_path, name, header, cause):
    (tmp_path / name).write_text(header)
    refusal(cause, read_image, tmp_path / name)


def test_a_region_may_fill_the_image_and_a_fraction_is_no_label():
    assert read_region(itk(np.full(SHAPE, 7, np.uint8)), IMAGE, label=7).mask.all()
    assert np.array_equal(read_region(itk(NOISE % 2 * 2.5), IMAGE, label=1).mask_in(), NOISE % 2)
    assert np.array_equal(read_region(itk(NOISE % 2), IMAGE, layer=0).mask_in(), NOISE % 2)
