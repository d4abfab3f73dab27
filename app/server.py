"""The launcher. Every safe default is set here, so that it holds from any folder."""

import os
import socket
import threading
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import FileResponse
from starlette.routing import Route

from app import resources
from app.gate import Gate
from app.main import main
from app.sign_in import PASSWORD_SETTING, Provider, SharedPassword, SignIn
from app.widgets.canvas import VIS_NETWORK
from app.widgets.text import on_page_error
from engine import demo
from engine.errors import LacunaError
from engine.workspace.workspace import Workspace

LOCAL_HOSTS = ["127.0.0.1", "localhost"]
EVERY_ADDRESS = ("0.0.0.0", "::")
MAX_UPLOAD_MB = 1024
CONFIG = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": True,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableStaticServing": False,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": MAX_UPLOAD_MB,
    "server.showEmailPrompt": False,
    "runner.postScriptGC": False,  # a full collection after each click takes longer than the answer
    "theme.light.primaryColor": "#0f766e",
    "theme.dark.primaryColor": "#14a594",
    "theme.headingFontSizes": ["1.9rem", "1.4rem", "1.15rem"],
}


def run_server(host: str, port: int, read_only: bool, oidc: Path | None) -> None:
    sign_in = sign_in_from(oidc, port)
    if host not in LOCAL_HOSTS and sign_in is None:
        raise LacunaError(f"To listen on {host}, Lacuna needs sign-in. Set {PASSWORD_SETTING}, or give --oidc FILE.")
    _check_port(host, port)
    if not (read_only and Workspace().graph_names()):
        demo.install(Workspace())
    resources.workspace.read_only = read_only
    threading.Thread(target=resources.warm_up, daemon=True).start()
    hosts = ["*"] if sign_in else LOCAL_HOSTS  # a cookie is sent only to the name under which one signed in
    app = st.App(
        main,
        routes=[Route("/vis-network.js", lambda request: FileResponse(VIS_NETWORK))],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts), Middleware(Gate, sign_in=sign_in)],
        on_script_error=on_page_error,
    )
    shown = "localhost" if host in EVERY_ADDRESS else host
    print(f"Lacuna is at http://{shown}:{port}{', behind sign-in' * bool(sign_in)}  (Ctrl+C stops it)", flush=True)
    address = {"server.address": host, "server.port": port, "server.allowedHosts": hosts}
    secrets = {"secrets.files": [str(oidc.resolve())]} if oidc else {}
    app.run(config=CONFIG | address | secrets | {"browser.serverAddress": shown})


def sign_in_from(oidc: Path | None, port: int) -> SignIn | None:
    """The password leaves the environment, so that no job inherits it."""
    password = os.environ.pop(PASSWORD_SETTING, None)
    if oidc and password is not None:
        raise LacunaError(f"Give either {PASSWORD_SETTING} or --oidc.")
    return Provider(oidc) if oidc else None if password is None else SharedPassword(password, port)


def _check_port(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise LacunaError(
            f"Cannot listen on port {port} of {host}: {error.strerror}. Choose another with --port or --host."
        ) from error
