"""The sheet and its columns, the settings, and the study file itself."""

from typing import Any, Literal

from fastapi import APIRouter
from starlette.responses import Response

from hepatomics.assembly.kind import sheet_columns
from hepatomics.causes import Cause
from hepatomics.errors import InputError, collecting_notes
from hepatomics.web.context import Form, Place
from hepatomics.web.rendering import go_to, page
from hepatomics.web.workspace.editing import save_text, study_text, version_of
from hepatomics.web.workspace.roles import Roles
from hepatomics.web.workspace.settings import SettingsForm
from hepatomics.web.workspace.studies import StudyFolder, choose_sheet

router = APIRouter(prefix="/studies/{study}")


def _columns_page(place: StudyFolder, status: int = 200, **content: Any) -> Response:
    study = place.load()
    roles = unread = None
    try:
        roles = Roles(place)
    except InputError as error:
        unread = error
    needed = sheet_columns(study)
    return page("columns", status, place=place, roles=roles, unread=unread, study=study, needed=needed, **content)


@router.get("/columns")
def columns(place: Place) -> Response:
    return _columns_page(place)


@router.post("/sheets/{key}")
def sheet(place: Place, key: Literal["sheet", "clinical_sheet"], form: Form) -> Response:
    try:
        choose_sheet(place, key, form.first(key))
    except InputError as error:
        return _columns_page(place, 400, error=place.folders.worded(error))
    return go_to("studies", place.name, "columns")


@router.post("/columns")
def save_columns(place: Place, form: Form) -> Response:
    try:
        with collecting_notes() as notes:
            roles = Roles(place)
            roles.save(form)
    except InputError as error:
        return _columns_page(place, 400, answers=form, error=place.folders.worded(error))
    if said := [entry.text for entry in notes if entry.cause == Cause.TAKEN_OUT_OF_THE_STUDY]:
        return _settings_page(SettingsForm(place), said=said)
    return go_to("studies", place.name, "columns" if roles.unjoined else "settings")


def _settings_page(settings: SettingsForm, status: int = 200, **content: Any) -> Response:
    content = {"said": (), **content}
    return page("settings", status, place=settings.place, groups=settings.groups, **content)


@router.get("/settings")
def settings(place: Place) -> Response:
    return _settings_page(SettingsForm(place))


@router.post("/settings")
def save_settings(place: Place, form: Form) -> Response:
    settings = SettingsForm(place)
    try:
        settings.save(form)
    except InputError as error:
        return _settings_page(settings, 400, answers=form, error=place.folders.worded(error))
    return go_to("studies", place.name, "cases")


@router.get("/file")
def study_file(place: Place, saved: bool = False) -> Response:
    text = study_text(place.file)
    return page("file", place=place, text=text, version=version_of(text), saved=saved)


@router.post("/file")
def save_study_file(place: Place, form: Form) -> Response:
    text = form.get("text", [""])[0]
    version = form.first("version")
    try:
        save_text(place.file, text, place.folders, version)
    except InputError as error:
        problem = place.folders.worded(error)
        return page("file", 400, place=place, text=text, version=version, saved=False, error=problem)
    return go_to("studies", place.name, "file", saved=1)
