import io
import json
import random
import zipfile

import numpy as np
import pytest
from support.tables import simulate, study

from hepatomics.errors import InputError
from hepatomics.learning import train
from hepatomics.model import CENTRE, file, load_model, save_model
from hepatomics.model.archive import pack

DATASET = simulate(40, 4, signal=3, centres=["A", "B"] * 20)
TABLE = {**DATASET.table, CENTRE: DATASET.centres}
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1e308,
    10**400,
    float("nan"),
    "",
    "arrays/0.npy",
    "score",
    [],
    {},
    [[]],
    {"kind": "trees"},
]


@pytest.fixture(scope="module")
def models():
    selection = {"harmonise": "combat", "missing": "neighbours"}
    kinds = {
        "default": {"features": "*"},
        "svm": {"features": "*", "classifier": "svm", "selection": selection},
        "forest": {"features": "*", "classifier": "forest", "trees": 10},
        "combined": {"score": "forest", "variables": "all"},
    }
    plan = study(kinds, validation={"folds": 2}, images={"ct": {"image": "image", "mask": "mask"}})
    return {name: each.model for name, each in train(DATASET, plan).models.items()}


def members(model):
    with zipfile.ZipFile(io.BytesIO(pack(model))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def test_settings_and_facts_survive(models, tmp_path):
    model = models["combined"].with_facts(map={"window_mm": 12.5, "hot_spots": [3]}, patient_column="名")
    save_model(model, tmp_path / "m.zip")
    loaded = load_model(tmp_path / "m.zip")
    assert model.extraction is not None
    for key in ("extraction", "variables", "outcome", "threshold", "facts", "terms"):
        assert getattr(loaded, key) == getattr(model, key)
    assert pack(loaded) == pack(model)


def test_the_default_file_holds_no_patient_and_no_row(models):
    parts = members(models["default"])
    assert [name for name, model in models.items() if b"patient-" in b"".join(members(model).values())] == []
    sizes = {np.load(io.BytesIO(content)).shape for name, content in parts.items() if name.endswith(".npy")}
    assert sizes == {(len(models["default"].terms),)}


def damaged(model, chance):
    parts, how = members(model), chance.randrange(5)
    name = chance.choice(sorted(parts))
    if how < 2:
        content = bytearray(pack(model) if how else parts[name])
        start = chance.randrange(len(content))
        content[start : start + chance.choice([1, 1, 4, 500])] = chance.randbytes(chance.choice([0, 1, 1, 4]))
        return bytes(content) if how else zipped(parts | {name: bytes(content)})
    if how == 2 and name.endswith(".npy"):
        array = np.load(io.BytesIO(parts[name]))
        odd = chance.choice([-5, -1, 0, 1, 3, 2**62] if array.dtype.kind == "i" else [np.nan, np.inf, 0.0, -1.0])
        array.flat[chance.randrange(array.size)] = odd
        return zipped(parts | {name: npy(chance.choice([array, array, array[1:], array[None], array.astype(object)]))})
    place = document = json.loads(parts["model.json"])
    while True:
        key = chance.choice(list(place) if isinstance(place, dict) else range(len(place)))
        key = "predictor" if place is document and chance.random() < 0.6 else key
        if not (isinstance(place[key], dict | list) and place[key]) or chance.random() < 0.15:
            break
        place = place[key]
    if chance.random() < 0.2:
        del place[key]
    else:
        place[key] = chance.choice(ODD_VALUES)
    return zipped(parts | {"model.json": json.dumps(document)})


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["default", "svm", "combined"])
def test_a_damaged_file_is_refused_or_still_gives_probabilities(models, name, tmp_path):
    chance, refused = random.Random(0), 0
    for _ in range(TRIALS := 300):
        (tmp_path / "m.zip").write_bytes(damaged(models[name], chance))
        try:
            model = load_model(tmp_path / "m.zip")
            probability = model.predict(TABLE)
            for method in (model.explain, model.out_of_range, model.missing, model.inputs):
                method({key: values[:1] for key, values in TABLE.items()})
        except InputError:
            refused += 1
        else:
            assert ((probability >= 0) & (probability <= 1)).all()
    assert TRIALS / 2 < refused < TRIALS


def test_other_files_get_a_clear_message(models, tmp_path, monkeypatch):
    parts, path = members(models["default"]), tmp_path / "m.zip"
    with pytest.raises(InputError, match="Check the path"):
        load_model(path)
    monkeypatch.setattr(file, "MAX_BYTES", 100_000)
    for content, message in [
        (b"patient,outcome\n", "not a model file"),
        (zipped(parts | {"model.json": parts["model.json"].replace(b'"format": 1', b'"format": 2', 1)}), "Update"),
        (zipped(parts | {"arrays/0.npy": bytes(200_000)}), "unpacks to more than"),
        (bytes(200_000), "larger than"),
        (zipped(parts | {str(number): b"" for number in range(300)}), "too many parts"),
        (zipped(parts | {"model.json": b"{" * 60_001}), "too long"),
        (zipped(parts | {"model.json": parts["model.json"].replace(b'"neighbours"', b'"donors"')}), "not valid"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=f"m.zip: .*{message}"):
            load_model(path)
