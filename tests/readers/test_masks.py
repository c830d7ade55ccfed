import numpy as np
import PIL.Image
import pytest
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial.transform import Rotation
from support.refusals import noted, refusal

from hepatomics.readers import largest_lesion, read_image, read_liver, read_region, read_union, separate_lesions

SHAPE = (14, 30, 34)
Z, Y, X = np.indices(SHAPE)
LESION = ((Z - 6) / 4) ** 2 + ((Y - 12) / 7) ** 2 + ((X - 20 + Z / 2) / 9) ** 2 < 1


def placed(voxels, seed=0):
    image = sitk.GetImageFromArray(voxels.astype(np.uint8) if voxels.dtype == bool else voxels)
    image.SetSpacing((0.7, 0.8, 2.5))
    image.SetOrigin((-120.3, 80.1, 411.7))
    if seed:
        image.SetDirection(Rotation.random(random_state=seed).as_matrix().ravel().tolist())
    return image


def scan(seed=0):
    return placed(np.random.default_rng(0).normal(60, 30, SHAPE).astype(np.int16), seed)


IMAGE = read_image(scan())


@pytest.mark.parametrize("seed", range(40))
def test_storage_does_not_change_the_region(tmp_path, seed):
    rng = np.random.default_rng(seed)
    mask = sitk.Crop(placed(LESION, seed), rng.integers(0, 3, 3).tolist(), rng.integers(0, 3, 3).tolist())
    mask = sitk.ConstantPad(mask, rng.integers(0, 6, 3).tolist(), rng.integers(0, 6, 3).tolist())
    mask = sitk.PermuteAxes(sitk.Flip(mask, (rng.random(3) < 0.5).tolist()), rng.permutation(3).tolist())
    mask.SetOrigin((mask.GetOrigin() + rng.normal(0, 1e-4, 3)).tolist())
    sitk.WriteImage(mask, path := tmp_path / f"mask{rng.choice(['.nii.gz', '.nrrd'])}")
    region, notes = noted(read_region, path, image := read_image(scan(seed)))
    assert np.array_equal(region.mask_in(), LESION)
    assert (region.grid, notes) == (image.grid, [])


@pytest.mark.parametrize("seed", range(1, 6))
def test_another_grid_is_resampled_as_itk_does(seed):
    mask = sitk.GetImageFromArray(np.pad(np.random.default_rng(seed).random((7, 9, 8)) < 0.7, 1).astype(np.uint8))
    mask.SetSpacing((1.1, 0.9, 1.3))
    mask.SetDirection(Rotation.random(random_state=seed).as_matrix().ravel().tolist())
    centre = np.array(scan().TransformIndexToPhysicalPoint((17, 15, 7)))
    mask.SetOrigin((centre - mask.TransformIndexToPhysicalPoint((5, 5, 4))).tolist())
    expected = sitk.GetArrayFromImage(sitk.Resample(mask, scan(), interpolator=sitk.sitkNearestNeighbor))
    region, notes = noted(read_region, mask, IMAGE)
    assert np.array_equal(region.mask_in(), expected)
    assert notes == ["mask resampled"]


def test_ties_in_resampling_do_not_depend_on_storage():
    fine = sitk.Expand(placed(LESION), [2, 2, 2], sitk.sitkNearestNeighbor)
    fine[20:31, 20:31, 10:15] = 0
    one, other = (noted(read_region, mask, IMAGE)[0] for mask in (fine, sitk.Flip(fine, [True] * 3)))
    assert np.array_equal(one.mask_in(), other.mask_in())


@pytest.mark.parametrize("origin", [(-120.3, 80.1, 411.7), (-2.0, -1.0, -3.0)])
def test_lost_header_is_refused_even_where_it_would_hit(origin):
    (image := scan()).SetOrigin(origin)
    bare = sitk.GetImageFromArray(LESION.astype(np.uint8))
    assert "shares_grid" in refusal("lost header", read_region, bare, read_image(image))
    assert np.array_equal(read_region(bare, read_image(image), shares_grid=True).mask_in(), LESION)
    refusal("mask does not fit", read_region, bare[1:], read_image(image), shares_grid=True)


def test_a_mask_that_kept_its_voxel_size_and_lost_its_origin():
    (mask := placed(LESION)).SetOrigin((0, 0, 0))
    (image := scan()).SetOrigin((-2.8, -9.6, -2.5))
    refusal("lost header", read_region, mask, read_image(image))
    image.SetOrigin((0.7, 0.8, 2.5))
    assert np.array_equal(read_region(mask, read_image(image)).mask_in()[:-1, :-1, :-1], LESION[1:, 1:, 1:])


