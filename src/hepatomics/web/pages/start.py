"""The list of studies, and starting one."""

from fastapi import APIRouter
from starlette.responses import Response

from hepatomics.errors import InputError
from hepatomics.study.loading import recipe_text
from hepatomics.web.context import Form, FormAnswers, Here, Place
from hepatomics.web.rendering import go_to, page
from hepatomics.web.workspace.runs import jobs_of, running_job, runs_of, start_job
from hepatomics.web.workspace.studies import all_studies, create_study, new_folder, recipes

router = APIRouter()


@router.get("/")
def home(here: Here) -> Response:
    studies = []
    for place in all_studies(here.folders):
        try:
            studies.append((place, running_job(place), runs_of(place)))
        except InputError:
            studies.append((place, None, []))
    return page("home", studies=studies, folders=here.folders)


@router.get("/new")
def new_study() -> Response:
    return page("new", recipes=recipes(), answers=FormAnswers())


@router.post("/new")
def create(here: Here, form: Form) -> Response:
    try:
        place = create_study(
            here.folders,
            title=form.first("title"),
            recipe=form.first("recipe"),
            sheet=form.first("sheet"),
            patients=form.first("patients"),
        )
    except InputError as error:
        return page("new", 400, recipes=recipes(), answers=form, error=here.folders.worded(error))
    return go_to("studies", place.name, "columns")


@router.get("/demo")
def choose_demo() -> Response:
    return page("demo", recipes=recipes())


@router.post("/demo")
def demo(here: Here, form: Form) -> Response:
    if recipe := form.first("recipe"):
        recipe_text(recipe)
    place = new_folder(here.folders, f"demo {recipe}")
    start_job(place, "demo", recipe, here.workers)
    return go_to("studies", place.name)


@router.get("/studies/{study}")
def study(place: Place) -> Response:
    """Leads to the step that comes next."""
    if demos := jobs_of(place, "demo"):
        state = demos[0].state
        if state == "running" or not place.file.exists():
            return page("simulating", job=demos[0], state=state, name=place.name)
    job = running_job(place)
    if job and job.task.kind == "run":
        return go_to("studies", place.name, "runs", job.task.subject)
    if runs_of(place) and not job:
        return go_to("studies", place.name, "runs")
    return go_to("studies", place.name, "cases" if jobs_of(place) else "columns")


@router.post("/studies/{study}/demo")
def simulate_again(here: Here, place: Place) -> Response:
    if not place.file.exists() and (demos := jobs_of(place, "demo")):
        start_job(place, "demo", demos[0].task.subject, here.workers)
    return go_to("studies", place.name)
