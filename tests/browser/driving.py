"""Starting the app and a browser, for tests and benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(home, log, *options, environment=None, port=None, python=sys.executable):
    """The app's address, once it listens. It runs outside the checkout, as an installed one would."""
    port = port or free_port()
    environment = os.environ | {"LACUNA_HOME": str(home), "STREAMLIT_SERVER_HEADLESS": "true"} | (environment or {})
    command = [Path(python).with_name("lacuna"), "serve", "--port", str(port), *options]
    with log.open("w") as output:
        server = subprocess.Popen(command, cwd=log.parent, env=environment, stdout=output, stderr=output)
    try:
        for _ in range(1200):
            assert server.poll() is None, log.read_text()
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def rows(page, label):
    return page.get_by_role("listbox", name=label).get_by_role("option")


def at_rest(page):
    page.wait_for_selector("[data-test-script-state=notRunning]")


def pick(page, label, typed, match=None):
    """It waits for the page that follows, on which the relations stand in another order."""
    before = page.url
    page.locator(".lacuna-picker").get_by_role("combobox", name=label, exact=True).fill(typed)
    rows(page, "Matches").filter(has_text=match or typed).first.click()
    expect(page).not_to_have_url(before)
    at_rest(page)


def press(page, key, button):
    """A key works once its button is on the page, and the page is at rest."""
    expect(page.get_by_role("button", name=button).first).to_be_enabled()
    at_rest(page)
    page.keyboard.press(key)


def choose(page, label, option):
    page.get_by_role("combobox", name=re.compile(rf"{label}\b")).click()
    page.get_by_role("option", name=option, exact=True).click()


def fetched(page, button):
    """The file behind a button. Streamlit refuses a click that crosses a new drawing of the button."""
    at_rest(page)
    with page.expect_download() as started:
        page.get_by_role("button", name=button).locator("visible=true").click()
    return started.value


def download(page, label="Download"):
    """The text of a table, as TSV. A data frame's own toolbar has a download button too, which may be drawn first."""
    page.get_by_test_id("stPopoverButton").filter(has_text=label).first.click()
    file = fetched(page, "TSV, for programs")
    page.keyboard.press("Escape")
    return file.path().read_text("utf-8")


def exported(page, path):
    """The page's report, opened from a file in a browser that is offline."""
    fetched(page, "Export as HTML").save_as(path)
    report, faults = page.context.browser.new_context(offline=True).new_page(), []
    report.on("pageerror", faults.append)
    report.on("console", lambda message: message.type == "error" and faults.append(message.text))
    report.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request.url))
    report.goto(path.as_uri())
    assert faults == []
    return report


def drawn(page, label, test="true"):
    """A drawing's node labels and dashed edges, once the JavaScript `test` of `nodes` and `dashed` holds."""
    script = f"""() => {{
        const data = document.querySelector('[aria-label="{label}"].lacuna-canvas')?.network?.body.data;
        if (!data?.nodes.length) return false;
        const nodes = data.nodes.map((node) => node.label.replaceAll("\\n", " "));
        const dashed = data.edges.get().filter((edge) => edge.dashes).map((edge) => edge.title.textContent);
        return ({test}) && {{ nodes, dashed }};
    }}"""
    return page.wait_for_function(script).json_value()


def click_node(page, label):
    canvas = page.get_by_role("img", name="Neighbourhood")
    position = canvas.evaluate(
        """({ network }, label) =>
        network.canvasToDOM(network.getPosition(network.body.data.nodes.get().find((n) => n.label === label).id))""",
        label,
    )
    canvas.click(position=position)
