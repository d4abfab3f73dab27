"""What each signal adds to the blend, and the blend beside its members. The figures are those of the test facts."""

from dataclasses import replace
from functools import partial

from engine.completion.registry import SPARABLE_SIGNALS
from engine.graph.readers.importing import read_graph
from engine.workspace.workspace import Workspace
from train.run import train
from train.shared.scripts import preset_of

PRESET = "quick"


def _blend(workspace, **settings):
    return train(workspace, "g", "blend", PRESET, config=replace(preset_of("blend", PRESET), **settings))


def _mrr(checkpoint):
    return checkpoint.manifest.metrics["test"]["mrr"]


def ablation(folder, data, scratch):
    """The members are trained once. The shortlists and the reranker are made anew without each signal."""
    (workspace := Workspace(scratch / "home")).save_graph("g", read_graph([data / folder])[0])
    whole = _blend(workspace)
    figures = {"blend": _mrr(whole)} | {kind: _mrr(member) for kind, member in whole.parents().items()}
    present = whole.parents().keys() | {"traits"} | ({"words"} if "text" in whole.parents() else set())
    return figures | {
        f"no_{name}": _mrr(_blend(workspace, without=name)) for name in SPARABLE_SIGNALS if name in present
    }


def further_signals(folder, kinds, data, scratch):
    (workspace := Workspace(scratch / "home")).save_graph("g", read_graph([data / folder])[0])
    figures = {kind: _mrr(train(workspace, "g", kind, PRESET)) for kind in kinds}
    return figures | {"blend": _mrr(_blend(workspace)), "with_them": _mrr(_blend(workspace, also=",".join(kinds)))}


STUDIES = {
    **{f"ablation-{name}": partial(ablation, name) for name in ("wn18rr", "fb15k-237", "codex-s", "umls")},
    "also-umls": partial(further_signals, "umls", ("lass", "dkrl")),
}
