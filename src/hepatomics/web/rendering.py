"""Pages from templates, and files that cannot act as pages."""

import time
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response

from hepatomics.report import words
from hepatomics.report.document import SIMULATED
from hepatomics.report.environment import template_environment
from hepatomics.web.workspace.folders import not_found

# Our reports and figures need no script. In a sandbox, a file that someone put in their place has no authority either.
# Without its origin, a report's own links would count as another site's, and a reload after one would be refused.
_INERT = (
    "sandbox allow-same-origin; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
)
_SHOWN = {".html": "text/html", ".svg": "image/svg+xml", ".png": "image/png"}


@cache
def _templates() -> jinja2.Environment:
    environment = template_environment("hepatomics.web")
    environment.filters |= {"moment": _moment, "duration": _duration}
    environment.globals |= {"link": link, "words": words, "SIMULATED": SIMULATED}
    return environment


def page(template: str, status: int = 200, **content: Any) -> HTMLResponse:
    content = {"place": None, "error": None, "answers": None, **content}
    text = _templates().get_template(f"{template}.html").render(content)
    return HTMLResponse(text.encode(errors="replace"), status)


def failure_page(status: int, problem: str, remedy: str, **content: Any) -> HTMLResponse:
    return page("failure", status, **{"where": "", "details": "", **content}, problem=problem, remedy=remedy)


def link(*parts: object, **query: object) -> str:
    """
    >>> link("studies", "a b", "case", name="1/2", status="")
    '/studies/a%20b/case?name=1%2F2'
    """
    path = "/" + "/".join(quote(str(part), errors="replace") for part in parts)
    asked = urlencode({name: value for name, value in query.items() if value}, doseq=True, errors="replace")
    return f"{path}?{asked}" if asked else path


def go_to(*parts: object, **query: object) -> Response:
    return RedirectResponse(link(*parts, **query), 303)


def send_file(path: Path, download: bool = False) -> Response:
    if not path.is_file():
        raise not_found("file")
    kind = None if download else _SHOWN.get(path.suffix)
    return FileResponse(
        path,
        # The HTML standard has browsers refuse a sandboxed page with an opener policy.
        headers={"content-security-policy": _INERT, "cross-origin-opener-policy": "unsafe-none"},
        media_type=kind or "application/octet-stream",
        filename=None if kind else path.name,
    )


def _moment(seconds: float) -> str:
    return time.strftime("%d %b %Y, %H:%M", time.localtime(seconds)).lstrip("0")


def _duration(seconds: float) -> str:
    """
    >>> _duration(3), _duration(200), _duration(9000)
    ('5 s', '3 min', '2.5 h')
    """
    if seconds < 90:
        return f"{max(5, 5 * round(seconds / 5))} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"
