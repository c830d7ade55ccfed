"""How often a simulated sheet in each encoding of Excel's is read rightly, when no encoding is given."""

import random

from hepatomics.text import decode

HEADERS = {
    "cp932": "患者番号 性別 年齢 再発 腫瘍径 肝硬変 施設 血小板 アルブミン 脈管侵襲 備考 病期 手術日 生存期間",
    "cp949": "환자번호 성별 나이 재발 종양크기 간경변 병원 혈소판 알부민 혈관침범 비고 병기 수술일 생존기간",
    "cp950": "病歷號 性別 年齡 復發 腫瘤大小 肝硬化 醫院 血小板 白蛋白 血管侵犯 備註 分期 手術日期 存活時間",
    "gbk": "住院号 性别 年龄 复发 肿瘤大小 肝硬化 医院 血小板 白蛋白 血管侵犯 备注 分期 手术日期 生存时间",
    "cp1252": "Größe Läsion Âge Récidive µmol/L Tamaño Região cm³ Ätiologie Créatinine Età °C Überleben Décès",
}
CATEGORIES = {
    "cp932": "男,女 男性,女性 あり,なし 陽性,陰性 有,無 高分化,中分化,低分化 切除,ラジオ波,移植 東京,大阪 "
    "生存,死亡 B型,C型,アルコール 佐藤,鈴木,髙橋",
    "cp949": "남,여 남자,여자 있음,없음 양성,음성 유,무 고분화,중분화,저분화 절제,고주파,이식 서울,부산 "
    "생존,사망 B형,C형,알코올 김민수,이서연,박지훈",
    "cp950": "男,女 是,否 陽性,陰性 有,無 高分化,中分化,低分化 切除,電燒,移植 台北,高雄 "
    "存活,死亡 B肝,C肝,酒精 陳怡君,林志明",
    "gbk": "男,女 是,否 阳性,阴性 有,无 高分化,中分化,低分化 切除,消融,移植 广州,上海 ≥5,<5 Ⅰ,Ⅱ,Ⅲ "
    "存活,死亡 乙肝,丙肝,酒精 王喆,李堃,张伟 单发,多发 包膜完整,包膜不完整 动脉期,门脉期",
    "cp1252": "männlich,weiblich sí,no não,sim positif,négatif Köln,München,Zürich décédé,vivant Müller,Weiß,Ødegård "
    "I–II,III–IV Genève,Liège mäßig,gut José,François,Muñoz ±,µg",
}
KINDS = ("headers and categories", "several categories", "one category")


def simulated_sheets(encoding, kind, rows, count):
    """Texts. `kind` says what is not in English."""
    rng = random.Random(f"{kind} {rows} {encoding}")
    while count:
        groups = rng.sample(CATEGORIES[encoding].split(), 1 if kind == KINDS[2] else rng.randint(2, 5))
        names = [f"c{n}" for n in range(len(groups) + 1)]
        if kind == KINDS[0]:
            names = rng.sample(HEADERS[encoding].split(), len(names))
        features = [f"original_glcm_F{n}" for n in range(rng.choice([0, 5, 30]))]
        lines = [["patient", "image", *names, *features]]
        for row in range(rows):
            words = [rng.choice(group.split(",")) for group in groups]
            numbers = [f"{rng.gauss(0, 1):.5f}" for _ in features]
            lines.append([f"P{row}", f"images/{row}.nii.gz", str(rng.randint(30, 80)), *words, *numbers])
        text = "\r\n".join(map(",".join, lines))
        if not text.isascii():
            count -= 1
            yield text


def share_read_rightly(encoding, kind, rows, count=100):
    return (
        sum(decode(text.encode(encoding))[0] == text for text in simulated_sheets(encoding, kind, rows, count)) / count
    )


if __name__ == "__main__":
    print("Of 100 sheets of 5 rows / 300 rows:", *KINDS, sep="\t")
    for encoding in HEADERS:
        shares = [[share_read_rightly(encoding, kind, rows) for rows in (5, 300)] for kind in KINDS]
        print(encoding, *(f"{small:.0%} / {large:.0%}" for small, large in shares), sep="\t")
