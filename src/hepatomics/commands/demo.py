"""`demo`: a simulated cohort and a study of it."""

import importlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hepatomics.analysis.results import Results
from hepatomics.cohort import write_table
from hepatomics.runtime.files import writing_to
from hepatomics.runtime.output import results_folder
from hepatomics.runtime.session import RunOptions, open_session
from hepatomics.study.loading import load_study, recipe_text


@dataclass(frozen=True)
class Demo:
    """`simulate(folder, number)` writes one patient's files and returns their rows. It runs in a worker."""

    study: str
    patients: int
    simulate: Callable[[Path, int], Iterable[Mapping[str, object]]]


def _demo(recipe: str | None) -> Demo:
    if recipe is not None:
        recipe_text(recipe)
    demo: Demo = importlib.import_module(f"hepatomics.commands.demos.{(recipe or 'first').replace('-', '_')}").DEMO
    return demo


def write_demo(recipe: str | None, folder: Path, options: RunOptions) -> Path:
    """Returns the study file."""
    demo = _demo(recipe)
    with open_session(options) as session, results_folder(folder, session.monitor) as draft, writing_to(folder):
        patients = session.map("Simulating patients", partial(demo.simulate, draft), range(demo.patients), local=True)
        write_table([row for rows in patients for row in rows], draft / "cohort.csv")
        (draft / "study.yaml").write_text(demo.study, encoding="utf-8")
    return folder / "study.yaml"


def run_demo(recipe: str | None, folder: Path, options: RunOptions) -> Results:
    from hepatomics.commands.run import run_study

    study_file = write_demo(recipe, folder, options)
    return run_study(load_study(study_file), folder / "results", options, study_file)
