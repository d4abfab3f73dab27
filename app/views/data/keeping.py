"""Taking a graph out of the workspace, renaming it and deleting it."""

import streamlit as st

from app import resources, url
from app.bench import Bench
from app.resources import workspace
from app.widgets.downloads import download_menu, file_button
from app.widgets.text import errors_shown, escape
from engine.discovery.exporting import as_rdf, facts_with_provenance
from engine.graph.writers import entity_table
from engine.workspace.decisions import FactLog
from engine.workspace.housekeeping import belongings, delete_graph, rename_graph


def export(bench: Bench) -> None:
    stored, log = resources.stored_graph_in(bench.edition), FactLog(workspace, bench.name)
    st.markdown(
        "The export has the facts that were accepted on Discover, each with who accepted it, when, and from which "
        "model. It lacks those that were found wrong."
    )
    download_menu(f"{bench.name}-facts", lambda: facts_with_provenance(stored, log.standing()), "The facts")
    download_menu(f"{bench.name}-entities", lambda: entity_table(stored.entities), "The entities")
    file_button("Everything, as RDF", f"{bench.name}.nt", lambda: as_rdf(stored, log.standing(), bench.name))


def manage(name: str) -> None:
    with st.form("rename", border=False), errors_shown():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            new_name = st.text_input("New name", name, key=f"rename:{name}", width=320).strip()
            is_wanted = st.form_submit_button("Rename", disabled=workspace.read_only)
        st.caption("Its models, decisions and taught questions go with it.")
        if is_wanted and new_name != name:
            rename_graph(workspace, name, new_name)
            url.switch_graph(new_name, view="manage")
            st.rerun()
    if st.button("Delete this graph…", icon=":material/delete:", disabled=workspace.read_only):
        _confirm(name)


@st.dialog("Delete this graph?")
def _confirm(name: str) -> None:
    st.markdown(escape(f"“{name}” goes for good, with its {belongings(workspace, name)}."))
    typed = st.text_input("Type its name to confirm", live=True)
    if st.button("Delete", type="primary", disabled=typed.strip() != name):
        with errors_shown():
            delete_graph(workspace, name)
            url.switch_graph("")
            st.rerun()
