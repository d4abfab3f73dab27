"""The router: the sidebar, and then the page that the URL names."""

from functools import partial
from importlib import import_module

import streamlit as st

from app import url
from app.widgets.sidebar import choose_bench
from app.widgets.text import escape
from app.widgets.training import training_status
from engine.errors import LacunaError

PAGES = {
    "complete": ("Complete", ":material/search_insights:"),
    "classify": ("Classify", ":material/fact_check:"),
    "explore": ("Explore", ":material/hub:"),
}


def main() -> None:
    st.set_page_config(page_title="Lacuna", page_icon="🕸️", layout="wide")
    url.pages().update(
        {
            path: st.Page(
                partial(show_page, path), title=title, icon=icon, url_path=path, default=path == "complete"
            )
            for path, (title, icon) in PAGES.items()
        }
    )
    st.navigation(list(url.pages().values())).run()


def show_page(path: str) -> None:
    bench = choose_bench()
    st.title(PAGES[path][0], anchor=False)
    with st.container():
        training_status(bench)
    import_module(f"app.views.{path}").show(bench)


def show_error(error: Exception) -> bool:
    """Returns whether the error has been shown. Streamlit logs any other, and shows it without details."""
    if isinstance(error, LacunaError):
        st.error(escape(str(error)))
    return isinstance(error, LacunaError)
