"""Lacuna's own browser components: each is a script in this folder, styled by widgets.css."""

from pathlib import Path
from typing import Any

import streamlit as st

FOLDER = Path(__file__).parent


@st.cache_resource(show_spinner=False)
def component(name: str) -> Any:
    """The mounting command. Users' text reaches a component as data only, never as markup."""
    return st.components.v2.component(f"lacuna_{name}", js=script_of(name), isolate_styles=False)


def script_of(name: str) -> str:
    return (FOLDER / "elements.js").read_text("utf-8") + (FOLDER / f"{name}.js").read_text("utf-8")


def add_styles() -> None:
    st.html(FOLDER / "widgets.css")
