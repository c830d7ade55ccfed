"""However a path is named, the server reads only its folder and the data folders, and writes only its folder."""

import itertools
from urllib.parse import quote

import numpy as np
import pytest
from support.app import form_answers, submit, when_done, write_study
from support.cohorts import ball, save
from support.commands import write_rows

REFUSED = "lies outside the folder"
META = "ObjectType = Image\nNDims = 3\nDimSize = 4 4 4\nElementSpacing = 1 1 1\nElementType = MET_UCHAR\n"
NRRD = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 4 4 4\nspacings: 1 1 1\nencoding: raw\n"
numbers = itertools.count()


def fill(folder):
    save(ball(8).astype(np.int16) * 100, folder / "scan.nrrd")
    save(ball(8), folder / "mask.nrrd")
    (folder / "voxels.raw").write_bytes(bytes(range(64)))
    write_rows(folder / "cohort.csv", [{"patient": "A", "image": "scan.nrrd", "mask": "mask.nrrd", "outcome": 1}])
    return folder


@pytest.fixture(scope="module")
def outside(root):
    fill(root / "data"), fill(root / "home-too")
    return fill(root / "outside")


@pytest.fixture
def folder(served, outside):
    folder = fill(served.home / f"confined-{next(numbers)}")
    write_study(folder, "title: Confined")
    return folder


def view(client, folder, **cells):
    write_rows(folder / "cohort.csv", [{"patient": "A", "image": "scan.nrrd", "mask": "mask.nrrd", **cells}])
    return client.get(f"/studies/{folder.name}/case/view?name=A")


def test_the_file_dialog_lists_only_the_apps_folders(client, folder, outside, root):
    (folder / "link").symlink_to(outside)
    for path in (outside, "..", "../home-too", f"{folder.name}/link", f"{root}/data/..", "\0"):
        assert client.get("/folder", params={"path": str(path)}).status_code == 403
    assert "link" not in [entry["name"] for entry in client.get(f"/folder?path={folder.name}").json()["entries"]]
    assert "scan.nrrd" in client.get("/folder", params={"path": str(root / "data")}).text


@pytest.mark.parametrize("column", ["image", "mask"])
def test_paths_in_a_sheet(client, folder, outside, root, column):
    name = "scan.nrrd" if column == "image" else "mask.nrrd"
    (folder / "link.nrrd").symlink_to(outside / name)
    (folder / "linked").symlink_to(outside)
    spellings = [
        outside / name,
        f"../../outside/{name}",
        f"..\\..\\outside\\{name}",
        f'"{outside / name}"',
    ]
    for cell in (*spellings, f"../../home-too/{name}", "link.nrrd", f"linked/{name}", "linked/../outside/" + name):
        assert view(client, folder, **{column: cell}).status_code == 403, cell
    assert view(client, folder, **{column: root / "data" / name}).json()["outlines"]


@pytest.mark.parametrize("settings", ["{}", "{elastography: {max_kpa: 40}}"])
def test_a_link_among_a_folders_slices(client, folder, outside, settings):
    write_study(folder, f"images: {{scan: {settings}}}")
    (folder / "series/deeper").mkdir(parents=True)
    (folder / "series/deeper/1.dcm").symlink_to(outside / "voxels.raw")
    assert view(client, folder, image="series").status_code == 403
    (folder / "series/DICOMDIR").write_bytes(bytes(128) + b"DICM")
    assert view(client, folder, image="series/DICOMDIR").status_code == 403


HEADERS = {
    "plain.mhd": META + "ElementDataFile = {}\n",
    "indented.mhd": META + "  ElementDataFile = {}\n",
    "colon.mhd": META + "ElementDataFile: {}\n",
    "tab.mha": META + "ElementDataFile\t= {}\n",
    "twice.mhd": META + "elementdatafile = voxels.raw\nElementDataFile = {}\n",
    "titled.mhd": "NRRD = no\n" + META + "ElementDataFile = {}\n",
    "plain.nhdr": NRRD + "data file: {}\n",
    "joined.nrrd": NRRD + "datafile: {}\n",
    "mac.nhdr": (NRRD + "data file: {}\n").replace("\n", "\r"),
}
UNCLEAR_HEADERS = {
    "long.mhd": META + "\n" * 300_000 + "ElementDataFile = {}\n",
    "comment.mhd": META + "Comment =\nElementDataFile = voxels.raw\nElementDataFile = {}\n",
    "list.mhd": META + "ElementDataFile = LIST 3D\n{}\n",
    "long.nhdr": NRRD + "# comment\n" * 30_000 + "data file: {}\n",
    "list.nhdr": NRRD + "data file: LIST 3\n{}\n",
}


@pytest.mark.parametrize("name", HEADERS)
def test_the_data_of_a_detached_header(client, folder, outside, name):
    (folder / name).write_bytes(HEADERS[name].format("voxels.raw").encode())
    assert view(client, folder, image=name).json()["shape"] == [4, 4, 4]
    (folder / name).write_bytes(HEADERS[name].format(outside / "voxels.raw").encode())
    assert view(client, folder, image=name).status_code == 403


