"""Exports as they come: shuffled, zipped, with strays, with damage, and interrupted."""

import io
import pickle
import random
import shutil
import zipfile

import numpy as np
import pydicom
import pytest
from pydicom.fileset import FileSet
from support.dicom import item, pixel_module, save, write_enhanced, write_rtstruct
from support.exports import Exam, abdomen, rows_of, run_import, tiny

import hepatomics
from hepatomics.pacs import exam_writer, jobs
from hepatomics.readers import read_image, read_region
from hepatomics.runtime.workers import LocalWorkers


def scans_of(root, out="out"):
    return {int(row["series"]): row for row in rows_of(root / out / "series.csv")}


def reasons_of(root):
    return {row["series"]: row["reason"] for row in rows_of(root / "out/left_out.csv") if row["files"]}


def voxels_of(root, series):
    return read_image(root / "out" / scans_of(root)[series]["file"]).voxels


def test_a_real_export_shuffled_into_one_folder(data, tmp_path):
    files = sorted((data / "pacs-export/HCC_005").rglob("*.dcm"))
    random.Random(0).shuffle(files)
    (tmp_path / "export").mkdir()
    for number, file in enumerate(files):
        shutil.copyfile(file, tmp_path / "export" / f"{number:04}")
    hepatomics.import_scans(tmp_path / "export", tmp_path / "out", key=tmp_path / "key.csv", jobs=1)
    rows = rows_of(tmp_path / "out/series.csv")
    assert [(row["day"], row["series"], row["slices"], row["phase"]) for row in rows] == [
        ("0", "2", "48", "unenhanced"),
        ("0", "4", "89", "early arterial"),
        ("0", "103", "89", "portal"),
        ("97", "4", "81", "early arterial"),
        ("97", "5", "81", "arterial"),
        ("97", "103", "81", "portal"),
    ]
    imported = read_image(tmp_path / "out" / rows[0]["file"])
    original = read_image(next((data / "pacs-export/HCC_005").glob("01*/2.*")))
    assert np.array_equal(imported.voxels, original.voxels)
    assert (imported.grid, imported.acquisition) == (original.grid, original.acquisition)


def test_features_equal_those_from_the_dicom_files_and_their_contours(data, tmp_path):
    source = data / "dicom/mr_rtstruct"
    hepatomics.import_scans(source, tmp_path / "out", key=tmp_path / "key.csv", jobs=1)
    (scan,) = rows_of(tmp_path / "out/series.csv")
    (mask,) = rows_of(tmp_path / "out/masks.csv")
    assert (mask["scan"], mask["role"]) == (scan["scan"], "lesion")
    imported = hepatomics.extract(tmp_path / "out" / scan["file"], tmp_path / "out" / mask["file"])
    assert imported == pytest.approx(hepatomics.extract(source / "image", source / "mask"), rel=1e-12)


def test_a_real_seg_becomes_its_masks(data, tmp_path):
    shutil.copytree(data / "dicom/liver_seg/ct", tmp_path / "export/ct")
    shutil.copyfile(data / "dicom/liver_seg/liver.dcm", tmp_path / "export/seg")
    run_import(tmp_path)
    (mask,) = rows_of(tmp_path / "out/masks.csv")
    image = read_image(tmp_path / "export/ct")
    expected = read_region(tmp_path / "export/seg", image).mask_in()
    assert np.array_equal(read_region(tmp_path / "out" / mask["file"], image).mask_in(), expected)
    assert rows_of(tmp_path / "out/cohort.csv")[0]["ct_liver_mask"] == mask["file"]


