"""Choosing two graphs and an aligner, and the line that says what the aligner is doing."""

import time
from dataclasses import replace

import streamlit as st

from app import url
from app.pair_bench import PairBench, start_afresh
from app.resources import workspace
from app.widgets.sidebar import reviewer, reviewer_box
from app.widgets.text import escape
from engine.alignment.following import Follower, Snapshot
from engine.alignment.registry import ALIGNERS, DEFAULT_ALIGNER
from engine.errors import LacunaError
from engine.workspace.decisions import partners_of

ABOUT_A_PAIR = dict.fromkeys(("left", "right", "drawn", "page", "aligner"))
WAITING = "The text encoder waits for a download, so names are compared by their spelling only."


def choose_partner(left: str, /, **also: None) -> str | None:
    """The one in the URL, or else the one last decided with. A change removes `also` from the URL."""
    others = [name for name in workspace.graph_names() if name != left]
    right = next((name for name in (url.get("with"), *partners_of(workspace, left)) if name in others), None)
    st.selectbox("Aligned with", others, index=None, **url.bound("with", right, **also))
    return right


def choose_pair(left: str) -> PairBench | None:
    with st.sidebar:
        right = choose_partner(left, **ABOUT_A_PAIR)
    if right is None:
        return None
    url.put(**{"with": right})
    bench = PairBench((left, right), url.get("names") != "0", url.get("single") != "0")
    kinds = bench.kinds
    kind = url.get("aligner") if url.get("aligner") in kinds else DEFAULT_ALIGNER
    st.sidebar.selectbox("Aligner", kinds, **url.bound("aligner", kind))
    st.sidebar.caption(ALIGNERS[kind].summary)
    with st.sidebar.expander("Settings"):
        st.toggle("Compare names", **url.bound("names", bench.with_names, _unless_on))
        st.toggle("One partner each", **url.bound("single", bench.one_to_one, _unless_on))
        reviewer_box()
    return replace(bench, kind=kind, reviewer=reviewer())


def _unless_on(is_on: bool) -> str:
    return "" if is_on else "0"


def follow(follower: Follower, shown: Snapshot | None, is_quiet: bool = False) -> None:
    """Call it last, so that the update does not compete with the page. `shown` is what the page has drawn."""
    follower.catch_up()
    if follower.is_busy or follower.latest is not shown:
        _watch(follower, shown, is_quiet, time.monotonic())
    elif isinstance(follower.error, LacunaError) and not is_quiet:
        st.info(escape(str(follower.error)))
    elif follower.error and not is_quiet:
        raise follower.error
    elif follower.waiting and not is_quiet:
        st.sidebar.caption(WAITING, help=escape(follower.waiting))
        st.sidebar.button("Try again", on_click=start_afresh)


@st.fragment(run_every=0.2)
def _watch(follower: Follower, shown: Snapshot | None, is_quiet: bool, drawn_at: float) -> None:
    """The page is drawn again for the first answer to anything new, and once more when all has settled."""
    is_news = follower.latest and (shown is None or follower.latest.version != shown.version)
    if (is_news or not follower.is_busy) and time.monotonic() - drawn_at > 0.05:  # not while it is being drawn
        st.rerun()
    if not is_quiet and (follower.is_preparing or shown is None):
        note = " These results are a first look, and will improve." * bool(shown)
        st.container(key="aligning" if shown else None).caption(escape(f"{follower.step or 'Aligning'}…{note}"))
