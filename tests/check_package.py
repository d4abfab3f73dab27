"""Lacuna as users install it, in a new environment. It needs a network, so `make package` runs it, not `make test`."""

import os
import shutil
import subprocess
import venv
from pathlib import Path

import pytest
from playwright.sync_api import expect

from engine.completion.registry import KINDS
from tests.browser.driving import chromium, drawn, exported, rows, serving

ROOT = Path(__file__).parents[1]
AS_STARTED = dict(os.environ)  # before the suite's fixtures take the network away
PATIENCE_MS = 180_000  # the first answer compiles the kernels
IN_A_NOTEBOOK = """
from engine.notebook import open_graph
print(open_graph("world").train("frequency").predict("Germany", "is on continent", "?").height)
"""


def run(*command, folder=ROOT, **environment):
    done = subprocess.run(command, cwd=folder, env=AS_STARTED | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(python, scratch):
    """From a copy of the tracked files, so that nothing left over from earlier builds gets in."""
    for name in filter(None, run("git", "ls-files", "-z").split("\0")):
        (scratch / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, scratch / "source" / name)
    run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", scratch, scratch / "source")
    return next(scratch.glob("lacuna_kg-*.whl"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def python(request, tmp_path_factory):
    """Only what pyproject.toml asks for is installed, at the versions of requirements.txt."""
    scratch = tmp_path_factory.mktemp(request.param)
    venv.create(scratch / "venv", with_pip=True)
    python = scratch / "venv/bin/python"
    source = wheel(python, scratch) if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    run(python, "-m", "pip", "install", "--no-compile", "--constraint", ROOT / "requirements.txt", source)
    yield python
    shutil.rmtree(scratch)


@pytest.mark.parametrize("own_files", [(), ("train.py", "app.py")], ids=["empty folder", "own scripts"])
def test_the_demo_runs(python, own_files, tmp_path):
    (folder := tmp_path / "folder").mkdir()
    home = tmp_path / "home"
    for name in own_files:
        (folder / name).write_text(f"raise SystemExit('The user\\'s own {name} was run')")
    with serving(home, log := folder / "log", python=python) as address, chromium() as browser:
        page = browser.new_page(base_url=address)
        page.set_default_timeout(PATIENCE_MS)
        page.goto("/")
        assert "City" in drawn(page, "Types and their relations")["nodes"]
        page.get_by_role("link", name="Germany → is on continent").click()
        expect(rows(page, "Answers").first).to_contain_text("Europe", timeout=PATIENCE_MS)
        assert "Europe" in drawn(exported(page, tmp_path / "answer.html"), "Evidence")["nodes"]
        page.get_by_role("link", name="Compare").click()
        expect(page.locator(".lacuna-table tbody tr")).to_have_count(len(KINDS), timeout=PATIENCE_MS)
    assert "Traceback" not in log.read_text()

    there = {"folder": folder, "LACUNA_HOME": str(home)}
    query = "predict", "world", "Germany", "is on continent", "?", "--model", "lass", "--top", "3"
    assert "Europe" in run(python.with_name("lacuna"), *query, **there)
    assert run(python, "-c", IN_A_NOTEBOOK, **there) == "10\n"
    assert {path.name for path in folder.iterdir()} == {"log", *own_files}
