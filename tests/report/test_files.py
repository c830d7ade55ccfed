import csv
import io
import zipfile

import docx
import matplotlib
import numpy as np
import pytest
from lxml import etree, html
from PIL import Image
from playwright.sync_api import sync_playwright
from support.results import invented_overlays, invented_results

from hepatomics.report import Document, Figure, Listing, Paragraph, Section, Table, write_report
from hepatomics.report.contents import compose
from hepatomics.report.document import SIMULATED
from hepatomics.report.render.figures import render
from hepatomics.report.render.word import write_word

MARKUP = '=1+1 <b>&amp; $\\frac{ 肝$ "{{x}}'
MODEL = "../<i>m"
RESULTS = invented_results(models=[MODEL, "size"], tests=[], text=MARKUP + "\x07", simulated=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "results"
    extra = Section("Frames", [Paragraph(MARKUP), Table("frames", "Frames.", ["Drift"], [["−0.25"]])])
    write_report(RESULTS, invented_overlays(2, MARKUP), folder, [extra])
    return folder


def table(folder, name):
    with (folder / "tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_figure_and_table_is_a_file_and_is_in_the_word_file(folder):
    page, word = html.fromstring((folder / "report.html").read_bytes()), docx.Document(folder / "report.docx")
    counts = {kind: len(list(folder.glob(f"*/*.{kind}"))) for kind in ("svg", "pdf", "png", "csv")}
    assert counts["svg"] == counts["pdf"] == counts["png"] == len(page.xpath("//img")) == len(word.inline_shapes) > 15
    assert counts["csv"] == len(page.xpath("//table")) == len(word.tables) > 15
    assert [path.name for path in folder.parent.iterdir()] == ["results"]
    with Image.open(folder / "figures" / "roc.png") as picture:
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01) and 1900 < picture.width <= 2055


def test_a_spreadsheet_reads_a_negative_number(folder):
    assert float(table(folder, "frames")[0]["Drift"]) == -0.25


def test_users_text_stays_text(folder):
    page = html.fromstring((folder / "report.html").read_bytes())
    assert page.findtext(".//h1").strip() == MARKUP and not page.xpath("//b | //i | //script")
    assert docx.Document(folder / "report.docx").paragraphs[0].text.strip() == MARKUP
    assert table(folder, "odds-ratios")[0]["Variable"].startswith("'" + MARKUP)
    drawn = {path.stem: "".join(etree.parse(path).getroot().itertext()) for path in folder.glob("figures/*.svg")}
    assert "<b>&amp; $\\frac{ 肝$" in drawn["odds-ratios"] and MODEL in drawn["roc"]


def test_simulated_data_is_called_simulated(folder):
    assert SIMULATED in html.fromstring((folder / "report.html").read_bytes()).text_content()
    assert docx.Document(folder / "report.docx").sections[0].header.paragraphs[0].text == SIMULATED


def test_the_page_opens_offline_without_errors_or_requests(folder, chromium, tmp_path):
    alone = tmp_path / "alone.html"
    alone.write_bytes((folder / "report.html").read_bytes())
    problems, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        page = browser.new_context(offline=True).new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(alone.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0 && image.alt)")
        page.get_by_text("Thresholds and counts").click()
        assert page.get_by_role("columnheader", name="True positive").is_visible()
        for width in (1400, 400):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        browser.close()
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]


def test_figures_do_not_depend_on_the_time_or_the_users_matplotlib_settings(folder):
    (roc,) = [figure for figure in compose(RESULTS).all(Figure) if figure.name == "roc"]
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red", "savefig.bbox": "tight"}):
        files = render(roc.draw).files
    assert files == {kind: (folder / "figures" / f"roc.{kind}").read_bytes() for kind in ("svg", "pdf", "png")}


def test_the_word_file_carries_no_time_of_day(tmp_path):
    write_word(Document("Title", [Section("Part", [Listing("a\nb")])]), {}, tmp_path / "a.docx")
    with zipfile.ZipFile(io.BytesIO((tmp_path / "a.docx").read_bytes())) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_the_opening_shows_no_training_figure():
    opening = compose(RESULTS).sections[0]
    (summary,) = Document("", [opening]).all(Table)
    assert list(summary.groups) == ["Cross-validation"]
    assert [block.tone for block in opening.blocks[1:3]] == ["answer", "warning"]


def test_a_model_without_features_says_so():
    texts = [block.text for block in compose(invented_results(features=[])).all(Paragraph)]
    assert any("No input passed selection" in text for text in texts)


def test_the_svg_and_the_png_show_the_same_picture(folder, chromium):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page()
        for name in ("regions", "decision-curves", "shap-summary-i-m"):
            page.goto((folder / "figures" / f"{name}.svg").as_uri())
            shown = Image.open(io.BytesIO(page.locator("svg").screenshot()))
            with Image.open(folder / "figures" / f"{name}.png") as painted:
                ink = [255 - np.asarray(one.convert("L").resize((60, 60)), float) for one in (shown, painted)]
            assert np.corrcoef(np.reshape(ink, (2, -1)))[0, 1] > 0.95, name


def test_supplementary_tables_are_numbered_apart_and_stand_last_in_word(folder):
    captions = [one.text for one in docx.Document(folder / "report.docx").paragraphs if one.text.startswith("Table ")]
    series = [caption.split()[1].startswith("S") for caption in captions]
    assert series == sorted(series) and captions[series.index(True)].startswith("Table S1.")
