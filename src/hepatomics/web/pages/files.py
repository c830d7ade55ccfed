"""What the pages' scripts fetch: folders and series to choose from, uploads, and slices."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response

from hepatomics.causes import Cause
from hepatomics.errors import InputError
from hepatomics.web.context import Here
from hepatomics.web.workspace import uploads
from hepatomics.web.workspace.folders import MOST_LISTED, Entry
from hepatomics.web.workspace.series import series_in

router = APIRouter()


@router.get("/folder")
def folder(here: Here, path: str = "", find: str = "") -> dict[str, Any]:
    folders = here.folders
    place = folders.readable(path)
    entries = folders.listing(place, find)
    if place == folders.home:
        entries[:0] = [Entry(str(data), folders.shown(data), is_folder=True) for data in folders.data]
        parent = None
    else:
        parent = folders.shown(place.parent) if folders.holds(place.parent) else ""
    return {
        "path": folders.shown(place),
        "name": str(place),
        "parent": parent,
        "entries": [asdict(entry) for entry in entries[:MOST_LISTED]],
        "more": max(len(entries) - MOST_LISTED, 0),
    }


@router.post("/uploads")
def begin_upload(here: Here) -> dict[str, Any]:
    batch = uploads.begin(here.folders)
    return {"path": here.folders.shown(batch), "limit": uploads.MAX_FILE_BYTES}


@router.put("/uploads/{batch}")
async def upload(here: Here, batch: int, name: str, request: Request) -> Response:
    size = int(request.headers.get("content-length", 0))
    try:
        with uploads.receiving(here.folders, batch, name, size) as write:
            async for piece in request.stream():
                write(piece)
    except ClientDisconnect:
        raise InputError("The upload was broken off.", "Upload the file again.") from None
    except InputError as error:
        if error.cause is not Cause.AMBIGUOUS_FILE:
            raise
        # The folder's other files can still be stored.
        return JSONResponse({"problem": error.problem, "goes_on": True}, 400)
    return JSONResponse({})


@router.post("/uploads/{batch}")
def finish_upload(here: Here, batch: int) -> dict[str, Any]:
    uploads.finish(here.folders, batch)
    return {}


@router.delete("/uploads/{batch}")
def discard_upload(here: Here, batch: int) -> dict[str, Any]:
    uploads.discard(here.folders, batch)
    return {}


@router.get("/series")
def series(here: Here, path: str) -> list[dict[str, Any]]:
    return [{"value": choice.value, "text": choice.text} for choice in series_in(here.folders, path)]


@router.get("/slices/{key}/{plane}/{number}")
def one_slice(here: Here, key: str, plane: int, number: int) -> Response:
    return Response(here.shelf.get(key).slice(plane, number), media_type="application/octet-stream")
