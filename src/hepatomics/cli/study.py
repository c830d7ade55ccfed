"""The commands that start, check and run a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from hepatomics.cli import common

if TYPE_CHECKING:
    from hepatomics.study.schema import Study

Source = Annotated[Path, Argument(metavar="STUDY|SHEET", help="A study file (.yaml), or just a cohort sheet.")]
Outcome = Annotated[str | None, Option(metavar="COL", help="The outcome column, if it is not called 'outcome'.")]
Split = Annotated[str | None, Option(metavar="COL", help="Its value 'train' trains; each other value is a test set.")]
Clinical = Annotated[str | None, Option(metavar="A,B", help="Columns with clinical variables to model.")]
Columns = Annotated[str | None, Option(metavar="GLOB", help="Columns with ready-made features, in place of images.")]
Centre = Annotated[str | None, Option(metavar="COL", help="The column that names the hospital or scanner.")]


def _study(source: Path, **given: Any) -> "Study":
    from hepatomics.study.loading import load_study

    def present(**keys: Any) -> dict[str, Any]:
        return {key: value for key, value in keys.items() if value}

    changes = present(
        cohort=present(
            patient=given["patient"],
            centre=given["centre"],
            root=given["root"] and str(given["root"].absolute()),
            encoding=given["encoding"],
            columns=common.names(given["columns"]),
            absent_columns="refuse" if given["clinical"] else None,
        ),
        outcome=present(column=given["outcome"], positive=common.names(given["positive"])),
        split=given["split"],
        clinical=common.names(given["clinical"]),
        features=given["params"],
    )
    study = load_study(source, changes)
    if not given["image"] and not given["mask"]:
        return study

    from hepatomics.assembly.image_columns import with_image_columns

    return with_image_columns(study, given["image"], given["mask"])


def demo(
    out: common.Folder,
    recipe: Annotated[str | None, Argument(metavar="[RECIPE]", help="Default: a small study of one CT phase.")] = None,
    jobs: common.Jobs = None,
) -> None:
    """Simulate a cohort, write DIR/study.yaml, and run it into DIR/results."""
    from hepatomics.commands.demo import run_demo
    from hepatomics.commands.reporting import summary

    with common.options(jobs) as options:
        results = run_demo(recipe, out, options)
    common.say(summary(results, out / "results"))


def init(
    recipe: Annotated[str, Argument(metavar="RECIPE", help="vetc-ct, mvi-mri, recurrence-ct, phlf-swe or new-hcc-ct.")],
    folder: Annotated[
        Path, Argument(metavar="[DIR]", help="Default: the current folder.", show_default=False)
    ] = Path(),
    patients: Annotated[
        Path | None, Option("--from", metavar="FOLDER", help="Fill the sheet from a folder of patients' scans.")
    ] = None,
) -> None:
    """Write a commented study file and a cohort sheet to fill in."""
    from hepatomics.commands.init import start_study

    study_file, sheet = start_study(recipe, folder, patients)
    common.say([f"Wrote {study_file} and {sheet}.", f"Fill in the sheet, then: hepatomics check {study_file}"])


def check(
    source: Source,
    out: Annotated[Path, Option("-o", "--out", metavar="FILE", help="The page with the contact sheet.")] = Path(
        "hepatomics-check.html"
    ),
    outcome: Outcome = None,
    positive: common.Positive = None,
    patient: common.Patient = None,
    split: Split = None,
    centre: Centre = None,
    clinical: Clinical = None,
    columns: Columns = None,
    image: common.ImageColumn = None,
    mask: common.MaskColumn = None,
    root: common.Root = None,
    encoding: common.Encoding = None,
    params: common.Params = None,
    jobs: common.Jobs = None,
    cluster: common.Cluster = None,
    cache: common.CacheFolder = None,
) -> None:
    """Find every input problem in one pass. The exit status is 2 if there is one."""
    study = _study(**locals())

    from hepatomics.commands.check import check_study
    from hepatomics.commands.check_page import as_lines, write_check_page
    from hepatomics.runtime.files import refuse_to_overwrite
    from hepatomics.study.loading import is_study_file

    refuse_to_overwrite([out], [source, *map(Path, study.cohort.files)])
    with common.options(jobs, cluster, cache) as options:
        checked = check_study(study, options, needs_outcome=bool(outcome) or is_study_file(source))
    common.say(as_lines(checked))
    write_check_page(checked, out)
    common.say([f"The overlays are in {out}"])
    raise Exit(0 if checked.is_clean else 2)


def run(
    source: Source,
    out: common.Folder,
    outcome: Outcome = None,
    positive: common.Positive = None,
    patient: common.Patient = None,
    split: Split = None,
    centre: Centre = None,
    clinical: Clinical = None,
    columns: Columns = None,
    image: common.ImageColumn = None,
    mask: common.MaskColumn = None,
    root: common.Root = None,
    encoding: common.Encoding = None,
    params: common.Params = None,
    jobs: common.Jobs = None,
    cluster: common.Cluster = None,
    cache: common.CacheFolder = None,
) -> None:
    """Extract features, train and validate the models, and write the report."""
    study = _study(**locals())

    from hepatomics.commands.reporting import summary
    from hepatomics.commands.run import run_study

    with common.options(jobs, cluster, cache) as options:
        results = run_study(study, out, options, source)
    common.say(summary(results, out))
