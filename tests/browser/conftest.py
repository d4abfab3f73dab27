"""One server for all browser tests, started as a user would start it: on an empty workspace, with no network."""

import pytest
from playwright.sync_api import expect

from app.widgets.text import UNEXPECTED
from engine.workspace.workspace import Workspace
from tests.browser import driving

TRAINING_MS = 240_000


@pytest.fixture(scope="session")
def browser():
    if driving.CHROMIUM is None:
        pytest.skip("Browser tests need Chromium on PATH.")
    expect.set_options(timeout=30_000)
    with driving.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("served") / "home")


@pytest.fixture(scope="session")
def app(browser, served, isolated):
    log = served.home.with_name("server.log")
    with driving.serving(served.home, log, environment={"LACUNA_ENCODER": ""}) as address:
        page = browser.new_page()
        page.goto(f"{address}/complete?head=country:DE&relation=continent")
        expect(driving.rows(page, "Answers").first).to_be_visible(timeout=TRAINING_MS)  # the kernels may be compiled
        page.close()
        yield address
    for sign in ("Traceback", "deprecat", "Warning"):
        assert sign not in log.read_text()


@pytest.fixture
def page(browser, app):
    """A page that fails its test on a script error, or on a request to anywhere else."""
    faults = []
    page = browser.new_page(base_url=app, viewport={"width": 1280, "height": 1000})
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith((app, "data:", "blob:")) or faults.append(request.url))
    yield page
    faults += page.get_by_text(UNEXPECTED[:20]).all_inner_texts()
    page.close()
    assert faults == []
