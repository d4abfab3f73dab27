"""The graph's checkpoints: their figures and settings, and how they leave and enter the workspace."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
import streamlit as st

from app import resources, url
from app.bench import Bench
from app.resources import workspace
from app.widgets.colours import model_colour
from app.widgets.downloads import download_menu, file_button
from app.widgets.metrics import METRICS, SUMMARIES
from app.widgets.rows import Row, row_list
from app.widgets.text import errors_shown, escape, headed
from engine.completion.registry import KINDS
from engine.graph.readers.files import File
from engine.workspace.aligners import AlignerCheckpoint, aligner_checkpoints
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.housekeeping import delete_checkpoint, dependants
from engine.workspace.transfer import embedding_table, packed, pick_up
from engine.workspace.workspace import is_bundled

HEADLINES = ("mrr", "hits@1", "hits@10")
EXPORT_HELP = "A zip file for another Lacuna, with the models that it is built on."

Trained = Checkpoint | AlignerCheckpoint


def show(bench: Bench) -> None:
    own: list[Trained] = [*workspace.checkpoints(bench.name), *aligner_checkpoints(workspace, bench.name)]
    unreadable = workspace.unreadable_checkpoints() | workspace.opened(AlignerCheckpoint.open, aligners=True)[1]
    for folder, problem in unreadable.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f":orange[{escape(problem)}]", width="stretch")
            _delete_button(folder)
    left, right = st.columns([5, 6], gap="medium")
    chosen = next((c for c in own if c.folder.name == url.get("checkpoint")), own[0] if own else None)
    with left:
        if chosen:
            rows = [_row(bench, checkpoint) for checkpoint in own]
            row_list("Trained models", rows, chosen.folder.name, lambda name: url.put(checkpoint=name), height=400)
            st.caption("The figure is the MRR on held-out data: 1 if the right answer always comes first.")
        else:
            st.info("This graph has no model yet. Train one, or add one that was trained elsewhere.")
        with errors_shown():
            _pick_up(bench)
    if chosen:
        with right, st.container(border=True), errors_shown():
            _details(bench, chosen)


def _row(bench: Bench, checkpoint: Trained) -> Row:
    manifest, badge = checkpoint.manifest, ""
    if isinstance(checkpoint, Checkpoint):
        is_shown = bench.checkpoint and bench.checkpoint.folder == checkpoint.folder
        badge = "stale" if checkpoint.is_stale(bench.graph) else "in use" if is_shown else ""
    mrr = manifest.metrics.get("test", {}).get("mrr")
    when = "Comes with Lacuna" if is_bundled(checkpoint.folder) else f"{manifest.created[:16].replace('T', ' ')} UTC"
    tag = manifest.preset if manifest.kind in KINDS else f"aligner, {manifest.preset}"
    detail, figure = f"{when}. Trained in {manifest.seconds:,.0f} s on {manifest.device}.", f"{mrr:.3f}" if mrr else ""
    return Row(checkpoint.folder.name, manifest.kind, tag, detail, badge, figure, mrr or 0, model_colour(manifest.kind))


def _details(bench: Bench, checkpoint: Trained) -> None:
    manifest, folder = checkpoint.manifest, checkpoint.folder
    headed(manifest.kind, SUMMARIES[manifest.kind])
    if test := manifest.metrics.get("test"):
        for column, name in zip(st.columns(len(HEADLINES)), HEADLINES, strict=True):
            column.metric(METRICS[name].title, METRICS[name].written(test[name]), help=METRICS[name].meaning)
    st.caption(escape(" ".join(_remarks(bench, checkpoint))))
    with st.container(horizontal=True, vertical_alignment="center"):
        file_button("Export", f"{folder.name}.zip", lambda: packed(checkpoint), help=EXPORT_HELP)
        if isinstance(checkpoint, Checkpoint) and KINDS[manifest.kind].has_vectors:
            download_menu(f"{folder.name}-embeddings", lambda: _embeddings(bench, folder), "Embeddings")
        if not is_bundled(folder):
            _delete_button(folder)
    st.dataframe(_settings({**manifest.settings, "seed": manifest.seed, "folder": folder.name}), height=250)


def _embeddings(bench: Bench, folder: Path) -> pl.DataFrame:
    return embedding_table(bench.graph, resources.predictor_in(folder, bench.edition, False).scorer.entity_vectors())


def _remarks(bench: Bench, checkpoint: Trained) -> list[str]:
    if isinstance(checkpoint, AlignerCheckpoint):
        return [f"It aligns {' and '.join(checkpoint.manifest.graphs)}, from {checkpoint.manifest.seeds:,} seeds."]
    manifest = checkpoint.manifest
    remarks = {
        f"{checkpoint.size / 1e6:,.1f} MB.": True,
        f"Built on {', '.join(manifest.parents)}.": manifest.parents,
        "It started warm, from an earlier model.": manifest.warm_from,
        "The graph has changed since it was trained.": checkpoint.is_stale(bench.graph),
        "Facts have been decided since these figures; Compare has today's.": manifest.revision != bench.graph.revision,
        "The graph is too small to test it.": "test" not in manifest.metrics,
    }
    return [remark for remark, applies in remarks.items() if applies]


def _settings(settings: Mapping[str, Any]) -> pl.DataFrame:
    return pl.DataFrame(
        {"Setting": [name.replace("_", " ") for name in settings], "Value": list(map(str, settings.values()))}
    )


def _delete_button(folder: Path) -> None:
    with st.popover(
        "Delete", icon=":material/delete:", type="tertiary", disabled=workspace.read_only, key=f"delete:{folder}"
    ):
        if needing := dependants(workspace, folder):
            st.markdown(escape(f"{needing[0].name} is built on this model. Delete that first."))
        elif st.button("Delete it for good", f"confirm:{folder}", type="primary"):
            with errors_shown():
                delete_checkpoint(workspace, folder)
                st.rerun()


def _pick_up(bench: Bench) -> None:
    if workspace.read_only:
        return
    turn = st.session_state.setdefault("picked up", 0)
    file = st.file_uploader("Add a model that was trained elsewhere", "zip", key=f"model:{turn}")
    if file:
        with st.spinner("Trying the model…"):
            kinds = pick_up(workspace, bench.name, File.holding(file.getvalue(), file.name))
        st.session_state["picked up"] += 1
        st.session_state["notice"] = escape(f"Added {', '.join(kinds)}." if kinds else "That model is here already.")
        st.rerun()
