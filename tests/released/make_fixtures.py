"""Writes the archives beside this file with release 0.1.0, on simulated patients. Never remake them with a later one.

With that release unpacked in OLD, and its tests' helpers too:

    PYTHONPATH=OLD/src:OLD/tests python tests/released/make_fixtures.py

The archives hold what 0.1.0 wrote, with these changes:

- The folder that the work was done in is replaced by `/released` in every file. Each results folder's record of its
  files has the digests of the files so changed.
- To keep them small, the app's cache, its logs, the Word files and all figures but the ROC curves are left out.
- `settings.json` is added beside the check. It holds the settings that the check's fingerprint was made from.
"""

import hashlib
import importlib
import json
import os
import shutil
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from support.app import in_process, submit, when_done
from support.cohorts import ball, save, tiny_rows
from support.commands import hepatomics, write_rows

from hepatomics.analysis.results import Results
from hepatomics.report import write_report
from hepatomics.study.loading import load_study

HERE = Path(__file__).parent
NEUTRAL_ROOT = b"/released"
STUDY = "/studies/grain"

BINARY = """
title: Binary, on simulated patients
simulated: true
cohort: {sheet: table.csv, columns: "f_*", centre: hospital, subgroups: [sex]}
split: {test_share: 0.3}
clinical: {age: {unit: years}, sex: {}, afp: {log: true}}
selection: {harmonise: combat, steps: [{step: correlation, above: 0.85}, lasso]}
validation: {folds: 4, bootstrap: 10, permutations: 3, interval_samples: 200}
"""
SURVIVAL = """
title: Survival, on simulated patients
simulated: true
cohort: {sheet: table.csv, columns: "f_*", centre: hospital}
outcome: {column: died, time: months, horizon: 18, analysis: survival}
split: {external: [South]}
clinical: [age, afp]
validation: {folds: 3, interval_samples: 200}
"""
FOLLOWUP = """
recipe: new-hcc-ct
simulated: true
followup: {treated: [], clearance_mm: 9, interval_under_days: 280}
validation: {bootstrap: 0, interval_samples: 200}
"""
ELASTOGRAPHY = """
title: Elastography, on simulated patients
simulated: true
outcome: {column: phlf_grade, positive: [B, C]}
images: {swe: {elastography: {max_kpa: max_kpa, side_px: 96, quality: {min_fill: 70%}}}}
regions: {patch: {patch_px: 48}}
features: {bin_width: 0.25, families: [firstorder]}
clinical: [age]
models: {radiomics: {features: "*", classifier: forest, trees: 30}, age: {comparator: age}}
validation: {pool: median, folds: 3, interval_samples: 200}
"""
MORE_SETTINGS = """simulated: true, models: {
  radiomics: {features: ["*_firstorder_*", "*_glcm_*"], selection: [{step: univariable, at_most: 3}],
    classifier: ridge},
  clinical: {variables: all},
  combined: {score: radiomics, variables_of: clinical, classifier: ridge}},
  cohort: {limits: {age: {at_most: 90}}, """


def table_rows(seed, patients):
    random = np.random.default_rng(seed)
    rows = []
    for number in range(patients):
        risk = random.normal()
        hospital = ("North", "North", "South")[number % 3]
        death = random.exponential(22 * np.exp(-0.9 * risk))
        censoring = random.uniform(8, 60)
        features = random.normal(size=6) + risk * np.array([1, -0.7, 0.4, 0, 0, 0]) + (hospital == "South")
        rows.append(
            {
                "patient": f"T{seed}{number:03d}",
                "hospital": hospital,
                "outcome": int(risk + random.normal(0, 0.8) > 0.3),
                "died": int(death < censoring),
                "months": round(min(death, censoring) + 0.1, 1),
                "age": round(random.normal(61 + 3 * risk, 8)),
                "sex": random.choice(["female", "male"]),
                "afp": round(np.exp(random.normal(3 + 0.5 * risk)), 1) if number % 11 else "",
                "score_a": round(1 / (1 + np.exp(-risk - random.normal(0, 0.5))), 3),
                "score_b": round(1 / (1 + np.exp(-risk - random.normal(0, 2))), 3),
                **{f"f_{index}": round(value, 3) for index, value in enumerate(features)},
            }
        )
    return rows


def simulate_demo(name, patients, folder):
    demo = importlib.import_module(f"hepatomics.workflow.demos.{name}").DEMO
    write_rows(folder / "cohort.csv", [row for number in range(patients) for row in demo.simulate(folder, number)])


def run(name, text, folder):
    (folder / f"{name}.yaml").write_text(text, encoding="utf-8")
    hepatomics("run", folder / f"{name}.yaml", "-o", folder / name, "--jobs", 1)
    return folder / name


