"""Columns that name or number rows, and so are no measurement."""

import re
from collections.abc import Sequence

from hepatomics.cohort.sheet import folded

NO_PATIENT_COLUMN = "none"
PATIENT_COLUMNS = ("patient", "patient_id", "patientid")
CASE_COLUMNS = ("case", "case_id", "lesion", "lesion_id")

_NUMBER = r"(id|no|nr|num|number|nummer|code|key)"
_PERSON = r"(patient(en|e)?|paciente|paziente|subject|subj|participant|proband|person)"
_PATIENT = re.compile(
    rf"{_PERSON}_?{_NUMBER}?|{_NUMBER}_?(de_|du_)?{_PERSON}|(pat|pt|p|hospital|nhs|chart|medical_record)_?{_NUMBER}|mrn"
    r"|(住院|病案|病历|病歷|门诊|門診)(编|編)?(号|號)|(患者|病人|受试者)(编号|編號|号|番号|_?id)?|환자_?(번호|id)"
)
_ROW = re.compile(
    rf"(case|study|record|sample|exam|scan|image|row|serial|accession)_?{_NUMBER}|(lesion|tumou?r|roi)_?id"
    r"|id|uid|no|nr|#|case|row|index|level_0|accession|(序|编|編|影像|检查|病理)(号|號)"
)
# As this program, pandas and R name a column without a header.
_UNNAMED = re.compile(r"unnamed:?_\d+(\.\d+)?_*|\.\.\.\d+")
_FEATURE = re.compile(r"(?i)(^|[\W_])(shape(2D)?|firstorder|glcm|glrlm|glszm|gldzm|n?gldm|ngtdm|diagnostics)[\W_]+\w")


def is_feature_name(column: str) -> bool:
    """
    >>> [is_feature_name(name) for name in ("original_shape_Sphericity", "wavelet.LL_glcm_Idm", "shape", "death")]
    [True, True, False, False]
    """
    return bool(_FEATURE.search(column))


def names_patients(column: str) -> bool:
    """
    >>> [names_patients(name) for name in ("Subject ID", "住院号", "PT", "patient age", "id")]
    [True, True, False, False, False]
    """
    return bool(_PATIENT.fullmatch(folded(column).rstrip(".")))


def is_identifier(column: str) -> bool:
    """
    >>> [is_identifier(name) for name in ("subject", "Unnamed: 0", "No.", "original_glcm_Id", "lesion_number")]
    [True, True, True, False, False]
    """
    name = folded(column).rstrip(".")
    return any(pattern.fullmatch(name) for pattern in (_PATIENT, _ROW, _UNNAMED))


def is_unnamed(column: str) -> bool:
    return bool(_UNNAMED.fullmatch(folded(column)))


def numbers_rows(cells: Sequence[str]) -> bool:
    """Whether a column counts upwards, perhaps with gaps where rows were deleted.

    >>> numbers_rows("1 2 3 5 6 7 8 9 10 11".split()), numbers_rows("1 2 3 5 6 7 8 9 10 90".split())
    (True, False)
    """
    if len(cells) < 10 or not all(cell.isdecimal() and len(cell) < 19 for cell in cells):
        return False
    numbers = list(map(int, cells))
    return numbers == sorted(set(numbers)) and numbers[-1] - numbers[0] < 3 * len(numbers)
