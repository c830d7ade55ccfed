"""What every request has to pass, and what every reply carries."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hepatomics.web.rendering import failure_page
from hepatomics.web.workspace import uploads

MAX_FORM_BYTES = 4 * 2**20
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
_USE_THE_ADDRESS = "Open the whole address that the app printed when it started. It is new each time."
# A refusal needs the style sheet too, and it holds nothing of the user's.
_PUBLIC = ("/static/app.css", "/static/icon.svg")


@dataclass
class Guard:
    app: ASGIApp
    token: str
    port: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope)
        brings_token = self._is_token(request.query_params.get("token"))
        refusal = self._refusal(request, brings_token)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if scope["path"].startswith("/static/") and message["status"] == 200:
                    headers["cache-control"] = "private, max-age=600"
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if brings_token and refusal is None:
                    headers.append("set-cookie", f"{self._cookie}={self.token}; Path=/; HttpOnly; SameSite=Strict")
                    # After a link from elsewhere, a reload would count as foreign too, and come without the cookie.
                    if _is_from_elsewhere(request):
                        headers["refresh"] = "0; url=/"
            await send(message)

        await (refusal or self.app)(scope, receive, with_headers)

    @property
    def _cookie(self) -> str:
        """Browsers share cookies between ports, so two apps must not use one name."""
        return f"hepatomics-{self.port}"

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self.token.encode())

    def _refusal(self, request: Request, brings_token: bool) -> Response | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        port_suffix = "" if self.port == 80 else f":{self.port}"
        if host not in (f"127.0.0.1{port_suffix}", f"localhost{port_suffix}"):
            return failure_page(403, "The app answers only under its own address.", _USE_THE_ADDRESS)
        from_elsewhere = _is_from_elsewhere(request) and not brings_token
        if from_elsewhere or headers.get("origin", f"http://{host}") != f"http://{host}":
            return failure_page(403, "This request came from another site.", _USE_THE_ADDRESS)
        if not (brings_token or self._is_token(request.cookies.get(self._cookie)) or request.scope["path"] in _PUBLIC):
            return failure_page(403, "This browser has not been let in.", _USE_THE_ADDRESS)
        # The server delivers no more than the stated length, so checking that is enough.
        if "transfer-encoding" in headers:
            return failure_page(411, "The request does not state its length.", "Send it from the app's own pages.")
        limit = uploads.MAX_FILE_BYTES if request.method == "PUT" else MAX_FORM_BYTES
        if int(headers.get("content-length", 0)) > limit:
            remedy = "Put large files into the app's folder, or name their folder with --data."
            return failure_page(413, f"This is larger than {limit >> 20:,} MB, which is the limit.", remedy)
        return None


def _is_from_elsewhere(request: Request) -> bool:
    """Another program's page on this computer counts as the same site, so the cookie would come along."""
    return request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
