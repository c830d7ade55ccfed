import subprocess
from types import SimpleNamespace

import pytest
from support.app import cancel_jobs, in_process, serving
from support.browser import launched, visiting

from hepatomics.web.workspace import jobs, tasks


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    """The server may write to `home` and read `data`. It has no business in `outside`, nor in `home-too`."""
    root = tmp_path_factory.mktemp("app").resolve()
    for name in ("home", "data", "outside", "home-too"):
        (root / name).mkdir()
    return root


@pytest.fixture(scope="session")
def served(root):
    with serving(root / "home", "--data", root / "data") as served:
        yield served
    cancel_jobs(served.home)


@pytest.fixture
def client(served):
    with served.client() as client:
        yield client


@pytest.fixture
def app(tmp_path):
    """Over the test's own folder."""
    yield in_process(tmp_path)
    cancel_jobs(tmp_path)


@pytest.fixture
def jobs_at_once(monkeypatch):
    """A job is done within the request that starts it, which saves starting a process."""
    start = jobs.Job.start.__func__

    def start_and_work(cls, folders, folder, task, place="", workers=None):
        tasks.work(job := start(cls, folders, folder, task, place, workers), place, 1)
        return job

    ended = SimpleNamespace(poll=lambda: 0)
    monkeypatch.setattr(jobs, "subprocess", SimpleNamespace(Popen=lambda *_, **__: ended, DEVNULL=subprocess.DEVNULL))
    monkeypatch.setattr(jobs.Job, "start", classmethod(start_and_work))


@pytest.fixture(scope="module")
def browser(chromium):
    with launched(chromium) as browser:
        yield browser


@pytest.fixture
def page(browser, served):
    with visiting(browser, served) as page:
        yield page
