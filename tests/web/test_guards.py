"""Who is let in, and how much they may send. Every request goes to the server that the tests started."""

import http.client
import os
import re
import shutil
import sys
from types import SimpleNamespace

import pytest
from support.app import PATIENCE_SECONDS, serving, wait_until, write_study
from support.commands import hepatomics

from hepatomics.web.guard import MAX_FORM_BYTES
from hepatomics.web.pages import cases, files, imports, patients, runs, setup, start, validations
from hepatomics.web.server import listen
from hepatomics.web.workspace.uploads import MAX_FILE_BYTES

ROUTES = [
    (method, re.sub(r"{.*?}", "1", route.path))
    for part in (cases, files, imports, patients, runs, setup, start, validations)
    for route in part.router.routes
    for method in route.methods
]


def status_of_head(served, method, path, headers):
    """The reply to a request whose body never comes."""
    connection = http.client.HTTPConnection("127.0.0.1", served.port, timeout=PATIENCE_SECONDS)
    try:
        connection.request(method, path, headers={"cookie": f"hepatomics-{served.port}={served.token}", **headers})
        return connection.getresponse().status
    finally:
        connection.close()


def test_the_first_line_is_the_address_with_a_long_token(served):
    assert re.fullmatch(r"http://127\.0\.0\.1:[1-9]\d+/\?token=[\w-]{43}", served.address)


def test_it_listens_on_loopback_only():
    with listen(0) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"


def test_a_port_in_use_and_a_missing_data_folder_are_explained(served, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", None)
    assert "--port 0" in hepatomics("serve", tmp_path, "--port", served.port, status=2).err
    assert "no such folder" in hepatomics("serve", tmp_path, "--port", 0, "--data", tmp_path / "no", status=2).err


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for a browser is a shell command")
def test_open_hands_the_browser_a_private_file_and_not_the_token(served, tmp_path):
    (tmp_path / "browser.py").write_text("import sys, pathlib; pathlib.Path(sys.argv[1]).write_text(sys.argv[2])")
    browser = f"{sys.executable} {tmp_path / 'browser.py'} {tmp_path / 'opened'} %s"
    with serving(tmp_path / "home", "--open", env=os.environ | {"BROWSER": browser}) as other:
        opened = wait_until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text())
    page = (tmp_path / "home/.app/start/index.html").resolve()
    assert opened == page.as_uri()
    assert other.address in page.read_text()
    assert page.parent.stat().st_mode & 0o077 == 0
    assert other.token != served.token


def test_every_route_needs_the_token(served):
    assert len(ROUTES) > 30
    wrong = served.token[:-1]
    with served.stranger() as stranger:
        for method, path in [*ROUTES, ("GET", "/static/app.js"), ("GET", "/docs")]:
            for query, cookie in (("", ""), ("?token=", ""), (f"?token={wrong}", wrong), ("?token=%E4%B8%AD", "")):
                reply = stranger.request(method, path + query, headers={"cookie": f"hepatomics-{served.port}={cookie}"})
                assert reply.status_code == 403, (method, path)
                assert "set-cookie" not in reply.headers
                assert served.token not in reply.text


def test_the_token_becomes_a_cookie_that_scripts_and_other_sites_cannot_use(served):
    with served.stranger() as visitor:
        cookie = visitor.get(served.address).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=Strict" in cookie
        assert visitor.get("/new").status_code == 200


@pytest.mark.parametrize("host", ["app.invalid:{}", "127.0.0.1.invalid:{}", "localhost.invalid:{}", "127.0.0.1", ""])
def test_a_foreign_host_header_is_refused_even_with_the_token(served, client, host):
    assert client.get(served.address, headers={"host": host.format(served.port)}).status_code == 403
    assert client.get(served.address, headers={"host": f"localhost:{served.port}"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://app.invalid"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1"},
        {"sec-fetch-site": "same-site"},
        {"sec-fetch-site": "cross-site"},
    ],
)
def test_a_request_from_another_site_changes_nothing(served, client, headers):
    before = set(served.home.rglob("*"))
    assert client.post("/new", data={"recipe": "mvi-mri"}, headers=headers).status_code == 403
    assert client.get("/folder", headers=headers).status_code == 403
    assert set(served.home.rglob("*")) == before
    assert client.get("/folder", headers={"origin": served.origin, "sec-fetch-site": "same-origin"}).status_code == 200


