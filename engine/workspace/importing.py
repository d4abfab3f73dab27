"""An import in two halves: all is read and can be looked at first, and then it is stored whole or not at all."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from engine.alignment.curation import attach
from engine.discovery.verdicts import TRUE
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.growing import extended, with_splits_of
from engine.graph.health import split_summary
from engine.graph.readers.files import File
from engine.graph.readers.importing import ImportReport
from engine.graph.readers.two_graphs import TwoGraphs, read_two_graphs
from engine.wording import counted
from engine.workspace.decisions import DecisionLog, FactLog
from engine.workspace.workspace import Workspace, check_graph_name


@dataclass(frozen=True)
class Import:
    graphs: dict[str, Graph]  # by name; the first is the main one
    report: ImportReport
    earlier: dict[str, Path | None]  # each name's newest version when the files were read
    note: str = ""
    pairs: TwoGraphs | None = None

    @classmethod
    def of_one(cls, workspace: Workspace, name: str, graph: Graph, report: ImportReport, add: bool = False) -> "Import":
        check_graph_name(name)
        earlier, note = workspace.graph_folder(name) if add else _newest(workspace, name), ""
        if add:
            report = replace(report, doubts=list(report.doubts))  # the caller may read the same files again
            before = workspace.stored_graph(name)
            given = [graph] * report.has_own_splits
            graph = with_splits_of(extended(before, graph, report), _as_trained(workspace, name), *given)
            facts, entities = graph.fact_count - before.fact_count, len(graph.entities) - len(before.entities)
            note = f"New: {counted(facts, 'fact')} and {counted(entities, 'entity', 'entities')}."
        elif earlier:
            note = f"This replaces the earlier {name}, names and descriptions included. That version is kept."
            with suppress(LacunaError):  # a damaged version is simply superseded
                graph = graph if report.has_own_splits else with_splits_of(graph, _as_trained(workspace, name))
                note *= graph.fingerprint != workspace.edition(name).fingerprint
        return cls({name: graph}, report, {name: earlier}, note)

    @classmethod
    def of_two(cls, workspace: Workspace, name: str, files: Sequence[File]) -> "Import":
        check_graph_name(name)
        check_graph_name(f"{name}-1")
        both = read_two_graphs(files)
        graphs = {f"{name}-1": both.left, f"{name}-2": both.right}
        note = f"Attached {counted(both.seeds.height, 'seed')} and {counted(both.test.height, 'test pair')}."
        return cls(graphs, both.report, {own: _newest(workspace, own) for own in graphs}, note, both)

    def summary(self, verb: str = "Imported ") -> list[str]:
        lines = [(f"{verb}{name}: {graph.summary}.", split_summary(graph)) for name, graph in self.graphs.items()]
        return [line for both in lines for line in both] + [self.note] * bool(self.note)

    def store(self, workspace: Workspace, source: str = "") -> None:
        """`source` names the files in the history of any seeds."""
        with workspace.changing_graphs():
            if changed := [name for name, folder in self.earlier.items() if _newest(workspace, name) != folder]:
                raise LacunaError(f"“{changed[0]}” has changed since the files were read. Read them again.")
            try:
                for name, graph in reversed(self.graphs.items()):
                    workspace.save_graph(name, graph)
                if self.pairs:
                    attach(
                        DecisionLog(workspace, *self.graphs), self.pairs.seeds.rows(), self.pairs.test.rows(), source
                    )
            except BaseException:
                for name, earlier in self.earlier.items():
                    if (newest := _newest(workspace, name)) and newest != earlier:
                        shutil.rmtree(newest)
                raise


def _newest(workspace: Workspace, name: str) -> Path | None:
    return workspace.graph_folder(name) if name in workspace.graph_names() else None


def _as_trained(workspace: Workspace, name: str) -> Graph:
    """With the accepted facts among the training facts, and with the rejected ones still in their splits."""
    stored = workspace.stored_graph(name)
    accepted = stored.numbered(FactLog(workspace, name).standing().table().filter(verdict=TRUE))
    return stored.revised(accepted, accepted[:0])
