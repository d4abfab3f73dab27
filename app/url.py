"""The URL is the pages' state, so a link reproduces a view and a refresh loses nothing."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from engine.graph.catalog import Catalog

KEPT_BETWEEN_PAGES = ("graph", "model", "with", "aligner", "names", "single", "by")


def get(name: str, default: str = "") -> str:
    return st.query_params.get(name, default)


def number(name: str, catalog: Catalog) -> int | None:
    """The entity or relation whose id stands under `name`."""
    return catalog.number(get(name))


def numbers(name: str, catalog: Catalog) -> list[int]:
    return [found for id_ in st.query_params.get_all(name) if (found := catalog.number(id_)) is not None]


def integer(name: str, default: int) -> int:
    return int(get(name)) if get(name).isdecimal() and len(get(name)) < 10 else default


def put(**values: str | list[str] | None) -> None:
    """An empty value removes the name. All changes make one entry in the browser's history."""
    before = {name: st.query_params.get_all(name) for name in st.query_params}
    changed = {name: [value] if isinstance(value, str) and value else value for name, value in values.items()}
    after = {name: value for name, value in (before | changed).items() if value}
    if after != before:
        st.query_params.from_dict(after)


def bound(name: str, value: Any, encode: Callable[[Any], Any] = lambda value: value, /, **also: None) -> dict[str, Any]:
    """Arguments for a widget that shows `value`, and puts each change under `name`. `also` are then removed."""
    key = f"url:{name}"
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: put(**{name: encode(st.session_state[key])}, **also)}


def switch_graph(name: str, view: str = "") -> None:
    """All that was about the earlier graph leaves the URL."""
    put(**{**dict.fromkeys(st.query_params), "graph": name, "view": view, "by": get("by")})


def pages() -> dict[str, Any]:
    return st.session_state.setdefault("pages", {})


def link(page: str, label: str, /, **values: str) -> None:
    """`label` is Markdown. The icon is the page's own."""
    wanted = {name: get(name) for name in KEPT_BETWEEN_PAGES} | values
    st.page_link(pages()[page], label=label, query_params={name: value for name, value in wanted.items() if value})
