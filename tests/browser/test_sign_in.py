"""Servers with sign-in. They listen on loopback, where the same checks apply as anywhere else."""

import shutil

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from engine.discovery.verdicts import MISSING, TRUE, Verdict
from engine.workspace.decisions import FactLog
from engine.workspace.workspace import Workspace
from tests.browser.driving import at_rest, fetched, free_port, rows, serving
from tests.browser.provider import Provider

PASSWORD, NAME = "correct horse battery", "Zoë <b>李</b>"
GUARDED = ("/", "/discover?graph=people", "/vis-network.js", "/_stcore/health", "/_stcore/metrics", "/media/any.tsv")


@pytest.fixture
def home(trained, tmp_path):
    shutil.copytree(trained.home, tmp_path / "home")
    (tmp_path / "home/graphs/.demo-imported").touch()
    return tmp_path / "home"


def assert_closed(context, address, *paths):
    for path in (*GUARDED, *paths):
        response = context.request.get(address + path, headers={"x-lacuna-visitor": "Mallory"})
        assert response.status in (401, 403) and "Sign" in response.text()
    with pytest.raises(InvalidStatus, match="403"):
        connect(address.replace("http", "ws") + "/_stcore/stream", proxy=None)


def test_nothing_is_served_before_the_password_and_decisions_carry_the_name(browser, home):
    environment, log = {"LACUNA_PASSWORD": PASSWORD}, FactLog(Workspace(home), "people")
    log.decide([Verdict(TRUE, "000", "lives_in", "arvon")], MISSING, "blend", "Bo")
    with serving(home, home.with_name("log"), environment=environment) as address, browser.new_context() as context:
        assert_closed(context, address)
        (page := context.new_page()).goto(f"{address}/discover?graph=people&view=decisions&by=Somebody")
        page.get_by_label("Your name").fill(NAME)
        for password in (PASSWORD.upper(), PASSWORD):
            page.get_by_label("Password").fill(password)
            page.get_by_role("button", name="Sign in").click()
            if password != PASSWORD:
                expect(page.get_by_role("alert")).to_have_text("That is not the password.")
        page.get_by_role("button", name="Undo it").click()
        expect(rows(page, "Decisions").first).to_contain_text("undone")
        assert [step.who for step in log.standing().steps] == ["Bo", NAME]

        at_rest(page)
        page.get_by_test_id("stPopoverButton").filter(has_text="Download").click()
        file = fetched(page, "TSV, for programs")
        assert context.request.get(file.url).ok
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Sign out").click()
        expect(page.get_by_label("Password")).to_be_visible()
        assert_closed(context, address, file.url.removeprefix(address))


def test_a_provider_lets_in_only_listed_and_verified_addresses(browser, home):
    provider, port, settings = Provider(), free_port(), home.with_name("oidc.toml")
    settings.write_text(f"""[auth]
        redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
        cookie_secret = "{"s" * 40}"
        client_id = "lacuna"
        client_secret = "secret"
        server_metadata_url = "{provider.url}/metadata"
        allowed = ["@example.org"]""")
    with serving(home, home.with_name("log"), "--oidc", settings, port=port) as address:
        for claims, is_let_in in (
            ({"email": "eve@not-example.org"}, False),
            ({"email": "eve@example.org", "email_verified": False}, False),
            ({"email": "Ada@example.org", "email_verified": True}, True),
        ):
            with browser.new_context() as context:
                provider.claims, page = claims, context.new_page()
                assert_closed(context, address)
                page.goto(address)
                page.get_by_role("link", name="Sign in").click()
                expect(page.get_by_role("link", name="Sign out")).to_be_visible()
                expect(page.get_by_text("ada@example.org" if is_let_in else "is not among")).to_be_visible()
                assert context.request.get(f"{address}/_stcore/health").ok == is_let_in
    provider.shutdown()