def test_an_inverted_volume_is_refused():
    image, lesion = (sitk.ConstantPad(one, [0, 4, 0]) for one in (scan(), placed(LESION)))
    refusal("inverted mask", read_region, 1 - lesion, read_image(image))


def test_mask_beyond_the_image():
    (spiked := LESION.copy())[2, 12, 19] = True
    assert noted(read_region, placed(spiked), read_image(scan()[:, :, 3:]))[1] == ["mask partly outside"]
    assert f"{LESION[:4].sum() / LESION.sum():.0%} of" in refusal(
        "mask outside image", read_region, placed(LESION), read_image(scan()[:, :, 4:])
    )
    refusal("mask outside image", read_region, placed(LESION), read_image(scan()[:, :, 12:]))
    assert np.array_equal(read_liver(placed(LESION), read_image(scan()[:, :, 7:])).mask_in(), LESION[7:])


@pytest.mark.parametrize("value", [np.uint8(255), np.int16(2), np.float32(1 / 255), 0.9999, np.uint16(65535)])
def test_any_one_value_is_binary(value):
    assert np.array_equal(read_region(placed(LESION * value), IMAGE).mask_in(), LESION)


def test_odd_binary_masks():
    jitter = np.random.default_rng(0).normal(0, 1e-5, SHAPE)
    for values in (np.where(LESION, 1, np.nan), LESION + jitter, np.where(LESION, 1.0, -0.0)):
        assert np.array_equal(read_region(placed(values), IMAGE).mask_in(), LESION)
    assert read_region(placed(np.ones(SHAPE, np.uint8)), IMAGE).mask.all()
    soft = ndimage.gaussian_filter(LESION.astype(float), (0, 0.6, 0.6))
    region, notes = noted(read_region, placed(soft), IMAGE)
    assert (region.mask_in() != (soft > 0.5)).sum() < 0.02 * LESION.sum()
    assert notes == ["blurred mask"]
    refusal("not a mask", read_region, placed(ndimage.gaussian_filter(soft, 4)), IMAGE)


def test_label_one_finds_white_but_no_other_label():
    assert read_region(placed(LESION * np.uint8(255)), IMAGE, label=1).voxel_count == LESION.sum()
    refusal("label not found", read_region, placed(LESION), IMAGE, label=2)
    refusal("label not found", read_region, placed(LESION * np.uint8(2)), IMAGE, label=1)


def test_several_labels():
    labels = (LESION * (1 + (X > 17))).astype(np.uint8)
    message = refusal("several labels", read_region, placed(labels), IMAGE)
    assert f"2 ({(labels == 2).sum() * 1.4 / 1000:.3f} mL)" in message
    assert np.array_equal(read_region(placed(labels), IMAGE, label="2").mask_in(), labels == 2)
    for options in ({"label": [1, 2]}, {"union": True}):
        assert np.array_equal(read_region(placed(labels), IMAGE, **options).mask_in(), LESION)
    assert np.array_equal(read_liver(placed(labels), IMAGE).mask_in(), LESION)


def test_tiny_and_flat_regions():
    mask = np.zeros(SHAPE, np.uint8)
    assert "0 voxels" in refusal("empty mask", read_region, placed(mask), IMAGE)
    assert read_union(placed(mask), IMAGE).voxel_count == 0
    mask[3, 3, 3:5] = 1
    assert "2 voxels" in refusal("region too small", read_region, placed(mask), IMAGE)
    mask[3, 3:9, 3:9] = 1
    assert noted(read_region, placed(mask), IMAGE)[1] == ["region on one slice"]


@pytest.mark.parametrize("label", [None, 1])
def test_swapped(label):
    refusal("swapped columns", read_region, scan(), read_image(placed(LESION)), label=label)


def test_real_pairs_swapped(data):
    pairs = [(data / "ibsi1/digital_phantom/image.nii.gz", data / "ibsi1/digital_phantom/mask.nii.gz")]
    for cohort in ("cohort-liver-us", "cohort-lung-ct"):
        pairs += list(zip(*(sorted((data / cohort / kind).iterdir()) for kind in ("images", "masks")), strict=True))[
            ::20
        ]
    for image, mask in pairs:
        refusal("swapped columns", read_region, image, read_image(mask))


def test_lesions():
    mask = LESION.copy()
    mask[0, :2, :2] = mask[1, 2, 2] = mask[13, 29, 33] = True
    region = read_region(placed(mask), IMAGE)
    assert np.array_equal(largest_lesion(region).mask_in(), LESION)
    assert [piece.voxel_count for piece in separate_lesions(region)] == [LESION.sum(), 5]


