"""The router: the sidebar, and then the page that the URL names."""

from functools import partial
from importlib import import_module

import streamlit as st

from app import url
from app.foresight import prepare_for
from app.resources import workspace
from app.widgets.component import FOLDER, add_styles
from app.widgets.pair_sidebar import choose_pair, follow
from app.widgets.sidebar import account, choose_bench, choose_graph
from app.widgets.text import errors_shown
from app.widgets.training import training_status

PAGES = {
    "complete": ("Complete", ":material/search_insights:"),
    "ask": ("Ask", ":material/forum:"),
    "classify": ("Classify", ":material/fact_check:"),
    "discover": ("Discover", ":material/travel_explore:"),
    "compare": ("Compare", ":material/leaderboard:"),
    "explore": ("Explore", ":material/hub:"),
    "align": ("Align", ":material/join_inner:"),
    "curate": ("Curate", ":material/rule:"),
    "data": ("Data", ":material/upload_file:"),
    "models": ("Models", ":material/model_training:"),
}
ABOUT_TWO_GRAPHS = ("align", "curate")
ABOUT_THE_WORKSPACE = ("data", "models")


def main() -> None:
    st.set_page_config(page_title="Lacuna", page_icon="🕸️", layout="wide", initial_sidebar_state=250)
    st.logo(FOLDER / "logo.svg", size="large")
    url.pages().update(
        {
            path: st.Page(partial(show_page, path), title=title, icon=icon, url_path=path, default=path == "complete")
            for path, (title, icon) in PAGES.items()
        }
    )
    st.navigation(list(url.pages().values()), position="hidden").run()


def show_page(path: str) -> None:
    add_styles()
    menu = st.sidebar.container(gap="xxsmall")  # Streamlit's own would drop the graph from the URL
    st.title(PAGES[path][0], anchor=False)
    name, bench, pair = None, None, None
    with st.container(), errors_shown():
        if path != "data" or workspace.graph_names():
            name = choose_graph()
            bench, pair = (None, choose_pair(name)) if path in ABOUT_TWO_GRAPHS else (choose_bench(name), None)
        if bench and path not in ABOUT_THE_WORKSPACE:
            training_status(bench)
    with menu:
        for other, (title, icon) in PAGES.items():
            url.link(other, title, {}, icon, width="stretch")
    view = import_module(f"app.views.{path}")
    with errors_shown():
        if path == "data":
            view.show(bench, name)
        elif bench:
            view.show(bench)
        elif pair:
            follower = pair.follower()
            view.show(pair, shown := follower.latest)
            follow(follower, shown)
        elif name and path in ABOUT_TWO_GRAPHS:
            st.info("Choose in the sidebar the graph to align this one with.")
    account()
    if bench:
        prepare_for(bench)
    if notice := st.session_state.pop("notice", None):
        st.toast(notice)
