"""A document as a Word file, to start a manuscript from."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, assert_never

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml.ns import qn
from docx.oxml.parser import OxmlElement, parse_xml
from docx.shared import Inches, Mm, Pt, RGBColor

from hepatomics.report import document as blocks
from hepatomics.report.document import Block, Document, Figure, Paragraph, Table, is_shown
from hepatomics.report.render.figures import Drawing
from hepatomics.report.render.naming import labels, printable
from hepatomics.report.render.thumbnails import outline_key, thumbnails
from hepatomics.report.render.word_tables import table_xml

TEXT_WIDTH = Mm(174)
TALLEST_FIGURE = Mm(215)
SHORT_TABLE_ROWS = 20
# Size in points, bold, space before, space after, kept with the next paragraph.
STYLES = {
    "Normal": (10, False, 0, 6, False),
    "Title": (20, True, 0, 6, True),
    "Subtitle": (10, False, 0, 10, False),
    "Heading 1": (14, True, 18, 6, True),
    "Heading 2": (11, True, 12, 4, True),
    "Caption": (9, False, 8, 3, True),
    "Footnote": (8, False, 3, 12, False),
    "Picture": (10, False, 10, 0, True),
    "Listing": (8, False, 0, 8, False),
    "Table Text": (8, False, 1.5, 1.5, False),
    "Table Text Kept": (8, False, 1.5, 1.5, True),
    "Table Heading": (8, True, 2, 2, True),
}


def write_word(document: Document, drawings: Mapping[Figure, Drawing], path: Path) -> None:
    writer = _Writer(document, drawings)
    for section in filter(is_shown, document.sections):
        writer.add(section, level=1)
    if supplement := [table for table in document.all(Table) if table.folded]:
        writer.paragraph("Supplementary tables", "Heading 1").paragraph_format.page_break_before = True
        for table in supplement:
            writer.table(table)
    buffer = io.BytesIO()
    writer.file.save(buffer)
    # Packed again without the time of day, so that the same results give the same bytes.
    with zipfile.ZipFile(buffer) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED, 1)


class _Writer:
    def __init__(self, document: Document, drawings: Mapping[Figure, Drawing]) -> None:
        self.file: Any = docx.Document()
        self.drawings = drawings
        self.labels = labels(document)
        self.styles = {name: self._style(name, *look) for name, look in STYLES.items()}
        self.styles["List Bullet"] = self.file.styles["List Bullet"].style_id
        page = self.file.sections[0]
        page.page_width = Mm(210)
        page.page_height = Mm(297)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(18)
        page.footer_distance = Mm(8)
        page.footer.paragraphs[0]._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
        properties = self.file.core_properties
        properties.title = printable(document.title)[:255]
        properties.author = ""
        properties.comments = ""
        if document.simulated:
            page.header.paragraphs[0].add_run(document.banner)
            page.header.paragraphs[0]._p.style = self.styles["Table Heading"]
            page.header_distance = Mm(8)
        self.paragraph(document.title, "Title")
        self.paragraph(document.subtitle, "Subtitle")

    def _style(self, name: str, size: float, bold: bool, before: float, after: float, kept: bool) -> str:
        styles = self.file.styles
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.element.remove(style.element.get_or_add_rPr())
        style.font.name = "Courier New" if name == "Listing" else "Arial"
        style.font.size = Pt(size)
        style.font.bold = bold
        style.font.color.rgb = RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before = Pt(before)
        spacing.space_after = Pt(after)
        spacing.keep_with_next = kept
        spacing.line_spacing = 1.1 if name == "Normal" else 1.0
        return str(style.style_id)

    def paragraph(self, words: str | Paragraph, style: str = "Normal") -> Any:
        words = Paragraph(words) if isinstance(words, str) else words
        paragraph = self.file.add_paragraph()
        # Setting a style by name searches all of them, which would take most of this file's time.
        paragraph._p.style = self.styles[style]
        if words.lead:
            paragraph.add_run(printable(words.lead) + " ").bold = True
        paragraph.add_run(printable(words.text))
        return paragraph

    def picture(self, paragraph: Any, content: bytes, width: int, description: str) -> None:
        shape = paragraph.add_run().add_picture(io.BytesIO(content), width=width)
        # Without these, some programs indent the picture.
        shape._inline.attrib.update(dict.fromkeys(["distL", "distR"], "0"))
        shape._inline.docPr.set("descr", printable(description))

    def table(self, table: Table) -> None:
        self.paragraph(Paragraph(table.caption, f"{self.labels[table].text}."), "Caption")
        style = self.styles["Table Text Kept" if len(table.rows) <= SHORT_TABLE_ROWS else "Table Text"]
        self.paragraph(table.note, "Footnote")._p.addprevious(parse_xml(table_xml(table, TEXT_WIDTH.twips, style)))

    def contact_sheet(self, sheet: blocks.ContactSheet) -> None:
        self.paragraph(sheet.caption, "Caption")
        columns = max(round(TEXT_WIDTH / Inches(sheet.side / 120)), 1)
        table = self.file.add_table(0, columns)
        for index, (overlay, content) in enumerate(
            zip(sheet.overlays, thumbnails(sheet.overlays, sheet.side), strict=True)
        ):
            if index % columns == 0:
                cells = table.add_row().cells
            paragraph = cells[index % columns].paragraphs[0]
            paragraph._p.style = self.styles["Table Text"]
            self.picture(paragraph, content, TEXT_WIDTH // columns - Mm(4), f"Case {overlay.case}")
            paragraph.add_run(printable(f"\n{overlay.case} {overlay.title}"))
        self.paragraph(f"Outlines: {key}." if (key := outline_key(sheet.overlays)) else "", "Footnote")

    def add(self, block: Block, level: int) -> None:
        match block:
            case blocks.Section():
                self.paragraph(block.title, f"Heading {min(level, 2)}")
                for inner in filter(is_shown, block.blocks):
                    self.add(inner, level + 1)
            case Paragraph():
                self.paragraph(block)
            case blocks.Bullets() | blocks.Callout():
                if isinstance(block, blocks.Callout):
                    self.paragraph(block.title, "Heading 2")
                for item in block.items:
                    self.paragraph(item, "List Bullet")
            case blocks.Listing():
                self.paragraph(block.text, "Listing")
            case Table(folded=True):
                self.paragraph(f"See {self.labels[block].text}. {block.caption}", "Footnote")
            case Table():
                self.table(block)
            case Figure():
                width, height = map(Inches, self.drawings[block].size_inches)
                fitted = min(width, TEXT_WIDTH, TALLEST_FIGURE * width // height)
                self.picture(self.paragraph("", "Picture"), self.drawings[block].files["png"], fitted, block.caption)
                self.paragraph(Paragraph(block.caption, f"{self.labels[block].text}."), "Caption")
                self.paragraph(block.note, "Footnote")
            case blocks.ContactSheet():
                self.contact_sheet(block)
            case _:
                assert_never(block)