class TestPictures:
    disc = np.hypot(*(np.indices((60, 80)) - [[[25]], [[44]]])) < 17
    white = disc * np.uint8(255)

    @pytest.fixture
    def image(self, tmp_path):
        PIL.Image.fromarray(np.random.default_rng(0).integers(0, 256, (60, 80), np.uint8)).save(tmp_path / "a.png")
        return read_image(tmp_path / "a.png", pixel_size_mm=0.3)

    def read(self, path, picture, image, **options):
        picture.save(path, **options)
        return read_region(path, image).mask_in()[0]

    @pytest.mark.parametrize("quality", [50, 75, 95])
    def test_jpeg_ringing(self, tmp_path, image, quality):
        for mode in ("L", "RGB"):
            picture = PIL.Image.fromarray(self.white).convert(mode)
            assert np.array_equal(self.read(tmp_path / "m.jpg", picture, image, quality=quality), self.disc)
        with PIL.Image.open(tmp_path / "m.jpg") as resaved:
            assert np.array_equal(noted(self.read, tmp_path / "m.png", resaved, image)[0], self.disc)

    def test_jpeg_with_two_labels_is_refused(self, tmp_path, image):
        labels = self.white.copy()
        labels[45:, :20] = 128
        refusal("not a mask", self.read, tmp_path / "m.jpg", PIL.Image.fromarray(labels), image)

    def test_modes(self, tmp_path, image):
        zero = np.zeros_like(self.white)
        palette = PIL.Image.fromarray(self.disc.astype(np.uint8)).convert("P")
        palette.putpalette([0, 0, 0, 128, 0, 0])
        layers = [[self.white, zero, zero], [~zero, ~zero, ~zero, self.white], [zero, zero, zero, self.white]]
        for picture in [PIL.Image.fromarray(self.disc), palette, *(PIL.Image.fromarray(np.dstack(x)) for x in layers)]:
            assert np.array_equal(self.read(tmp_path / "m.png", picture, image), self.disc)

    def test_volume_file_drawn_on_a_picture(self, image):
        for voxels in (self.white, self.white[None]):
            assert np.array_equal(read_region(sitk.GetImageFromArray(voxels), image).mask_in()[0], self.disc)

    def test_inverted_or_resized(self, tmp_path, image):
        refusal("inverted mask", self.read, tmp_path / "m.png", PIL.Image.fromarray(~self.white), image)
        assert "80 × 59" in refusal(
            "mask does not fit", self.read, tmp_path / "m.png", PIL.Image.fromarray(self.white[1:]), image
        )


def test_slicer_segments(data):
    folder = data / "dicom/slicer"
    image, layers = read_image(folder / "CTChest4.nrrd"), folder / "SegmentationOverlapping.seg.nrrd"
    values = sitk.GetArrayFromImage(sitk.ReadImage(layers))
    for path in (layers, folder / "Segmentation.seg.nrrd"):
        assert read_region(path, image, label="Right_Lung").voxel_count == 34450
        assert "'left lung' (3128.5 mL)" in refusal("several labels", read_region, path, image)
    for options in ({"label": "overlapping sphere"}, {"label": 1, "layer": 1}):
        assert np.array_equal(read_region(layers, image, **options).mask_in(), values[..., 1])
    refusal("ambiguous label", read_region, layers, image, label=1)
    assert "Did you mean 'ribs'" in refusal("label not found", read_region, layers, image, label="rips")


def test_totalsegmentator(data, tmp_path):
    path = data / "liver/totalseg/ct_organs.nii.gz"
    image, organs = read_image(path.with_name("ct.nii.gz")), sitk.ReadImage(path)
    for name, value in {"spleen": 1, "liver": 5, "stomach": 6}.items():
        sitk.WriteImage(organs == value, tmp_path / f"{name}.nii.gz")
    for source in (path, tmp_path):
        assert np.array_equal(read_liver(source, image).mask_in(), sitk.GetArrayFromImage(organs) == 5)
    assert "it is 5" in refusal("several organs", read_liver, organs, image)


def test_unnamed_organs_are_not_taken_for_one_liver(data):
    folder = data / "liver/chaos_mr15"
    image = read_image(folder / "t2.nii.gz")
    refusal("several organs", read_liver, folder / "organs.nii.gz", image)
    assert read_liver(folder / "organs.nii.gz", image, label=1).voxel_count == 155824
