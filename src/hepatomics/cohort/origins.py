"""Columns that tell where a row comes from: its hospital, or its scanner."""

import re
from collections.abc import Sequence

_HOSPITAL = (
    "cent(re|er|ro)|zentrum|site|hospital|hopital|hôpital|ospedale|klinik|krankenhaus|clinic|institut(ion|e)?"
    "|中心|医院|醫院|施設|病院|병원|기관"
)
_SCANNER = (
    "scanner|vendor|manufacturer|machine|device|equipment|station|batch|protocol|kernel|field strength|frame size"
    "|设备|设备型号|机型|厂家|装置"
)
_BEFORE = (
    "study|source|imaging|scan|scanning|ct|mri?|us|medical|treating|enrol+ing|recruiting|data|convolution|magnetic"
)
_AFTER = "id|name|code|no|nr|number|model|type|label"


def names_a_hospital(column: str) -> bool:
    """
    >>> [names_a_hospital(name) for name in ("Centre", "study_site", "HospitalID", "tumour site", "scanner")]
    [True, True, True, False, False]
    """
    return _is_named(column, _HOSPITAL)


def names_an_origin(column: str) -> bool:
    return _is_named(column, f"{_HOSPITAL}|{_SCANNER}")


def _is_named(column: str, nouns: str) -> bool:
    plain = re.sub(r"[\W_]+", "", column.casefold())
    return bool(re.fullmatch(f"({_BEFORE})?({nouns.replace(' ', '')})s?({_AFTER})*", plain))


def groups_patients(cells: Sequence[str], patients: Sequence[str]) -> bool:
    """A column such as `hospital_number` names patients, and not hospitals."""
    return 1 < len(set(cells)) <= max(2, len(set(patients)) / 3)
