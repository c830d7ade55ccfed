"""The viewer, a folder's upload, the list of series and a report's reload, in real Chromium."""

import re
import shutil

import numpy as np
import pytest
import SimpleITK as sitk
from playwright.sync_api import expect
from support.app import write_study
from support.browser import go, shown_slice
from support.cohorts import ball, save, tiny_rows
from support.commands import write_rows


@pytest.fixture(scope="module")
def phases(served):
    """Each voxel holds its height in mm. The portal phase has thinner slices, and starts lower."""
    folder = served.home / "phases"
    save(ball(5), folder / "mask.nrrd")
    for name, (count, step, start) in {"ap": (12, 2.5, 0), "pv": (30, 1.25, -5)}.items():
        heights = start + step * np.arange(count, dtype=np.float32)
        image = sitk.GetImageFromArray(np.broadcast_to(heights[:, None, None], (count, 24, 28)).copy())
        image.SetSpacing((1, 1.2, step))
        image.SetOrigin((0, 0, start))
        sitk.WriteImage(image, folder / f"{name}.nrrd")
    files = {"ap": "ap.nrrd", "pv": "pv.nrrd", "mask": "mask.nrrd"}
    write_rows(folder / "cohort.csv", [{"patient": name, **files} for name in "ABCD"])
    return served.origin + write_study(folder, "images: {arterial: {image: ap}, portal: {image: pv}}")


def test_the_place_and_the_plane_are_kept_and_the_read_out_follows(page, phases):
    page.goto(f"{phases}/case?name=A")
    start = shown_slice(page)
    readout, position = (page.locator(f"[data-part={part}]") for part in ("readout", "position"))
    page.get_by_role("heading", level=1).click()
    page.locator(".screen canvas").hover()
    for steps in (1, 2, 3):
        page.keyboard.press("ArrowDown")
        expect(readout).to_have_text(f"{2.5 * (11 - start - steps):g}")
    height = 2.5 * (8 - start)
    page.keyboard.press("s")
    expect(position).to_have_text(f"{30 - (height + 5) / 1.25:g} of 30")
    expect(readout).to_have_text(f"{height:g}")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_contain_text("B")
    page.keyboard.press("ArrowLeft")
    expect(readout).to_have_text(f"{height:g}")
    page.get_by_label("Plane").select_option(label="Coronal")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_contain_text("B")
    shown_slice(page)
    page.reload()
    expect(position).to_contain_text("of 24")
    expect(page.locator("[data-part=scan]")).to_have_value("1")


def test_keys_that_are_pressed_while_a_case_loads_all_count(page, phases):
    page.goto(f"{phases}/case?name=A")
    start = shown_slice(page)
    held = []
    page.route(re.compile(r"/case(/view)?\?"), lambda route: held.append(route))
    with page.expect_request(re.compile("name=B")):
        for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown", "o"):
            page.keyboard.press(key)
    page.unroute_all()
    expect(page.get_by_role("heading", level=1)).to_contain_text("D")
    expect(page.locator("[data-viewer]")).to_have_attribute("data-shown", str(start + 2))
    expect(page.get_by_label("lesion")).not_to_be_checked()
    page.get_by_label("Reason to exclude").press_sequentially("poor-so")
    expect(page.get_by_label("Reason to exclude")).to_have_value("poor-so")


def upload(page, folder):
    page.get_by_role("button", name="Choose…").first.click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a folder…").click()
    chooser.value.set_files(folder)


@pytest.mark.parametrize("start", ["C:\\Users\\anna\\HCC study\\", None])
def test_a_sheet_finds_the_scans_that_were_uploaded_with_it(page, tmp_path, start):
    """Without a `start`, the paths lead to the originals, which the app may not read."""
    rows = tiny_rows(folder := tmp_path / "export", 2)
    for row in rows:
        row |= {key: start + row[key].replace("/", "\\") if start else folder / row[key] for key in ("image", "mask")}
    write_rows(folder / "cohort.csv", rows)
    (folder / "notes 10:30?.txt").write_text("An odd name")
    go(page, "New study", "link")
    upload(page, folder)
    expect(page.get_by_role("button", name="notes 10:30?.txt")).to_be_visible()
    page.get_by_role("button", name="cohort.csv").click()
    go(page, "Create the study")
    page.goto(page.url.replace("/columns", "/case?name=P001"))
    expect(page.locator("[data-part=message]")).not_to_contain_text("Reading")
    assert page.locator("[data-part=layers]").text_content() == "lesion"


def test_an_upload_that_fails_leaves_nothing_behind(page, served, tmp_path):
    tiny_rows(tmp_path, 2)
    before = set(served.home.glob("uploads/*"))
    page.route(re.compile("name=.*P001"), lambda route: route.abort())
    go(page, "New study", "link")
    upload(page, tmp_path)
    expect(page.get_by_role("dialog")).to_contain_text("Nothing of this upload was kept.")
    assert set(served.home.glob("uploads/*")) == before


def test_each_phase_has_its_own_list_of_series_which_follows_its_folder(page, served, data, root):
    for series in next(data.glob("pacs-export/*/04-30*")).iterdir():
        (target := root / "data/exam" / series.name).mkdir(parents=True)
        for file in sorted(series.iterdir())[:3]:
            shutil.copy(file, target)
    images = "{a: {image: dicom}, p: {image: dicom, series: portal}}"
    (served.home / "two.yaml").write_text(
        f"intercept: 0\nextraction: {{images: {images}, regions: {{tumour: {{}}}}, features: {{bin_width: 25}}}}\n"
        "coefficients: {a_original_firstorder_Mean: 1, p_original_firstorder_Mean: 1}"
    )
    page.goto(f"{served.origin}/score?model=two.yaml")
    page.get_by_label("Scan", exact=True).fill(str(root / "data/exam"))
    page.keyboard.press("Tab")
    lists = page.get_by_role("combobox", name="Series")
    expect(lists).to_have_count(2)
    expect(lists.first.locator("option")).to_contain_text(["Choose one of 3", "Series 4 · Recon 2", "Series 5", "103"])
    lists.first.select_option("series=5")
    expect(lists.last).to_have_value("")
    page.get_by_label("Scan", exact=True).fill(str(target))
    page.keyboard.press("Tab")
    expect(lists.first.locator("option")).to_have_count(2)
    expect(lists.first).to_have_value("")


def test_a_report_can_be_reloaded_after_a_click_in_its_contents_and_still_runs_no_script(browser, served):
    study = write_study(served.home / "reloaded", "title: Reloaded")
    (results := served.home / "reloaded/results").mkdir()
    (results / "results.json").write_text("{}")
    (results / "report.html").write_text(
        '<title>Report</title><script>document.title = "Ran"</script><a href="#part-1">Contents</a><p id="part-1">Part'
    )
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(served.address)
        page.goto(f"{served.origin}{study}/runs/results/files/report.html")
        page.get_by_role("link", name="Contents").click()
        page.wait_for_url(re.compile("#part-1"))
        assert page.reload().status == 200
        assert page.title() == "Report"
