"""Discover: the facts that the whole graph most likely lacks, the stored ones that look wrong, and verdicts on both."""

from dataclasses import replace

import polars as pl
import streamlit as st

from app import background, resources, url
from app.bench import Bench
from app.resources import workspace
from app.views.discover import history, judging
from app.widgets.meaning import meaning_of_percentages
from app.widgets.pickers import relation_picker
from app.widgets.sidebar import reviewer_box
from app.widgets.text import escape
from app.widgets.views import choose_view
from engine.discovery.verdicts import MISSING, SUSPECT
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.findings import JUDGE_OF_SUSPECTS, Findings, Search
from engine.workspace.jobs import start_job

VIEWS = {MISSING: "Missing facts", SUSPECT: "Suspect facts", "decisions": "Decisions"}
MEANING_OF_SUSPECTS = "The percentage is the chance that a fact is wrong, going by the graph's rules."


def show(bench: Bench) -> None:
    st.caption("Review what the graph most likely lacks, and what in it looks wrong. Each decision is saved at once.")
    with st.sidebar.expander("Settings"):
        reviewer_box()
    with st.container(horizontal=True, vertical_alignment="center"):
        view = choose_view(VIEWS, page=None, fact=None, find=None)
        if view != "decisions":
            with st.container(width=320):
                relation_picker(
                    resources.stored_graph_in(bench.edition), None, None, "All relations", page=None, fact=None
                )
    checkpoint = bench.models.get(JUDGE_OF_SUSPECTS) if view == SUSPECT else bench.checkpoint
    if view == "decisions":
        history.show(bench)
    elif checkpoint:
        _listing(bench, view, checkpoint)
    elif bench.checkpoint is None:
        st.info("The findings will appear here once a model is trained.")
    elif st.button("Find the graph's rules", type="primary", disabled=workspace.read_only):
        start_job(workspace, [bench.name], JUDGE_OF_SUSPECTS, "standard")
        st.rerun()
    else:
        st.caption("Stored facts are checked against the graph's rules, which have not been mined yet.")


def _listing(bench: Bench, listing: str, checkpoint: Checkpoint) -> None:
    relation = url.get("relation") if url.number("relation", bench.graph.relations) is not None else ""
    search = Search(listing, bench.edition, checkpoint.folder, relation if listing == MISSING else "")
    if (findings := _findings(search)) is None:
        return
    predictor = resources.predictor_in(checkpoint.folder, findings.edition, False)
    table = findings.table.filter(pl.col("relation") == relation) if relation else findings.table
    meaning = meaning_of_percentages(predictor) if listing == MISSING else MEANING_OF_SUSPECTS
    judging.Review(bench, listing, checkpoint, predictor).show(table, findings.edition.verdicts, meaning)
    if findings.edition != bench.edition and st.button("Search again, with your decisions", icon=":material/refresh:"):
        st.session_state[_key(search)] = search
        st.rerun()


def _findings(search: Search) -> Findings | None:
    """A list stays as it is while it is reviewed, until the visitor asks for a new one."""
    earlier, wanted = search.earlier(workspace), st.session_state.get(_key(search))
    if earlier and (wanted is None or earlier.edition.verdicts >= wanted.edition.verdicts):
        return earlier
    wanted = st.session_state.setdefault(_key(search), search)
    work = background.started("search", wanted, lambda: _search(wanted))
    if work.error:
        raise work.error
    if not work.is_done():
        background.follow(
            work, lambda step: escape(f"Searching the whole graph · {step}. You can leave and come back.")
        )
    return work.result


def _search(search: Search) -> Findings:
    predictor = resources.predictor_in(search.checkpoint, search.edition, False)
    return search.run(workspace, predictor.graph, predictor)


def _key(search: Search) -> str:
    return f"search:{replace(search, edition=replace(search.edition, verdicts=0))}"
