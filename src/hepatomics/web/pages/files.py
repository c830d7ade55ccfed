"""What the pages' scripts fetch: folders to choose from, uploads, and slices."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from hepatomics.errors import InputError
from hepatomics.web.context import Here
from hepatomics.web.workspace import uploads
from hepatomics.web.workspace.folders import MOST_LISTED, Entry
from hepatomics.web.workspace.studies import UPLOADS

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
    batch = here.folders.numbered(Path(UPLOADS))
    return {"path": here.folders.shown(batch), "limit": uploads.MAX_FILE_BYTES}


@router.put("/uploads/{batch}")
async def upload(here: Here, batch: int, name: str, request: Request) -> dict[str, Any]:
    size = int(request.headers.get("content-length", 0))
    try:
        with uploads.receiving(here.folders, batch, name, size) as write:
            async for piece in request.stream():
                write(piece)
    except ClientDisconnect:
        raise InputError("The upload was broken off.", "Upload the file again.") from None
    return {}


@router.get("/slices/{key}/{plane}/{number}")
def one_slice(here: Here, key: str, plane: int, number: int) -> Response:
    return Response(here.shelf.get(key).slice(plane, number), media_type="application/octet-stream")
