"""The router: the sidebar, and then the page that the URL names."""

from functools import partial
from importlib import import_module

import streamlit as st

from app import tour, url
from app.foresight import prepare_for
from app.menu import HOME, PAGES
from app.resources import workspace
from app.widgets.component import FOLDER, add_styles
from app.widgets.pair_sidebar import choose_pair, follow
from app.widgets.sidebar import account, choose_bench, choose_graph, show_menu
from app.widgets.text import errors_shown
from app.widgets.training import training_status

ABOUT_TWO_GRAPHS = ("align", "curate")
ABOUT_THE_WORKSPACE = ("data", "models")
NEED_NO_GRAPH = (HOME, "data")


def main() -> None:
    st.set_page_config(page_title="Lacuna", page_icon="🕸️", layout="wide", initial_sidebar_state=250)
    st.logo(FOLDER / "logo.svg", size="large")
    for path, page in PAGES.items():
        url.pages()[path] = st.Page(
            partial(show_page, path), title=page.title, icon=page.icon, url_path=path, default=path == HOME
        )
    st.navigation(list(url.pages().values()), position="hidden").run()


def show_page(path: str) -> None:
    add_styles()
    menu = st.sidebar.container(gap=None, key="menu")  # Streamlit's own would drop the graph from the URL
    view = import_module(f"app.views.{path}")
    st.title(getattr(view, "TITLE", PAGES[path].title), anchor=False)
    name, bench, pair = None, None, None
    with st.container(), errors_shown():
        if workspace.graph_names():
            name = choose_graph()
            bench, pair = (None, choose_pair(name)) if path in ABOUT_TWO_GRAPHS else (choose_bench(name), None)
            tour.guide(path, name, bench)
        elif path not in NEED_NO_GRAPH:
            st.info("There is no graph yet.")
            url.link("data", "Import one")
        if bench and path not in ABOUT_THE_WORKSPACE:
            training_status(bench)
    with menu:
        show_menu()
    with errors_shown():
        if path in NEED_NO_GRAPH:
            view.show(bench, name)
        elif bench:
            view.show(bench)
        elif pair:
            follower = pair.follower()
            view.show(pair, shown := follower.latest)
            follow(follower, shown)
        elif name and path in ABOUT_TWO_GRAPHS:
            st.info("Choose in the sidebar the graph to align this one with.")
            url.link("data", "Or import a second graph")
    account()
    if bench:
        prepare_for(bench)
    if notice := st.session_state.pop("notice", None):
        st.toast(notice)
