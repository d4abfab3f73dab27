"""The aligners side by side: their figures, their candidates for one entity, and training another."""

from dataclasses import replace

import polars as pl
import streamlit as st

from app.pair_bench import PairBench
from app.resources import workspace
from app.widgets.colours import dotted, model_colour
from app.widgets.downloads import download_menu
from app.widgets.metrics import leaderboard
from app.widgets.pair_sidebar import follow
from app.widgets.pickers import entity_picker
from app.widgets.rows import entity_row, row_list
from app.widgets.text import escape, percent
from app.widgets.training import job_progress
from engine.alignment.alignment import Alignment
from engine.alignment.decisions import numbered
from engine.alignment.evaluation import metrics
from engine.alignment.following import Snapshot
from engine.alignment.registry import ALIGNERS, BASELINE_ALIGNER
from engine.wording import counted
from engine.workspace.jobs import FAILED, jobs_of, start_job

PLACES = 5
FEW_SEEDS = 500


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
    test = numbered(bench.log.test_pairs(), *bench.pairing.graphs)
    rows = [
        {"aligner": kind, **metrics(alignment, test), "proposed": len(alignment.proposals[0])}
        for kind, alignment in alignments.items()
    ]
    table = pl.DataFrame(rows)
    table = table.sort("mrr", descending=True, nulls_last=True, maintain_order=True) if "mrr" in table else table
    st.html(leaderboard(table))
    if few := [c.manifest.seeds for c in bench.checkpoints.values() if c.manifest.seeds < FEW_SEEDS]:
        st.caption(
            f"The aligners from papers read no names, and had {counted(max(few), 'seed')} to learn from. "
            "Their papers give them thousands."
        )
    if outdated := [kind for kind, c in bench.checkpoints.items() if not c.is_current(bench.pairing, bench.known)]:
        st.caption(f"The seeds or the graphs have changed since these were trained: {', '.join(sorted(outdated))}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if "pairs" in table:
            count = counted(table["pairs"].drop_nulls()[0], "test pair")
            st.caption(
                f"Measured on {count} that nobody has decided, against every entity without a known partner. "
                f"The baseline to beat is {BASELINE_ALIGNER}."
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
    width = min(len(alignments), 4)
    columns = [column for _ in range(0, len(alignments), width) for column in st.columns(width)]
    for column, (kind, alignment) in zip(columns, alignments.items(), strict=False):
        with column:
            st.html(f"<b>{dotted(kind, model_colour(kind))}</b>")
            rows = [
                replace(
                    entity_row(bench.pairing.right, candidate), tag="", detail="", figure=percent(chance), share=chance
                )
                for candidate, chance in alignment.candidates_of(entity)[:PLACES]
            ]
            row_list(f"Candidates of {kind}", rows, None, lambda _: None)