@pytest.mark.parametrize("name", UNCLEAR_HEADERS)
def test_a_header_that_is_unclear_about_its_data_is_not_read(client, folder, outside, name):
    (folder / name).write_bytes(UNCLEAR_HEADERS[name].format(outside / "voxels.raw").encode())
    assert view(client, folder, image=name).json().keys() == {"titles", "number", "problem"}


def test_a_header_in_a_folder_of_masks_and_the_other_half_of_a_pair(client, folder, outside):
    (folder / "masks").mkdir()
    (folder / "masks/liver.nhdr").write_text(NRRD + "data file: ../../../outside/voxels.raw\n")
    assert view(client, folder, mask="masks").status_code == 403
    (folder / "pair.hdr").write_bytes(bytes(348))
    (folder / "pair.img").symlink_to(outside / "voxels.raw")
    assert view(client, folder, image="pair.hdr").status_code == 403


@pytest.mark.parametrize(
    "text",
    [
        "cohort: ../../outside/cohort.csv",
        "cohort: {clinical_sheet: ../../outside/cohort.csv}",
        "features: ../../a.yaml",
    ],
)
def test_paths_in_a_study_file(client, folder, text):
    study = write_study(folder, text)
    for page in ("cases", "settings", "case/view?name=A"):
        assert client.get(f"{study}/{page}").status_code == 403
    assert "clinical_sheet" in text or REFUSED in client.get(f"{study}/columns").text


def test_paths_typed_into_forms(client, folder, outside):
    study, sheet = f"/studies/{folder.name}", str(outside / "cohort.csv")
    version = form_answers(client.get(f"{study}/file").text)["version"]
    for reply in (
        client.post("/new", data={"sheet": sheet}),
        client.post("/new", data={"recipe": "mvi-mri", "patients": str(outside)}),
        client.post(f"{study}/sheets", data={**form_answers(client.get(f"{study}/columns").text), "sheet": sheet}),
        client.post(f"{study}/file", data={"text": f"features: {outside}/a.yaml", "version": version}),
        client.get("/score", params={"model": str(outside / "model.zip")}),
    ):
        assert reply.status_code == 400
        assert REFUSED in reply.text
    assert (folder / "study.yaml").read_text() == "title: Confined"


@pytest.mark.parametrize(
    ("job", "text"),
    [
        ("check", "images: {scan: {second_mask: other}}"),
        ("runs", "clinical: [other]"),
    ],
)
def test_jobs_keep_to_the_folders(client, folder, outside, job, text):
    study = write_study(folder, text)
    view(client, folder, other=outside / "mask.nrrd", outcome=1)
    assert REFUSED in when_done(client, client.post(f"{study}/{job}"))


def test_a_model_cannot_turn_typed_text_into_a_path(client, folder, outside):
    extraction = "{images: {a: {image: patient}}, regions: {tumour: {}}, features: {bin_width: 25}}"
    formula = f"intercept: 0\ncoefficients: {{original_firstorder_Mean: 1}}\nextraction: {extraction}"
    (folder / "formula.yaml").write_text(formula)
    address, mask = f"/score?model={folder.name}/formula.yaml", f"{folder.name}/mask.nrrd"
    assert REFUSED in submit(client, address, {"mask": str(outside / "mask.nrrd")}, 400).text
    assert REFUSED in when_done(client, submit(client, address, {"patient": str(outside / "scan.nrrd"), "mask": mask}))


def test_downloads_stay_in_the_run(client, folder, outside):
    (results := folder / "results").mkdir()
    (results / "results.json").write_text("{}")
    (results / "link.csv").symlink_to(outside / "cohort.csv")
    files = f"/studies/{folder.name}/runs/results/files/"
    assert client.get(files + "results.json").text == "{}"
    for name in ("link.csv", "../cohort.csv", "../../../outside/cohort.csv", str(outside / "cohort.csv")):
        assert client.get(files + quote(name, safe="")).status_code in (403, 404)
    assert client.get("/static/" + quote("../guard.py", safe="")).status_code == 404
    assert client.get("/studies/%2E%2E/file").status_code == 404


@pytest.mark.parametrize("target", ["outside", "data"])
def test_nothing_is_written_through_a_link(served, client, folder, outside, root, target):
    (elsewhere := root / target / folder.name).mkdir()
    (elsewhere / "study.yaml").write_text("title: Elsewhere")
    study = f"/studies/{folder.name}"
    for name, action in (("runs", "runs"), (".app", "check")):
        (folder / name).symlink_to(elsewhere)
        assert client.post(f"{study}/{action}").status_code == 403
        (folder / name).unlink()
    (folder / "study.yaml").unlink()
    (folder / "study.yaml").symlink_to(elsewhere / "study.yaml")
    assert client.post(f"{study}/file", data={"text": "title: Changed"}).status_code == 403
    (served.home / f"link-{folder.name}").symlink_to(elsewhere)
    assert client.get(f"/studies/link-{folder.name}/file").status_code == 404
    assert client.get("/").status_code == 200
    assert {path.name: path.read_text() for path in elsewhere.iterdir()} == {"study.yaml": "title: Elsewhere"}
