"""The aligners side by side: their figures, their candidates for one entity, and training another."""

from dataclasses import replace

import polars as pl
import streamlit as st

from app.pair_bench import PairBench
from app.resources import workspace
from app.widgets.downloads import download_menu
from app.widgets.pair_sidebar import follow
from app.widgets.pickers import entity_picker
from app.widgets.rows import entity_row, row_list
from app.widgets.text import escape, percent
from app.widgets.training import job_progress
from engine.alignment.alignment import Alignment
from engine.alignment.decisions import numbered
from engine.alignment.evaluation import metrics
from engine.alignment.following import Snapshot
from engine.alignment.registry import ALIGNERS
from engine.wording import counted
from engine.workspace.jobs import FAILED, jobs_of, start_job

PLACES = 5
COLUMNS = {
    "hits@1": ("Hits@1", "How often the true partner comes first."),
    "hits@10": ("Hits@10", "How often it is among the first ten."),
    "mrr": ("MRR", "The mean of 1 / its rank."),
    "precision": ("Precision", "Of the proposals that involve a test entity, the share that is right."),
    "recall": ("Recall", "The share of the test pairs that is proposed."),
}


def compare(bench: PairBench, snapshot: Snapshot) -> None:
    followers = {kind: bench.follower(kind) for kind in bench.kinds}
    shown = {kind: snapshot if kind == bench.kind else follower.latest for kind, follower in followers.items()}
    alignments = {kind: latest.alignment for kind, latest in shown.items() if latest}
    _leaderboard(bench, alignments)
    for kind, follower in followers.items():
        if follower.error:
            st.caption(escape(f"{kind}: {follower.error}"))
    _training(bench)
    _rankings(bench, alignments)
    for kind, follower in followers.items():
        if kind != bench.kind:
            follow(follower, shown[kind], is_quiet=True)


def _leaderboard(bench: PairBench, alignments: dict[str, Alignment]) -> None:
    test, rows = numbered(bench.log.test_pairs(), *bench.pairing.graphs), []
    for kind, alignment in alignments.items():
        note = ""
        if (checkpoint := bench.checkpoints.get(kind)) and not checkpoint.is_current(bench.pairing, bench.known):
            note = "The seeds or the graphs have changed since its training."
        rows.append(
            {"aligner": kind, **metrics(alignment, test), "proposed": len(alignment.proposals[0]), "note": note}
        )
    table = pl.DataFrame(rows)
    config = {
        name: st.column_config.NumberColumn(title, format="%.3f", help=text) for name, (title, text) in COLUMNS.items()
    }
    titles = {
        "aligner": "Aligner",
        "proposed": "Proposed",
        "note": "Note" if any(table["note"]) else None,
        "pairs": None,
    }
    st.dataframe(table, column_config=config | titles, height="content", placeholder="")
    with st.container(horizontal=True, vertical_alignment="center"):
        if "pairs" in table:
            count = counted(table["pairs"].drop_nulls()[0], "test pair")
            st.caption(
                f"Measured on {count} that nobody has decided, against every entity without a known partner. "
                "`names` is the baseline to beat."
            )
        else:
            st.caption("These graphs came without test pairs. An audit on the Curate page measures the precision.")
        download_menu("aligners", lambda: table)


def _training(bench: PairBench) -> None:
    job = next(iter(jobs_of(workspace, *bench.names)), None)
    if job and job.is_active:
        job_progress(job, f"Training {job.kind}")
    elif replace(bench).checkpoints.keys() != bench.checkpoints.keys():  # its job ended while the page was drawn
        st.rerun()
    elif not workspace.read_only:
        if job and job.state == FAILED:
            st.warning(escape(f"Training stopped. {job.error}"))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            kinds = [name for name, kind in ALIGNERS.items() if kind.is_trained]
            kind = st.selectbox("Train an aligner from a paper on the current seeds", kinds, width=380)
            if st.button("Train"):
                start_job(workspace, bench.names, kind, "standard")
                st.rerun()
            st.caption(ALIGNERS[kind].summary)


def _rankings(bench: PairBench, alignments: dict[str, Alignment]) -> None:
    with st.columns(3)[0]:
        entity = entity_picker(bench.pairing.left, "Compare their candidates for", "left", right=None)
    if entity is None:
        return
    if entity in bench.known.same[:, 0] and bench.one_to_one:
        st.info("This entity is a seed, so the aligners were told its partner.")
        return
    columns = st.columns(min(len(alignments), 4))
    for number, (kind, alignment) in enumerate(alignments.items()):
        with columns[number % len(columns)]:
            st.markdown(f"**{kind}**")
            rows = [
                replace(entity_row(bench.pairing.right, candidate), detail="", figure=percent(chance), share=chance)
                for candidate, chance in alignment.candidates_of(entity)[:PLACES]
            ]
            row_list(f"Candidates of {kind}", rows, None, lambda _: None)
