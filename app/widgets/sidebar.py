"""Choosing the graph and the model."""

import getpass
import html
from itertools import groupby
from typing import Any

import streamlit as st

from app import resources, url
from app.bench import Bench
from app.gate import signed_in_visitor
from app.menu import PAGES
from app.resources import workspace
from app.sign_in import LONGEST_NAME, SIGN_OUT
from engine.completion.registry import KINDS
from engine.errors import LacunaError
from engine.wording import counted
from engine.workspace.checkpoints import Checkpoint


def show_menu() -> None:
    for group, pages in groupby(PAGES.items(), key=lambda item: item[1].group):
        if group:
            st.html(f'<p class="lacuna-group">{group}</p>')
        for path, page in pages:
            url.link(path, page.title)


def choose_bench(name: str) -> Bench:
    edition = workspace.edition(name)
    graph = resources.graph_in(edition)
    models = workspace.newest_checkpoints(name)
    checkpoint = _choose_model(models)
    if unreadable := workspace.unreadable_checkpoints():
        st.sidebar.warning(
            f"{counted(len(unreadable), 'model')} cannot be read. See Trained models, on the Models page."
        )
    return Bench(edition, graph, checkpoint, models)


def reviewer() -> str:
    return signed_in_visitor() or url.get("by")[:LONGEST_NAME].strip() or getpass.getuser()


def reviewer_box() -> None:
    st.text_input("Your name, for the history", disabled=bool(signed_in_visitor()), **url.bound("by", reviewer()))


def account() -> None:
    if visitor := signed_in_visitor():
        sign_out = f'<a href="{SIGN_OUT}">Sign out</a>'
        st.sidebar.html(f'<p class="lacuna-text lacuna-quiet"><bdi>{html.escape(visitor)}</bdi> · {sign_out}</p>')
    if workspace.read_only:
        st.sidebar.caption("Read-only: nothing can be changed.")


def choose_graph() -> str:
    names = workspace.graph_names()
    if not url.get("graph"):
        url.put(graph=resources.default_graph_name())
    name = url.get("graph")
    everything_else: dict[str, Any] = dict.fromkeys(set(st.query_params) - {"graph", "source", "rows", "by"})
    st.sidebar.selectbox("Graph", names, **url.bound("graph", name if name in names else None, **everything_else))
    if name not in names:
        raise LacunaError(f"This workspace has no graph called “{name}”. Choose one in the sidebar.")
    return name


def _choose_model(newest: dict[str, Checkpoint]) -> Checkpoint | None:
    if not newest:
        return None
    kind = url.get("model") if url.get("model") in newest else next(iter(newest))
    st.sidebar.selectbox("Model", list(newest), **url.bound("model", kind))
    summary = KINDS[kind].summary
    if (fraction := newest[kind].manifest.fraction) < 1:
        summary += f" It was trained on {fraction:.0%} of the facts."
    if test := newest[kind].manifest.metrics.get("test"):
        summary += f" On held-out facts its first answer was right {test['hits@1']:.0%} of the time,"
        summary += f" and one of its first ten {test['hits@10']:.0%}."
    st.sidebar.caption(summary)
    return newest[kind]
