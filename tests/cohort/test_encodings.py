"""Text sheets in the encodings that Excel saves, and files that are not what their name says."""

import pytest
from sheet_encodings import HEADERS, KINDS, share_read_rightly
from support.refusals import refusal

from hepatomics.cohort.files import read_rows
from hepatomics.errors import collecting_notes

SHEETS = {
    "cp932": "patient,性別,再発\r\n症例1,男,あり\r\n症例2,女,なし",
    "cp949": "patient,성별,재발\r\n환자1,남,있음\r\n환자2,여,없음",
    "cp950": "patient,性別,復發\r\n病例1,男,陽性\r\n病例2,女,陰性",
    "gb18030": "patient,性别,复发\r\n病例1,男,阳性\r\n病例2,女,阴性",
    "cp1252": "patient,Größe,Läsion\r\nFall1,groß,ja\r\nFall2,mäßig,nein",
}


@pytest.fixture
def read(tmp_path):
    def text_and_notes(content, encoding=None, name="a.csv"):
        (tmp_path / name).write_bytes(content)
        with collecting_notes() as notes:
            rows = read_rows(tmp_path / name, encoding)
        return "\r\n".join(",".join(cells) for _, cells in rows), " ".join(note.text for note in notes)

    return text_and_notes


@pytest.mark.parametrize("encoding", SHEETS)
def test_the_right_text_with_a_note_that_shows_a_header(read, encoding):
    text, note = read(SHEETS[encoding].encode(encoding))
    assert text == SHEETS[encoding]
    assert f"read as {encoding}" in note
    assert any(f"'{name}'" in note for name in text.split()[0].split(",")[1:])


@pytest.mark.parametrize("given", [None, "big5"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_needs_no_note_and_is_read_beside_sheets_in_a_given_encoding(read, encoding, given):
    assert read(SHEETS["cp932"].encode(encoding), given) == (SHEETS["cp932"], "")


@pytest.mark.parametrize(
    ("given", "encoding", "word"),
    [
        ("EUC-KR", "cp949", "남"),
        ("Shift_JIS", "cp932", "①"),
        ("Big5", "cp950", "男"),
        ("GBK", "gbk", "堃"),
        ("windows-1251", "cp1251", "да"),
        ("latin-1", "latin-1", "é"),
        ("mac-roman", "mac-roman", "é"),
    ],
)
def test_a_given_encoding_is_taken(read, given, encoding, word):
    assert read(f"patient,x\r\nA,{word}".encode(encoding), given)[0] == f"patient,x\r\nA,{word}"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("klingon", "no encoding"),
        ("base64", "no encoding"),
        ("", "no encoding"),
        ("utf-8", "not in"),
        ("ascii", "not in"),
        ("big5", "not in"),
    ],
)
def test_an_unknown_or_wrong_encoding_is_refused(read, given, words):
    assert words in refusal("encoding", read, SHEETS["cp932"].encode("cp932"), given)


def test_the_note_shows_a_category_and_never_a_name(read):
    rows = [f"P{n},{('Müller', 'Weiß')[n % 2]},{('männlich', 'weiblich')[n % 2]}" for n in range(20)]
    assert "'männlich'" in read("\n".join(["patient,name,sex", *rows]).encode("cp1252"))[1]
    note = read("patient,x\nMüller,1\nWeiß,2".encode("cp1252"))[1]
    assert "row 2 has the character 'ü'" in note and "Müller" not in note


@pytest.mark.parametrize("words", ["男 女", "是 否", "阳性 阴性", "有 无"])
@pytest.mark.parametrize("rows", [2, 10, 300])
def test_one_column_of_usual_chinese_words(read, words, rows):
    text = "\r\n".join(["patient,x", *(f"P{n},{words.split()[n % 2]}" for n in range(rows))])
    assert read(text.encode("gbk"))[0] == text


@pytest.mark.parametrize("encoding", HEADERS)
def test_most_simulated_sheets_with_headers_in_their_language_are_read_rightly(encoding):
    assert share_read_rightly(encoding, KINDS[0], rows=5, count=30) >= (0.96 if encoding in ("gbk", "cp1252") else 0.8)


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        ("<html xmlns:x='urn:schemas-microsoft-com:office:excel'><body><table>", "HTML"),
        ("\ufeff\r\n<!DOCTYPE html>\n<HTML>", "HTML"),
        ("<table border=1><tr><td>patient", "HTML"),
        ("MIME-Version: 1.0\r\nX-Document-Type: Workbook", "HTML"),
        ('<?xml version="1.0"?>\n<?mso-application progid="Excel.Sheet"?><Workbook>', "XML"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_web_page_named_xls_is_called_by_its_name(read, start, kind, encoding):
    assert kind in refusal("unknown format", read, start.encode(encoding), name="export.xls")


def test_tab_separated_text_named_xls_is_read(read):
    assert read(SHEETS["gb18030"].replace(",", "\t").encode("gbk"), name="export.xls")[0] == SHEETS["gb18030"]