@pytest.mark.parametrize("padded_slices", [2, 4])
def test_slopes_of_each_slice_an_oblique_grid_and_padding_are_kept(tmp_path, padded_slices):
    stored = tiny(1)
    stored[:padded_slices, 0, :] = stored[:, :, 0] = -2000
    slanted = [0.8, 0.6, 0, -0.6, 0.8, 0]

    def each(index):
        return {"RescaleSlope": 0.1 + index / 8, "RescaleIntercept": -3.25}

    exam = Exam(tmp_path / "export")
    files = exam.series(3, voxels=stored, each=each, ImageOrientationPatient=slanted, PixelPaddingValue=-2000)
    run_import(tmp_path)
    imported = read_image(tmp_path / "out" / scans_of(tmp_path)[3]["file"])
    original = read_image(files[0].parent)
    assert np.array_equal(imported.voxels, stored * (0.1 + np.arange(4) / 8)[:, None, None] - 3.25)
    assert np.array_equal(imported.padding, stored == -2000)
    assert imported.grid.steps_mm == pytest.approx(original.grid.steps_mm, abs=1e-14)


def test_what_is_set_aside_and_why(tmp_path):
    exam = Exam(tmp_path / "export")
    portal = abdomen("portal")
    exam.abdomen(2, abdomen("unenhanced"))
    exam.abdomen(3, abdomen("portal", seed=1))
    exam.abdomen(4, np.repeat(portal, 2, axis=0), step_mm=2.5)
    exam.abdomen(5, np.repeat(abdomen("portal", seed=2), 2, axis=0), step_mm=2.5, ConvolutionKernel="LUNG")
    exam.abdomen(6, abdomen("delayed"))
    exam.series(1, voxels=tiny(0, 1), ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    exam.series(7, ImageOrientationPatient=[1, 0, 0, 0, 0, -1], each=lambda i: {"ImagePositionPatient": [0, i, 0]})
    exam.series(8, "MIP")
    exam.series(9, heights=[0, 0, 0, 0])
    exam.series(10, BurnedInAnnotation="YES")
    exam.series(11, Modality="US")
    save(tmp_path / "export/report", pydicom.uid.BasicTextSRStorage, Modality="SR", SeriesNumber=12, **exam.identity())
    (tmp_path / "export/README.txt").write_text("Open the viewer.")
    summary = run_import(tmp_path)
    phases = {series: row["phase"] for series, row in scans_of(tmp_path).items()}
    assert phases == {2: "unenhanced", 4: "portal", 6: "delayed"}
    words = {"1": "scout", "3": "duplicate", "5": "duplicate", "7": "reformat", "8": "projection", "9": "bolus"}
    words |= {"10": "saved screen", "11": "ultrasound", "12": "report"}
    reasons = reasons_of(tmp_path)
    assert reasons.keys() == words.keys() and all(word in reasons[series] for series, word in words.items())
    assert (summary.scans, summary.set_aside, summary.unreadable, summary.untraced) == (3, 9, 0, 0)


def square(height, side=3):
    return np.array([(-9, 20.7, height), (-9 + side, 20.7, height), (-9 + side, 22.7, height), (-9, 22.7, height)])


def test_phases_and_echoes_of_one_series_are_split(tmp_path):
    exam = Exam(tmp_path / "export")
    voxels = tiny(5, 8)

    def echo(index):
        return {"MREchoSequence": [item(EffectiveEchoTime=(2.3, 4.6)[index // 4])]}

    own = {"SeriesNumber": 3, "SeriesInstanceUID": "1.2.3", "MagneticFieldStrength": 1.5}
    write_enhanced(tmp_path / "export/dual", voxels, [0, 2.5, 5, 7.5] * 2, echo, **exam.identity() | own)
    run_import(tmp_path)
    rows = {row["phase"]: tmp_path / "out" / row["file"] for row in rows_of(tmp_path / "out/series.csv")}
    assert np.array_equal(read_image(rows["opposed phase"]).voxels, voxels[:4])
    assert np.array_equal(read_image(rows["in phase"]).voxels, voxels[4:])


def test_a_mask_goes_only_to_the_phase_that_it_names(tmp_path):
    exam = Exam(tmp_path / "export")
    exam.series(2, "arterial")
    exam.series(3, "portal")
    series = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=f"{exam.uid}.3")])
    names = [item(RTReferencedStudySequence=[series])]
    shapes = {"Tumor": [square(2.5)], "Portal vein": [square(0)], "hepatic vein": [square(5)]}
    own = exam.identity() | {"StudyInstanceUID": "1.2.9", "ReferencedFrameOfReferenceSequence": names}
    write_rtstruct(tmp_path / "export/named", shapes, **own)
    write_rtstruct(tmp_path / "export/loose", {"HCC": [square(5, 4)]}, **exam.identity())
    run_import(tmp_path)
    portal = scans_of(tmp_path)[3]["scan"]
    masks = {(row["scan"], row["role"]): row["file"] for row in rows_of(tmp_path / "out/masks.csv")}
    assert masks.keys() == {(portal, "lesion"), (portal, "vessel"), ("", "lesion")}
    (row,) = rows_of(tmp_path / "out/cohort.csv")
    assert row["ct_portal_mask"] == masks[portal, "lesion"] and "ct_arterial_mask" not in row
    vessels = read_image(tmp_path / "out" / row["ct_vessel_mask"]).voxels
    assert vessels.any(axis=(1, 2)).tolist() == [True, False, True, False]


def test_zips_within_zips_and_links_that_loop(tmp_path):
    exam = Exam(tmp_path / "source")
    inner = io.BytesIO()
    with zipfile.ZipFile(inner, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in exam.series(2, voxels=tiny(2)):
            archive.write(file, f"a/{file.name}")
        archive.write(write_rtstruct(tmp_path / "rs", {"GTV": [square(2.5)]}, **exam.identity()), "rs")
    (tmp_path / "export").mkdir()
    with zipfile.ZipFile(tmp_path / "export/all.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.zip", inner.getvalue())
        archive.writestr("__MACOSX/._inner.zip", b"")
    (tmp_path / "export/cut.zip").write_bytes(inner.getvalue()[:900])
    (tmp_path / "export/linked").symlink_to(exam.series(3, voxels=tiny(3))[0].parent)
    (tmp_path / "export/loop").symlink_to(tmp_path / "export")
    summary = run_import(tmp_path)
    assert (summary.scans, summary.masks, summary.untraced) == (2, 1, 1)
    assert all(np.array_equal(voxels_of(tmp_path, series), tiny(series)) for series in (2, 3))


def test_a_dicomdir_tells_that_a_last_slice_is_gone(tmp_path):
    exam = Exam(tmp_path / "source", headers={"StudyTime": "101500", "StudyID": "1"})
    disc = FileSet()
    for file in (*exam.series(2), *exam.series(3)):
        last = disc.add(file)
    uid = last.SOPInstanceUID
    disc.write(tmp_path / "export")
    next(path for path in (tmp_path / "export").rglob("IM*") if uid.encode() in path.read_bytes()).unlink()
    run_import(tmp_path, export="export/DICOMDIR")
    assert list(scans_of(tmp_path)) == [2] and "damaged" in reasons_of(tmp_path)["3"]


DAMAGE = {
    "empty": lambda data: b"",
    "zeroed": lambda data: bytes(len(data)),
    "cut in the header": lambda data: data[:400],
    "cut before the pixels": lambda data: data[: data.index(b"\x28\x00\x10\x00")],
    "cut in the pixels": lambda data: data[:-40],
    "start overwritten": lambda data: b"\xff" * 200 + data[200:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("place", [0, 2, 4])
def test_a_damaged_file_costs_its_own_scan_and_no_end_is_lost_in_silence(tmp_path, damage, flat, place):
    exam = Exam(tmp_path / "export")
    where = {"into": tmp_path / "export"} if flat else {}
    exam.series(2, voxels=tiny(2), prefix="IM2", **where)
    file = exam.series(3, voxels=tiny(3, 5), prefix="IM3", **where)[place]
    whole = file.read_bytes()
    file.write_bytes(DAMAGE[damage](whole))
    summary = run_import(tmp_path)
    scans = scans_of(tmp_path)
    assert np.array_equal(voxels_of(tmp_path, 2), tiny(2))
    if flat and place == 4 and damage in ("empty", "zeroed", "cut in the header"):
        assert summary.untraced == 1 and "last slices" in scans[3]["warning"]
    else:
        assert (list(scans), summary.unreadable, scans[2]["warning"]) == ([2], 1, "")
    if place == 4:
        file.write_bytes(whole)
        summary = run_import(tmp_path)
        assert np.array_equal(voxels_of(tmp_path, 3), tiny(3, 5)) and summary.unreadable + summary.untraced == 0


def test_an_interrupted_import_resumes_and_leaves_the_export_alone(tmp_path, monkeypatch):
    for number in range(3):
        exam = Exam(tmp_path / "export", f"77{number}")
        exam.series(2, "arterial")
        exam.series(3, "portal")
    before = {path: path.stat().st_mtime_ns for path in (tmp_path / "export").rglob("*")}
    written = []
    write = exam_writer.write_nrrd

    def failing(*arguments):
        written.append(arguments[2])
        if len(written) == 4:
            raise KeyboardInterrupt
        write(*arguments)

    monkeypatch.setattr(exam_writer, "write_nrrd", failing)
    with pytest.raises(KeyboardInterrupt):
        run_import(tmp_path)
    written[-1].with_name(".0123456789ab-draft.nrrd").write_bytes(b"as a kill leaves it")
    run_import(tmp_path)
    assert len(written) == 8
    run_import(tmp_path, out="at once")

    def contents(out):
        return {path.relative_to(out): path.read_bytes() for path in out.rglob("*") if path.is_file()}

    assert contents(tmp_path / "out") == contents(tmp_path / "at once")
    assert before == {path: path.stat().st_mtime_ns for path in (tmp_path / "export").rglob("*")}


def test_a_later_export_adds_to_an_examination(tmp_path):
    exam = Exam(tmp_path / "export")
    exam.series(3, "portal")
    run_import(tmp_path)
    first = scans_of(tmp_path)[3]
    exam.series(2, "arterial", into=tmp_path / "more")
    run_import(tmp_path, export="more")
    scans = scans_of(tmp_path)
    assert scans[3] == first and (scans[2]["exam"], scans[2]["phase"]) == (first["exam"], "arterial")
    assert scans[2]["file"] != first["file"]


@pytest.mark.parametrize(("least", "has_workers"), [(0, True), (jobs._VOXELS_WORTH_WORKERS, False)])
def test_workers_are_started_only_for_enough_work_and_change_nothing(tmp_path, monkeypatch, least, has_workers):
    for number in (2, 3):
        Exam(tmp_path / "export", f"77{number}").series(number, "portal", tiny(number))
    spread = []

    def spreading(_, function, items):
        spread.append(len(items))
        return map(function, pickle.loads(pickle.dumps(items)))

    monkeypatch.setattr(LocalWorkers, "_spread", spreading)
    monkeypatch.setattr(jobs, "_VOXELS_WORTH_WORKERS", least)
    hepatomics.import_scans(tmp_path / "export", tmp_path / "out", key=tmp_path / "key.csv", jobs=2)
    assert spread == ([2] if has_workers else [])
    assert all(np.array_equal(voxels_of(tmp_path, number), tiny(number)) for number in (2, 3))


def test_a_folder_without_dicom_is_refused(tmp_path):
    (tmp_path / "export").mkdir()
    (tmp_path / "export/scan.nii").write_bytes(pixel_module(tiny(0))["PixelData"])
    with pytest.raises(hepatomics.InputError, match="no DICOM"):
        run_import(tmp_path)
    assert not (tmp_path / "key.csv").exists()
