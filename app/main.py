"""The router: the sidebar, and then the page that the URL names."""

from functools import partial
from importlib import import_module

import streamlit as st

from app import url
from app.bench import Bench
from app.widgets.component import FOLDER, add_styles
from app.widgets.pair_sidebar import choose_pair, follow
from app.widgets.sidebar import choose_bench
from app.widgets.text import errors_shown
from app.widgets.training import training_status

PAGES = {
    "complete": ("Complete", ":material/search_insights:"),
    "ask": ("Ask", ":material/forum:"),
    "classify": ("Classify", ":material/fact_check:"),
    "compare": ("Compare", ":material/leaderboard:"),
    "explore": ("Explore", ":material/hub:"),
    "align": ("Align", ":material/join_inner:"),
    "curate": ("Curate", ":material/rule:"),
}
ABOUT_TWO_GRAPHS = ("align", "curate")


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
    """Streamlit logs any other error, and shows it without details."""
    add_styles()
    menu = st.sidebar.container(gap="xxsmall")  # Streamlit's own would drop the graph from the URL
    with errors_shown():
        bench = choose_pair() if path in ABOUT_TWO_GRAPHS else choose_bench()
        with menu:
            for other, (title, icon) in PAGES.items():
                url.link(other, title, {}, icon, width="stretch")
        st.title(PAGES[path][0], anchor=False)
        view = import_module(f"app.views.{path}")
        if isinstance(bench, Bench):
            with st.container():
                training_status(bench)
            view.show(bench)
        elif bench is None:
            st.info("Choose in the sidebar the graph to align this one with.")
        else:
            follower = bench.follower()
            view.show(bench, shown := follower.latest)
            follow(follower, shown)
