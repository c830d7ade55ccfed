"""The sheet and its columns, the settings, and the study file itself."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter
from starlette.responses import JSONResponse, Response

from hepatomics.assembly.kind import sheet_columns
from hepatomics.errors import InputError
from hepatomics.web.context import Form, Place
from hepatomics.web.rendering import go_to, page
from hepatomics.web.workspace.editing import one_at_a_time, save_text, study_text, version_of
from hepatomics.web.workspace.lines import line_of
from hepatomics.web.workspace.objections import objections
from hepatomics.web.workspace.roles import Roles
from hepatomics.web.workspace.settings import SettingsForm
from hepatomics.web.workspace.sheet_faults import fault_of
from hepatomics.web.workspace.sheets import SheetsForm
from hepatomics.web.workspace.studies import StudyFolder
from hepatomics.web.workspace.study_form import StudyForm

router = APIRouter(prefix="/studies/{study}")


def _roles(sheets: SheetsForm) -> Roles | None:
    return None if sheets.table is None else Roles(sheets.place, sheets.study, sheets.table, sheets.fault is None)


def _columns_page(sheets: SheetsForm, roles: Roles | None, error: str | None = None) -> Response:
    content = {"sheets": sheets, "roles": roles, "fault": fault_of(sheets), "needed": sheet_columns(sheets.study)}
    return page("columns", 400 if error else 200, place=sheets.place, error=error, **content)


def _refusal(form: StudyForm, answers: Form) -> str | None:
    """Saves the answers, or says why not."""
    try:
        form.save(answers)
    except InputError as error:
        return form.place.folders.worded(error)
    return None


def _remarks(form: StudyForm | None, answers: Form) -> Response:
    remarks = form.remarks(form.merged(answers).answers) if form else {}
    return JSONResponse({name: list(map(asdict, entries)) for name, entries in remarks.items()})


@router.get("/columns")
def columns(place: Place) -> Response:
    sheets = SheetsForm(place)
    return _columns_page(sheets, _roles(sheets))


@router.post("/sheets")
def save_sheets(place: Place, form: Form) -> Response:
    with one_at_a_time:
        sheets = SheetsForm(place)
        error = _refusal(sheets, form)
    return _columns_page(sheets, _roles(sheets), error) if error else go_to("studies", place.name, "columns")


@router.post("/sheets/remarks")
def remarks_on_sheets(place: Place, form: Form) -> Response:
    return _remarks(SheetsForm(place), form)


@router.post("/columns")
def save_columns(place: Place, form: Form) -> Response:
    with one_at_a_time:
        sheets = SheetsForm(place)
        roles = _roles(sheets)
        error = _refusal(roles, form) if roles else "Nothing was saved, because the sheet cannot be read any more."
    if error or roles is None:
        return _columns_page(sheets, roles, error)
    # Another patient column may have put the sheets together, or taken them apart.
    if not roles.is_whole or (roles.joins_otherwise and SheetsForm(place).fault):
        return go_to("studies", place.name, "columns")
    if roles.said:
        return _settings_page(SettingsForm(place), said=roles.said, is_checked=True)
    return go_to("studies", place.name, "settings", saved=1)


@router.post("/columns/remarks")
def remarks_on_columns(place: Place, form: Form) -> Response:
    return _remarks(_roles(SheetsForm(place)), form)


def _settings_page(form: SettingsForm, status: int = 200, is_checked: bool = False, **content: Any) -> Response:
    found = objections(form.study, form.place.folders) if is_checked else ()
    return page("settings", status, place=form.place, form=form, objections=found, **{"said": (), **content})


@router.get("/settings")
def settings(place: Place, saved: bool = False) -> Response:
    return _settings_page(SettingsForm(place), is_checked=saved)


@router.post("/settings")
def save_settings(place: Place, form: Form) -> Response:
    with one_at_a_time:
        settings = SettingsForm(place)
        error = _refusal(settings, form)
    return _settings_page(settings, 400, error=error) if error else go_to("studies", place.name, "cases")


def _editor(place: StudyFolder, text: str, version: str, status: int = 200, **content: Any) -> Response:
    content = {"saved": False, "objections": (), "line": None, **content}
    return page("file", status, place=place, text=text, version=version, **content)


@router.get("/file")
def study_file(place: Place, saved: bool = False) -> Response:
    text = study_text(place.file)
    found = (
        [(remark, line_of(remark.text, text)) for remark in objections(place.load(), place.folders)] if saved else []
    )
    return _editor(place, text, version_of(text), saved=saved, objections=found)


@router.post("/file")
def save_study_file(place: Place, form: Form) -> Response:
    text = form.get("text", [""])[0]
    version = form.first("version")
    try:
        save_text(place.file, text, place.folders, version)
    except InputError as error:
        line = None if error.file else line_of(error.problem, text)
        return _editor(place, text, version, 400, error=place.folders.worded(error), line=line)
    return go_to("studies", place.name, "file", saved=1)
