"""`--image` and `--mask`: other columns for a study's one scan."""

from hepatomics.assembly.columns import usual_source
from hepatomics.assembly.planning import reserved_columns
from hepatomics.causes import Cause
from hepatomics.cohort import open_sheets
from hepatomics.errors import InputError, collecting_notes
from hepatomics.study.schema import Study


def with_image_columns(study: Study, image: str | None, mask: str | None) -> Study:
    if len(study.images) > 1:
        problem = f"--image and --mask are for one scan, and this study has {len(study.images)}."
        raise InputError(problem, "Name each one's columns under 'images'.", Cause.INVALID_SETTING)
    images = dict(study.images)
    if not images:
        # The command reads the sheets again, and gives their notes then.
        with collecting_notes():
            cohort = open_sheets(study.cohort)
        images["image"] = usual_source(cohort, [*reserved_columns(study, cohort), *filter(None, (image, mask))])
    ((name, source),) = images.items()
    source = source.model_copy(update={"image": image or source.image, "mask": mask or source.mask})
    return study.model_copy(update={"images": {name: source}})
