"""Two ways to learn who a visitor is: a shared password, or an OpenID Connect provider through Streamlit's login."""

import asyncio
import html
import json
import secrets
import time
import tomllib
from pathlib import Path
from typing import Protocol

from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from engine.errors import LacunaError

PASSWORD_SETTING, SHORTEST_PASSWORD = "LACUNA_PASSWORD", 12
SIGN_IN, SIGN_OUT = "/sign-in", "/auth/logout"
COOKIE_SECONDS = 7 * 24 * 3600
SECONDS_A_GUESS = 1
LONGEST_NAME, LONGEST_FORM = 60, 4096
PROVIDER_SETTINGS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url", "allowed")
FORM = """<p>Sign in with the team's password. Your decisions will carry your name.</p>
<form method="post">
<label>Your name <input name="name" value="{name}" maxlength="{longest}" dir="auto" required></label>
<label>Password <input name="password" type="password" autocomplete="current-password" required></label>
<p role="alert">{problem}</p><button>Sign in</button>
</form>"""


class SignIn(Protocol):
    own_paths: tuple[str, ...]  # that Streamlit answers, for anyone

    def visitor(self, connection: HTTPConnection) -> str | None: ...

    async def admit(self, request: Request) -> Response:
        """The answer to a request for a page from someone who has not signed in, or who signs out."""


class SharedPassword:
    """Signing in lasts for a week, or until the server stops."""

    own_paths: tuple[str, ...] = ()

    def __init__(self, password: str, port: int) -> None:
        if len(password) < SHORTEST_PASSWORD:
            raise LacunaError(f"{PASSWORD_SETTING} is too short. Give it {SHORTEST_PASSWORD} characters or more.")
        self._password, self._seal = password.encode(), URLSafeTimedSerializer(secrets.token_bytes())
        self._cookie = f"lacuna-{port}"  # a browser sends a host's cookies to all of its ports
        self._wrong_at: dict[str, float] = {}  # by the visitor's address

    def visitor(self, connection: HTTPConnection) -> str | None:
        try:
            return self._seal.loads(connection.cookies.get(self._cookie, ""), max_age=COOKIE_SECONDS)
        except BadData:
            return None

    async def admit(self, request: Request) -> Response:
        if request.url.path == SIGN_OUT:
            (farewell := RedirectResponse("/")).delete_cookie(self._cookie)
            return farewell
        if request.method != "POST" or not 0 < int(request.headers.get("content-length", 0)) <= LONGEST_FORM:
            return _form()
        form = await request.form(max_files=0)
        name = " ".join(str(form.get("name", "")).split())[:LONGEST_NAME]
        address, now = request.client.host if request.client else "", time.monotonic()
        self._wrong_at = {other: at for other, at in self._wrong_at.items() if now - at < SECONDS_A_GUESS}
        if address in self._wrong_at:
            return _form(name, "Wait a second, and try again.")
        if not secrets.compare_digest(str(form.get("password", "")).encode(), self._password):
            self._wrong_at[address] = now
            await asyncio.sleep(SECONDS_A_GUESS)  # so a person never meets the limit
            return _form(name, "That is not the password.")
        if not name:
            return _form(name, "Give your name.")
        response = back_to(request)
        is_secure = request.url.scheme == "https"
        response.set_cookie(self._cookie, self._seal.dumps(name), COOKIE_SECONDS, secure=is_secure, httponly=True)
        return response


class Provider:
    """`st.login`'s routes and cookie, used before any page is served. `file` is Streamlit's secrets.toml."""

    own_paths: tuple[str, ...] = ("/auth/login", "/oauth2callback", SIGN_OUT)

    def __init__(self, file: Path) -> None:
        try:
            settings = tomllib.loads(file.read_text("utf-8")).get("auth", {})
        except ValueError as error:
            raise LacunaError(f"{file} is not well-formed TOML in UTF-8: {error}. Mend the file.") from error
        if missing := [name for name in PROVIDER_SETTINGS if not settings.get(name)]:
            raise LacunaError(f"{file} lacks {', '.join(missing)} under [auth]. See docs/team.md.")
        if not isinstance(settings["allowed"], list):
            raise LacunaError(f'In {file}, make `allowed` a list, such as ["ada@example.org", "@example.com"].')
        self._allowed = {str(entry).strip().lower() for entry in settings["allowed"]}

    def visitor(self, connection: HTTPConnection) -> str | None:
        """A provider may know anybody, so only the listed addresses and domains are let in."""
        claims = self._claims(connection)
        address = str(claims.get("email", "")).lower()
        is_listed = "@" in address and {address, "@" + address.rpartition("@")[2]} & self._allowed
        return address if is_listed and claims.get("email_verified", True) in (True, "true") else None

    async def admit(self, request: Request) -> Response:
        from streamlit.user_info import generate_login_redirect_url

        if claims := self._claims(request):
            who = html.escape(str(claims.get("email", "This account")))
            return _page(f'<p>{who} is not among those who may use it.</p><a href="{SIGN_OUT}">Sign out</a>', 403)
        if request.url.path == SIGN_IN:  # the link that it leads to lasts for two minutes only
            return RedirectResponse(generate_login_redirect_url("default"))
        return _page(f'<a href="{SIGN_IN}">Sign in</a>', 401)

    @staticmethod
    def _claims(connection: HTTPConnection) -> dict[str, object]:
        from streamlit.web.server.starlette import starlette_auth_routes as routes

        cookie = routes._get_cookie_value_from_request(connection, routes.USER_COOKIE_NAME)  # type: ignore[arg-type]
        return claims if cookie and (claims := json.loads(cookie)).get("is_logged_in") else {}


def back_to(connection: HTTPConnection) -> Response:
    """To the page at which the form was sent."""
    return RedirectResponse(f"/{connection.url.path.strip('/')}?{connection.url.query}".removesuffix("?"), 303)


def _form(name: str = "", problem: str = "") -> Response:
    return _page(FORM.format(name=html.escape(name), longest=LONGEST_NAME, problem=problem), 401)


def _page(content: str, status: int) -> Response:
    page = Path(__file__).with_name("sign_in.html").read_text("utf-8").replace("<!-- content -->", content)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
