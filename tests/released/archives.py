"""What release 0.1.0 stored, as make_fixtures.py packed it."""

import hashlib
import json
import tarfile
from pathlib import Path


def unpack(name, parent):
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extractall(parent, filter="data")
    return parent.resolve() / name


def unpack_app_folder(parent):
    """As if 0.1.0 had been used in this very place: a scored patient's paths and a check's fingerprint depend on it."""
    home = unpack("app", parent)

    def moved(path):
        return path.read_text(encoding="utf-8").replace("/released/app", home.as_posix())

    patient = home / "scored/1/patient.csv"
    patient.write_text(moved(patient), encoding="utf-8")
    check = home / "grain/.app/jobs/3/check.json"
    settings = json.loads(moved(check.with_name("settings.json")))
    sheet = (home / "uploads/1/cohort.csv").stat()
    checked = json.dumps([settings, [[sheet.st_mtime_ns, sheet.st_size], None]])
    fingerprint = hashlib.sha256(checked.encode()).hexdigest()
    check.write_text(json.dumps(read_json(check) | {"fingerprint": fingerprint}), encoding="utf-8")
    return home


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))
