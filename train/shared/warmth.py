"""Starting from a model of the same graph as it was before."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from engine.arrays import Ints
from engine.completion.scorer import Weights
from engine.discovery.verdicts import TRUE
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.decisions import FactLog
from engine.workspace.graphs import open_graph, stored_fingerprint
from engine.workspace.workspace import Workspace

LEAST_EFFORT = 0.3  # of a cold training's steps. The changed share of the facts, twice over, comes on top


@dataclass(frozen=True)
class WarmStart:
    weights: Weights
    entities: Ints  # each one's row in the weights, or -1
    relations: Ints  # likewise, the inverses included
    effort: float
    seen: list[str]  # the fingerprints of the graphs that the weights have learned from

    def fill(self, tensor: torch.Tensor, name: str, rows: Ints | None = None) -> None:
        """From the earlier tensor of that name: whole, or the rows that it has."""
        earlier = torch.tensor(self.weights.tensors[name]).to(tensor)
        with torch.no_grad():
            if rows is None:
                tensor.copy_(earlier)
            else:
                tensor[np.flatnonzero(rows >= 0)] = earlier[rows[rows >= 0]]


def warm_start(workspace: Workspace, name: str, graph: Graph, kind: str, settings: dict[str, Any]) -> WarmStart | None:
    """From the newest model of this kind and these settings, if the graph has changed since.

    There is none if that model may have learned a fact which is now held out, since its figures would flatter.
    """
    alike = [c for c in workspace.checkpoints(name) if (c.manifest.kind, c.manifest.settings) == (kind, settings)]
    if not alike or any(
        (c.manifest.fingerprint, c.manifest.revision) == (graph.fingerprint, graph.revision) for c in alike
    ):
        return None
    try:
        return _from(workspace, name, graph, max(alike, key=lambda checkpoint: checkpoint.manifest.created))
    except LacunaError:  # something that it rests on is damaged
        return None


def _from(workspace: Workspace, name: str, graph: Graph, earlier: Checkpoint) -> WarmStart | None:
    seen = list(dict.fromkeys([*earlier.manifest.warm_from, earlier.manifest.fingerprint]))
    versions = {stored_fingerprint(folder): folder for folder in workspace.versions(name)}
    if not versions.keys() >= set(seen):
        return None
    graphs = [open_graph(versions[fingerprint]) for fingerprint in seen]
    learned = [graph.numbered(before.table(before.train)) for before in graphs]
    verdicts = FactLog(workspace, name).standing().table(only_standing=False)
    revised = graphs[-1].revised(graphs[-1].numbered(verdicts.filter(verdict=TRUE)), graph.train[:0])
    accepted = graph.numbered(revised.table(revised.train))
    if graph.index(graph.valid, graph.test).contains(np.concatenate([*learned, accepted])).any():
        return None
    kept = graph.train_facts.contains(learned[-1]).sum() / max(len(graph.train), len(graphs[-1].train))
    if (effort := LEAST_EFFORT + 2 * (1 - kept)) >= 1:
        return None
    vocabulary = earlier.vocabulary(graph)
    return WarmStart(earlier.weights(), vocabulary.entities, vocabulary.relations, effort, seen)
