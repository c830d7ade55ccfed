"""How sheets say that a finding is absent or present, in lower case, and the numbers that stand for no value."""

MISSING_CODES = (-9999, -999, -99, -9, -1, 9, 88, 99, 99.9, 777, 888, 999, 999.9, 8888, 9999, 99_999, 999_999)

NO = (
    *("no", "n", "0", "false", "none", "absent", "negative", "neg"),
    *("nein", "falsch", "negativ", "non", "faux", "négatif", "négative", "falso", "negativo", "negativa", "ausente"),
    *("assente", "não", "nee", "negatief", "нет"),
    *("否", "无", "無", "阴性", "陰性", "阴", "陰", "なし", "無し", "いいえ", "음성", "없음", "무", "아니오", "아니요"),
)
YES = (
    *("yes", "y", "1", "true", "present", "positive", "pos"),
    *("ja", "wahr", "positiv", "oui", "vrai", "positif", "présent", "sí", "si", "sì", "verdadero", "vero"),
    *("positivo", "positiva", "presente", "sim", "verdadeiro", "positief", "да"),
    *("是", "有", "阳性", "陽性", "阳", "陽", "あり", "有り", "はい", "양성", "있음", "유", "예"),
)
