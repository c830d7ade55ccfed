"""The main job: from a study to its results folder."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from hepatomics import learning, stats
from hepatomics.analysis.results import Results
from hepatomics.analysis.results.cohort import OutcomeRecord
from hepatomics.analysis.trained import analyse
from hepatomics.assembly.gathering import gather
from hepatomics.assembly.planning import StudyPlan, plan_study
from hepatomics.assembly.tables import dataset_of
from hepatomics.cohort import write_table
from hepatomics.cohort.writing import as_cells
from hepatomics.commands.map import with_map_facts
from hepatomics.commands.reporting import publish_report
from hepatomics.elastography.examinations import examinations
from hepatomics.elastography.section import elastography_sections
from hepatomics.errors import blaming
from hepatomics.extraction.case import cases_of
from hepatomics.learning.dataset import Dataset
from hepatomics.learning.training import Training
from hepatomics.model import save_model
from hepatomics.runtime.files import refuse_to_overwrite, writing_to
from hepatomics.runtime.output import results_folder
from hepatomics.runtime.session import RunOptions, Session, open_session
from hepatomics.study.loading import format_study
from hepatomics.study.schema import Study

PREDICTION_COLUMNS = ("patient", "case", "set", "model", "outcome", "probability")
_MANY_EXCLUDED = 0.1
_EXAMPLES = 5


def run_study(study: Study, out: Path, options: RunOptions, source: Path | None = None) -> Results:
    """`source` is the study's own file, which is never overwritten."""
    in_place = source is not None and (out / "study.yaml").exists() and source.samefile(out / "study.yaml")
    study_name, keep = ("study.filled.yaml", ["study.yaml"]) if in_place else ("study.yaml", [])
    with open_session(options, study.slurm) as session, results_folder(out, session.monitor, keep) as draft:
        plan = plan_study(study, session, draft)
        plan.require_sound()
        study = plan.study
        _protect_inputs(plan, out)
        with blaming(plan.sheets[0]):
            learning.assign_sets(dataset_of(study, plan.cohort, {}), study)
        session.say_new_notes()

        gathered = gather(plan, session)
        session.say_new_notes()
        _say_exclusions(plan, session)
        with blaming(plan.sheets[0]):
            training = learning.train(
                gathered.dataset,
                study,
                map=session.workers.map,
                progress=partial(session.monitor.advance, "Training"),
                cache=session.cache,
            )
        session.say_new_notes()
        results = analyse(
            gathered.dataset,
            training,
            study,
            exclusions=plan.exclusions.records(),
            notes=session.notes,
            outcome=OutcomeRecord(name="region", event="Lesion site", nonevent="Control", matched=True)
            if study.followup
            else None,
            acquisition=[one.acquisition for one in gathered.facts],
            subgroups={column: gathered.cohort.categories(column) for column in study.cohort.subgroups},
        )
        examined = examinations(gathered.cohort.patients, [one.facts for one in gathered.facts])
        results = results.model_copy(update={"examinations": examined})
        sections = [*(plan.placed.sections if plan.placed else ()), *elastography_sections(examined)]
        with writing_to(out):
            _write_tables(draft, plan, gathered.dataset, training)
            (draft / "models").mkdir()
            for name, trained in training.models.items():
                model = with_map_facts(trained.model, plan, gathered, session)
                save_model(model, draft / "models" / f"{name}.zip")
            (draft / study_name).write_text(format_study(study, out), encoding="utf-8")
            publish_report(results, gathered.overlays, draft, session, sections)
    return results


def _protect_inputs(plan: StudyPlan, out: Path) -> None:
    extraction = plan.study.extraction
    cases = cases_of(plan.cohort, extraction) if extraction else []
    tables = [out / name for name in ("features.csv", "predictions.csv", "excluded.csv")]
    refuse_to_overwrite([*tables, *out.glob("tables/*.csv")], plan.sheets)
    refuse_to_overwrite(out.glob("figures/*.png"), (path for case in cases for path in case.paths))


def _say_exclusions(plan: StudyPlan, session: Session) -> None:
    excluded = plan.exclusions.in_order()
    for one in excluded[:_EXAMPLES]:
        session.monitor.say(f"Left out: case {one.case}: {one.reason}")
    if excluded:
        many = len(excluded) > _MANY_EXCLUDED * len(plan.exclusions.cohort)
        warning = "Warning: many cases are excluded, which can bias the results. " if many else ""
        session.monitor.say(f"{warning}{plan.exclusions.summary()} excluded.csv will list them.")


def _write_tables(folder: Path, plan: StudyPlan, dataset: Dataset, training: Training) -> None:
    plan.exclusions.write(folder / "excluded.csv")
    write_table(_feature_rows(dataset), folder / "features.csv", ["patient", "case", *dataset.features])
    write_table(_prediction_rows(dataset, training), folder / "predictions.csv", PREDICTION_COLUMNS)


def _feature_rows(dataset: Dataset) -> Iterator[list[object]]:
    values = np.array([dataset.table[name] for name in dataset.features]).reshape(-1, len(dataset.cases)).T
    for patient, case, row in zip(dataset.patients, dataset.cases, values, strict=True):
        yield [patient, case, *(as_cells([row]) if row.size else ())]


def _prediction_rows(dataset: Dataset, training: Training) -> Iterator[tuple[object, ...]]:
    for name, trained in training.models.items():
        model = trained.model
        events = known_outcomes(dataset, model.outcome.horizon)
        cases = dataset.cases if model.pooling == "none" else dataset.patients
        for set_name, predictions in trained.predictions.items():
            for row, probability in zip(predictions.rows.tolist(), predictions.probability.tolist(), strict=True):
                yield dataset.patients[row], cases[row], set_name, name, events[row], probability


def known_outcomes(dataset: Dataset, horizon: float | None) -> list[int | None]:
    """With follow-up times, an event by the horizon; None where follow-up ended before it."""
    if dataset.time is None or horizon is None:
        return [int(event) for event in np.asarray(dataset.outcome)]
    events, weights = stats.horizon_outcome(dataset.time, dataset.outcome, horizon)
    return [int(event) if weight else None for event, weight in zip(events, weights, strict=True)]
