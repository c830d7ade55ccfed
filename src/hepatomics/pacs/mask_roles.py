"""What a segment's name says that it outlines.

One word can turn a name into its opposite, as in "tumour-free liver". So a role is given only if every word is known.
"""

import re

from hepatomics.pacs.people import words_of
from hepatomics.pacs.records import MaskRole

_LIVER = "liver|leber|foie|higado|fegato|figado|lever|karaciger|печень|печени|肝[脏臟臓]?|全肝|간"
_KINDS = {
    "other": r"[pci]tv\w*|prv|margins?|rim|ring|shell|peri\w+|remnant|necro\w+|nekro\w+|thromb\w*|tromb\w*|pvtt|aorta"
    r"|cyst\w*|zyste|spleen|kidney\w*|lung\w*|heart|stomach|bowel|duodenum|pancreas|gall\w*|cord|body|external|skin"
    r"|bone\w*|couch|некроз\w*|тромб\w*|\w*(栓|坏死|壞死|壊死|瘤周|癌旁|囊肿)\w*",
    "treated": r"ablat\w*|ablac\w+|ablaz\w+|treated|rfa|mwa|cavity|消融[区區灶]?",
    "vessel": r"vessels?|veins?|venas?|venen?|veines?|ivc|arter(y|ies)|gefa(ss|sse)|pfortader|(portal|hepatic)veins?"
    r"|(肝|门|門|下腔)?(血管|静脉|靜脈|静脈)|门脉|門脈",
    "lesion": rf"({_LIVER})?(tumou?r(s|e|en|es|i)?|lesi(on|ons|one|ones|oni)|lasion(en)?|herd)|tumeurs?|lesao|laesie"
    r"|mass[ae]?|hcc|chc|gtvp?|nodul[eo]s?|metasta(sis|ses|se|si)|neoplasm|carcinoma|karzinom|опухоль|очаг|종양|병변|간암"
    r"|(肝[脏臟臓]?|肝细胞|肝細胞)?(肿瘤|腫瘤|腫瘍|病灶|病变|病変|肿块|结节|癌)",
    "liver": _LIVER,
    # Alone they name a vein. Beside a lesion, they say where it lies or in which phase it was drawn.
    "venous": "portal|hepatic|porta|porte|cava|venous",
    "place": r"\d+|[ivx]{1,4}|s|segment|left|right|middle|inferior|lobe|primary|main|target|zone|hepatocellular"
    r"|hepati(que|c[oa])|epatic[oa]",
    "filler": "mask|label|roi|voi|contour|segmentation|whole|total|entire|manual|auto|final|ct|mri?|arterial|art|ap|pv"
    r"|pvp|delayed|hbp|t[12]w?|fs|stir|dwi|adc|phase|of|the|de|du|del|do",
}
_ARITHMETIC = re.compile(r"[+&/\\|,~!^*<>±¬∩∪＋，、]|^\s*[-−–]|[-−–]\s*$")
_MINUS = re.compile(r"[-−–—－](?!\s*\d)")
# The liver's own segments are numbered up to 8.
_UNNAMED = re.compile(
    r"(?!segment [2-8]$)((new|segment|segmentation|seg|region|roi|voi|label|mask|structure|\d+)( |$))*"
)


def role_of(name: str) -> MaskRole:
    """
    >>> [role_of(name) for name in ("Liver_Tumor 2", "Portal vein", "Leber", "Abdominal aorta", "Liver-GTV")]
    ['lesion', 'vessel', 'liver', 'other', 'unsure']
    """
    words = _words(name)
    kinds = set(map(_kind_of, words))
    if "other" in kinds and (None not in kinds or kinds.isdisjoint({"lesion", "liver", "vessel", "treated"})):
        return "other"
    if None in kinds or _ARITHMETIC.search(name):
        return "unsure"
    kinds.discard("filler")
    if kinds == {"liver"}:
        return "liver"
    if "liver" in kinds and _may_be_the_rest(name, words):
        return "unsure"
    if "vessel" in kinds:
        return "vessel" if kinds.isdisjoint({"lesion", "treated"}) else "unsure"
    if "treated" in kinds:
        return "treated" if "lesion" not in kinds or "treated" in words else "unsure"
    if "lesion" in kinds:
        return "lesion"
    return "vessel" if kinds == {"venous"} else "unsure"


def is_unnamed(name: str) -> bool:
    """Whether it is blank, or what a program calls a new segment."""
    return bool(_UNNAMED.fullmatch(" ".join(_words(name))))


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name[:200])
    return [part for word in words_of(spaced) for part in re.findall(r"^t[12]w?$|\d+|\D+", word)]


def _kind_of(word: str) -> str | None:
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, word)), None)


def _may_be_the_rest(name: str, words: list[str]) -> bool:
    """In radiotherapy, "Liver-GTV" and "Liver_GTV" are the liver without the tumour, and "GTV_Liver" is the tumour."""
    after_liver = words[[_kind_of(word) for word in words].index("liver") :]
    return bool(_MINUS.search(name)) or any(word.startswith("gtv") for word in after_liver)