def make_results(root):
    """Each results.json, with the tables of the report that 0.1.0 draws from it alone."""
    tables, scans, screens, kept = (root / name for name in ("tables", "scans", "screens", "results"))
    tables.mkdir()
    write_rows(tables / "table.csv", table_rows(1, 96))
    new_patients = write_rows(tables / "new.csv", table_rows(2, 45))
    simulate_demo("new_hcc_ct", 24, scans)
    simulate_demo("phlf_swe", 36, screens)
    folders = [run("binary", BINARY, tables), run("survival", SURVIVAL, tables)]
    folders += [run("followup", FOLLOWUP, scans), run("elastography", ELASTOGRAPHY, screens)]
    folders += [tables / "evaluate", tables / "validate"]
    scores = ("--outcome", "outcome", "--scores", "score_a,score_b")
    hepatomics("evaluate", new_patients, *scores, "-o", tables / "evaluate", "--jobs", 1)
    model = tables / "binary/models/combined.zip"
    hepatomics("predict", model, new_patients, "--report", tables / "validate", "-o", tables / "scores.csv")
    for folder in folders:
        write_report(Results.load(folder / "results.json"), [], root / "redrawn" / folder.name)
        shutil.copytree(root / "redrawn" / folder.name / "tables", kept / folder.name / "tables")
        shutil.copy(folder / "results.json", kept / folder.name)
    for path in (model, new_patients, tables / "scores.csv"):
        shutil.copy(path, kept / "validate")
    return kept


def upload_cohort(app, folder):
    """P005 has no scan, P007 an empty mask, P009 is too old, and P011's mask lies on one slice."""
    rows = tiny_rows(folder, patients=36)
    for number, row in enumerate(rows):
        row["sex"] = ("female", "male", "male")[number % 3]
    (folder / "scans/P005.nrrd").unlink()
    save(ball(0), folder / "masks/P007.nrrd")
    rows[9]["age"] = 97
    one_slice = ball(8)
    one_slice[:6] = one_slice[7:] = 0
    save(one_slice, folder / "masks/P011.nrrd")
    save(ball(14), folder / "liver.nrrd")
    write_rows(folder / "cohort.csv", rows)
    app.post("/uploads")
    for path in filter(Path.is_file, folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        app.put("/uploads/1", params={"name": name}, content=path.read_bytes()).raise_for_status()


def finish(app, reply, word):
    page = when_done(app, reply)
    assert word in page, page.partition("<main")[2][:2000]


def make_app_folder(root):
    home = root / "app"
    app = in_process(home)
    upload_cohort(app, root / "to-upload")
    app.post("/new", data={"title": "Grain", "sheet": "uploads/1/cohort.csv"})
    submit(app, f"{STUDY}/columns", {"more variables": ["age", "sex"]})
    submit(app, f"{STUDY}/settings", {"features.filters": ["original"], "validation.folds": 3, "seed": 11})
    file = home / "grain/study.yaml"
    submit(app, f"{STUDY}/file", {"text": file.read_text(encoding="utf-8").replace("cohort: {", MORE_SETTINGS)})
    app.post(f"{STUDY}/case?name=P003", data={"reason": "Motion artefact"})
    finish(app, app.post(f"{STUDY}/runs"), "Finished")

    # There are too few patients with the event for so small a training set.
    submit(app, f"{STUDY}/settings", {"split.method": "random", "split.test_share": 0.9})
    finish(app, app.post(f"{STUDY}/runs"), "It did not work")

    submit(app, f"{STUDY}/settings", {"split.test_share": 0.35, "features.bin_count": 12})
    app.post(f"{STUDY}/case?name=P020", data={"reason": "Treated before"})
    finish(app, app.post(f"{STUDY}/check"), "cases are ready")
    settings = load_study(file).model_dump(mode="json", exclude={"title": True, "cohort": {"exclude"}})
    (home / "grain/.app/jobs/3/settings.json").write_text(json.dumps(settings), encoding="utf-8")
    finish(app, app.post(f"{STUDY}/runs"), "Finished")

    patient = {"patient": "New one", "age": 66, "sex": "male", "liver for the map": "uploads/1/liver.nrrd"}
    patient |= {"image": "uploads/1/scans/P003.nrrd", "mask": "uploads/1/masks/P003.nrrd"}
    finish(app, submit(app, "/score?model=grain/runs/3/models/combined.zip", patient), "Hot spots")

    app.post("/new", data={"title": "Not begun", "recipe": "mvi-mri"})
    return home


def is_left_out(path):
    is_other_figure = path.parent.name == "figures" and not ("roc" in path.stem and path.suffix == ".svg")
    return is_other_figure or path.suffix == ".docx" or path.name == "log.txt" or "cache" in path.parts[-3:]


def pack(folder, root):
    for path in filter(Path.is_file, sorted(folder.rglob("*"))):
        if is_left_out(path):
            path.unlink()
        elif os.fsencode(root) in (content := path.read_bytes()):
            path.write_bytes(content.replace(os.fsencode(root), NEUTRAL_ROOT))
    for record in folder.rglob("written.json"):
        paths = {name: record.parents[1] / name for name, _ in json.loads(record.read_bytes())}
        digests = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in paths.items() if path.exists()}
        record.write_text(json.dumps(sorted(digests.items())), encoding="utf-8")
    with tarfile.open(HERE / f"{folder.name}.tar.xz", "w:xz", preset=9) as archive:
        archive.add(
            folder, folder.name, filter=lambda entry: entry.replace(uid=0, gid=0, uname="", gname="", deep=False)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        root = Path(name).resolve()
        os.environ["HEPATOMICS_CACHE"] = str(root / "cache")
        pack(make_app_folder(root), root)
        pack(make_results(root), root)