def test_replies_are_not_stored_framed_or_given_foreign_scripts(client):
    for path in ("/", "/nothing", "/folder", "/static/nothing"):
        headers = client.get(path).headers
        assert headers["cache-control"] == "no-store"
        assert headers["x-content-type-options"] == "nosniff"
        assert "script-src 'self';" in headers["content-security-policy"]
        assert "frame-ancestors 'none'" in headers["content-security-policy"]


def test_a_page_among_the_results_runs_no_script(served, client):
    study = write_study(served.home / "planted", "title: Planted")
    (results := served.home / "planted/results").mkdir()
    (results / "results.json").write_text("{}")
    (results / "report.html").write_text("<script>document.title = 1</script>")
    policy = client.get(f"{study}/runs/results/files/report.html").headers["content-security-policy"]
    assert policy.startswith("sandbox allow-same-origin; default-src 'none';") and "script" not in policy
    assert "Results missing" in client.get(f"{study}/runs/results").text


def test_too_much_is_refused_before_it_is_sent(served, client):
    batch = client.post("/uploads").json()["path"]
    assert status_of_head(served, "PUT", f"/{batch}?name=a", {"content-length": str(MAX_FILE_BYTES + 1)}) == 413
    assert status_of_head(served, "POST", "/new", {"content-length": str(MAX_FORM_BYTES + 1)}) == 413
    assert status_of_head(served, "PUT", f"/{batch}?name=a", {"transfer-encoding": "chunked"}) == 411
    assert not any((served.home / batch).glob("[!.]*"))


def test_an_upload_stays_in_its_folder_and_overwrites_nothing(served, client, root):
    batch = client.post("/uploads").json()["path"]
    for name in ("../a", "a/../../b", str(root / "outside/a"), ".app/a", "a\0", "", "a//b", "é" * 300):
        assert client.put(f"/{batch}", params={"name": name}, content=b"x").status_code == 400, name
    assert client.put(f"/{batch}", params={"name": "肝 1/ü.dcm"}, content=b"first").status_code == 200
    assert client.put(f"/{batch}", params={"name": "肝 1/ü.dcm"}, content=b"second").status_code == 400
    assert [path.read_bytes() for path in (served.home / batch).rglob("[!.]*") if path.is_file()] == [b"first"]


def test_an_upload_does_not_fill_the_disk(app, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=2**30 + 5))
    batch = app.post("/uploads").json()["path"]
    assert app.put(f"/{batch}?name=a", content=b"12345").status_code == 200
    assert app.put(f"/{batch}?name=b", content=b"123456").status_code == 413


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_any_name_that_this_computer_allows_is_stored_as_it_is(app, tmp_path):
    batch = app.post("/uploads").json()["path"]
    names = ["10:30 scan/what?.dcm", "nul.txt", "notes.", "Icon\r", "a\\..\\b", "x" * 255]
    for name in names:
        assert app.put(f"/{batch}", params={"name": name}, content=name.encode()).status_code == 200, name
    assert [(tmp_path / batch / name).read_bytes().decode() for name in names] == names


def test_only_an_upload_that_is_under_way_can_be_discarded_or_added_to(app, tmp_path):
    kept, dropped = (app.post("/uploads").json()["path"] for _ in range(2))
    for batch in (kept, dropped):
        app.put(f"/{batch}?name=a/b", content=b"x")
    app.post(f"/{kept}")
    assert [app.delete(f"/{batch}").status_code for batch in (kept, dropped)] == [404, 200]
    assert app.put(f"/{kept}?name=c", content=b"x").status_code == 404
    assert [path.name for path in (tmp_path / "uploads").iterdir()] == ["1"]
    assert app.post("/uploads").json()["path"] == "uploads/3"
