"""What a segment is taken for."""

import pytest
from support.dicom import write_rtstruct
from support.exports import Exam, rows_of, run_import, save_as_excel

from hepatomics import InputError
from hepatomics.pacs.mask_roles import role_of
from hepatomics.readers import read_image

NAMES = {
    "lesion": "Tumor;GTV;GTVp;GTV_1;GTV-2;GTV_Liver;liver tumor;LiverTumor;livertumor01;Mass;HCC segment VII;Lebertumor"
    ";tumeur du foie;lesión hepática;Läsion 2;tumour portal phase;肝肿瘤;病灶1;опухоль печени;종양",
    "liver": "Liver;whole liver;liver_mask;Leber;Foie;Hígado;肝脏;печень",
    "vessel": "Portal vein;Hepatic;Portal;liver vessels;IVC;Gefäße;vena cava inferior;门静脉",
    "treated": "ablation zone;RFA;treated lesion",
    "other": "PTV;CTV_liver;PTV GTV;ITV2;tumor margin;peritumoral;tumor necrosis;portal vein tumor thrombus;lung tumor"
    ";Liver Remnant;Abdominal aorta;门静脉癌栓;瘤周",
    "unsure": "Liver-GTV;Liver_GTV;LiverGTV;Liver - Tumor;Liver minus GTV;liver without tumor;tumor-free liver"
    ";non-tumor;nontumoral liver;liver segment 7;Liver S7;left liver;normal liver;liver+tumor;liver and tumor;GTV+5"
    ";GTV 5mm;GTVn;tumor bed;tumor w/o necrosis;tumor in vein;liver portal;Leber ohne Tumor;tumorfreie Leber;foie sain"
    ";非肿瘤;肝左叶;hígado sin tumor;pre ablation tumor;Segment_1;",
}


@pytest.mark.parametrize("role", NAMES)
def test_a_role_is_given_only_beyond_doubt(role):
    assert {name: role_of(name) for name in NAMES[role].split(";") if role_of(name) != role} == {}


def draw(exam, file, *names):
    shapes = {
        name: [[(-9, 20.7, 2.5 * at), (-6, 20.7, 2.5 * at), (-6, 22.7, 2.5 * at), (-9, 22.7, 2.5 * at)]]
        for at, name in enumerate(names)
    }
    write_rtstruct(exam.folder / file, shapes, SOPInstanceUID=f"1.2.{ord(file)}", **exam.identity())


def roles(root):
    run_import(root)
    return [row["role"] for row in rows_of(root / "out/masks.csv")]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([["Region 1"], ["Liver"]], ["lesion", "liver"]),
        ([["Region 1", "Region 2"], ["Region 3"]], ["unsure"] * 3),
        ([["Region 1"], ["GTV"]], ["unsure", "lesion"]),
        ([["non-tumor"]], ["unsure"]),
        ([["Segment 7"]], ["unsure"]),
    ],
)
def test_only_a_scans_one_unnamed_segment_is_its_lesion(tmp_path, files, expected):
    exam = Exam(tmp_path / "export")
    exam.series(2, "portal")
    for file, names in zip("ab", files, strict=False):
        draw(exam, file, *names)
    assert roles(tmp_path) == expected


def test_a_later_segment_withdraws_the_guess_until_the_user_chooses(tmp_path):
    exam = Exam(tmp_path / "export")
    exam.series(2, "portal")
    draw(exam, "a", "Region 1")
    assert roles(tmp_path) == ["lesion"]
    draw(exam, "b", "Region 2")
    assert roles(tmp_path) == ["unsure", "unsure"]
    with pytest.raises(InputError, match="which mask") as refusal:
        read_image(tmp_path / "out" / rows_of(tmp_path / "out/cohort.csv")[0]["ct_portal_mask"])
    assert refusal.value.cause != "missing file"
    first, second = rows_of(tmp_path / "out/masks.csv")
    save_as_excel(tmp_path / "out/masks.csv", [first, second | {"role": "Lesion"}])
    assert roles(tmp_path) == roles(tmp_path) == ["unsure", "lesion"]
    assert rows_of(tmp_path / "out/cohort.csv")[0]["ct_portal_mask"] == second["file"]
