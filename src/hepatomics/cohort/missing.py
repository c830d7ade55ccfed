"""What a cell says when there is no value, in lower case."""

import re

MISSING_WORDS = {
    *("", "?", "??", "???", ".", "-", "--", "---", "–", "—", "——", "/", "<na>"),
    *("na", "n/a", "n.a", "nan", "nat", "null", "nd", "n.d", "n/d", "missing", "unknown", "unk", "unavailable"),
    *("not available", "not done", "not known", "not measured", "not recorded", "not reported", "not tested"),
    *("not assessed", "not performed", "no data"),
    *("k.a", "k. a", "keine angabe", "unbekannt", "fehlt", "nicht bestimmt", "nicht verfügbar"),
    *("inconnu", "manquant", "non disponible", "non renseigné", "non fait"),
    *("desconocido", "no disponible", "sin datos", "desconhecido", "não disponível", "non disponibile", "onbekend"),
    *("未查", "未知", "未做", "缺失", "不详", "不詳", "未测", "未測", "未检", "未檢", "无数据", "無資料"),
    *("不明", "未測定", "未検", "未実施", "欠測", "欠損", "データなし", "미상", "모름", "미시행", "미측정", "결측"),
}
# A spreadsheet's errors in any language, such as #DIV/0!, #¿NOMBRE?, #ЗНАЧ! and LibreOffice's Err:502.
SPREADSHEET_ERROR = re.compile(
    r"#[¡¿]?[^\W\d][\w/. ]*[!?]|#(n/[abd]|n\.?[vd]|н/д|i/t|yok|saknas|puuttuu|hiányzik|getting_data)"
    r"|(err|fehler) ?: ?\d{3}"
)
