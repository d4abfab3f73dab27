"""Switching between a page's views, and paging through a long table."""

from collections.abc import Mapping
from typing import Any

import polars as pl
import streamlit as st

from app import url

ROWS_A_PAGE = 100


def choose_view(views: Mapping[str, str], name: str = "view", /, **also: None) -> str:
    """The first, unless the URL names another under `name`. A change removes `also` from there."""
    view = url.get(name) if url.get(name) in views else next(iter(views))
    st.segmented_control(
        name.title(), views, format_func=views.__getitem__, required=True, label_visibility="collapsed",
        **url.bound(name, view, **also),
    )  # fmt: skip
    return view


class Pager:
    def __init__(self, table: pl.DataFrame) -> None:
        self._pages = max(1, -(-table.height // ROWS_A_PAGE))
        self._page = min(max(url.integer("page", 1), 1), self._pages)
        self.rows: list[dict[str, Any]] = table.slice((self._page - 1) * ROWS_A_PAGE, ROWS_A_PAGE).to_dicts()

    def show(self) -> None:
        if self._pages > 1:
            key = f"page:{self._page}"  # this widget takes no value through the session state without a warning
            st.pagination(
                self._pages, default=self._page, key=key, on_change=lambda: url.put(page=str(st.session_state[key]))
            )


def search_box(label: str) -> str:
    bound = url.bound("find", url.get("find"), page=None)
    return st.text_input(label, placeholder=label, icon=":material/search:", label_visibility="collapsed", **bound)
