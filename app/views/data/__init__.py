"""Data: bring a graph in, see what it is like, take it out again, rename it or delete it."""

import streamlit as st

from app.bench import Bench
from app.views.data import importing, keeping, report
from app.widgets.views import choose_view

VIEWS = {"health": "Health", "export": "Export", "manage": "Rename or delete"}


def show(bench: Bench | None, name: str | None) -> None:
    """A graph that cannot be opened has a `name` but no `bench`, and can still be replaced or deleted."""
    st.caption("Bring your own graph. One table of head, relation and tail is enough.")
    titles = {view: title for view, title in VIEWS.items() if bench or (name and view == "manage")}
    view = choose_view({"import": "Import"} | titles)
    if view == "import":
        importing.show(bench)
    elif view == "manage" and name:
        keeping.manage(name)
    elif bench:
        (report.show if view == "health" else keeping.export)(bench)
