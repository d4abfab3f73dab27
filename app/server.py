"""The launcher. Every safe default is set here, so that it holds from any folder."""

import socket
import threading
from importlib.util import find_spec
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import FileResponse
from starlette.routing import Route

from app import resources
from app.main import main
from engine import demo
from engine.alignment.curation import attach
from engine.completion.registry import DEFAULT_KIND
from engine.errors import LacunaError
from engine.workspace.decisions import DecisionLog
from engine.workspace.jobs import start_job
from engine.workspace.workspace import Workspace

LOCAL_HOSTS = ["127.0.0.1", "localhost"]
MAX_UPLOAD_MB = 1024
CONFIG = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "logger.hideWelcomeMessage": True,
    "server.allowedHosts": LOCAL_HOSTS,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": MAX_UPLOAD_MB,
    "server.showEmailPrompt": False,
    "runner.postScriptGC": False,  # a full collection after each click takes longer than the answer
    "theme.light.primaryColor": "#0f766e",
    "theme.dark.primaryColor": "#14a594",
    "theme.headingFontSizes": ["1.9rem", "1.4rem", "1.15rem"],
}


def run_server(host: str, port: int, read_only: bool) -> None:
    if host not in LOCAL_HOSTS:
        raise LacunaError(f"Lacuna has no sign-in, so it listens on 127.0.0.1 only, not on {host}. Use an SSH tunnel.")
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise LacunaError(
            f"Cannot listen on port {port}: it is in use or reserved. Choose another with --port."
        ) from error
    if not (read_only and Workspace().graph_names()):
        prepare_demo(Workspace())
    resources.workspace.read_only = read_only
    threading.Thread(target=resources.warm_up, daemon=True).start()
    app = st.App(
        main,
        routes=[Route("/vis-network.js", lambda request: FileResponse(_vis_network()))],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=LOCAL_HOSTS)],
    )
    print(f"Lacuna is at http://{host}:{port}  (Ctrl+C stops it)", flush=True)
    app.run(config=CONFIG | {"server.address": host, "server.port": port, "browser.serverAddress": host})


def prepare_demo(workspace: Workspace) -> None:
    """Import the demo on the first start, and train it in the background. Once it is deleted, it stays away."""
    mark = workspace.writable("graphs") / ".demo-imported"
    if not mark.exists():
        if demo.NAME not in workspace.graph_names():
            workspace.save_graph(demo.NAME, demo.read_world())
        if demo.PARTNER not in workspace.graph_names():
            pairs = demo.read_pairs("seeds"), demo.read_pairs("test-pairs")
            attach(DecisionLog(workspace, demo.NAME, demo.PARTNER), *pairs, "the demo")
            workspace.save_graph(demo.PARTNER, demo.read_world(demo.PARTNER_FOLDER))
        if DEFAULT_KIND not in workspace.newest_checkpoints(demo.NAME):
            start_job(workspace, [demo.NAME], DEFAULT_KIND, "quick")
        mark.touch()


def _vis_network() -> Path:
    """The copy inside pyvis, served from here because pyvis's own pages load it from a CDN."""
    spec = find_spec("pyvis")
    assert spec and spec.origin
    return Path(spec.origin).parent / "lib" / "vis-9.1.2" / "vis-network.min.js"
