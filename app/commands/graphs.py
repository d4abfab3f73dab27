"""Bringing graphs in, and listing them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from app.commands.shared import Name, list_problems, workspace
from engine.errors import LacunaError
from engine.terminal import printable, say
from engine.wording import counted

if TYPE_CHECKING:
    from engine.graph.graph import Graph
    from engine.graph.readers.importing import ImportReport


def import_(
    name: Name,
    paths: Annotated[list[Path], Argument(help="Tables of triples, RDF or OWL files, or a folder.")],
    entities: Annotated[Path | None, Option(help="A table of id, name, aliases, description, type.")] = None,
    relations: Annotated[Path | None, Option(help="A table of id, name, description.")] = None,
) -> None:
    """Read a graph into the workspace."""
    from engine.graph.readers.importing import read_graph
    from engine.graph.readers.two_graphs import holds_two_graphs
    from engine.workspace.workspace import check_graph_name

    check_graph_name(name)
    if holds_two_graphs(paths):
        report = _import_two(name, paths, entities or relations)
    else:
        graph, report = read_graph(paths, entities, relations)
        _save(name, graph)
    if report.repeated_facts:
        print(f"Repeated rows, each counted once: {report.repeated_facts:,}.")
    for doubt in report.doubts:
        say(doubt)
    if report.passed_over:
        say(f"Not read: {', '.join(path.name for path in report.passed_over)}")
    list_problems(report.problems, most=len(report.problems))


def _import_two(name: str, paths: list[Path], table: Path | None) -> "ImportReport":
    from engine.alignment.curation import attach
    from engine.graph.readers.two_graphs import read_two_graphs
    from engine.workspace.decisions import DecisionLog
    from engine.workspace.workspace import check_graph_name

    if table:
        raise LacunaError("A folder of two graphs names its own entities. Leave out --entities and --relations.")
    left, right = f"{name}-1", f"{name}-2"
    check_graph_name(left)
    both = read_two_graphs(paths)
    _save(right, both.right)
    _save(left, both.left)
    attach(DecisionLog(workspace(), left, right), both.seeds.rows(), both.test.rows(), paths[0].name)
    print(f"Attached {counted(both.seeds.height, 'seed')} and {counted(both.test.height, 'test pair')}.")
    return both.report


def _save(name: str, graph: "Graph") -> None:
    earlier = workspace().save_graph(name, graph)
    print(f"Imported {name}: {graph.summary}.")
    if len(graph.valid):
        print(f"Splits: {len(graph.train):,} train, {len(graph.valid):,} validation, {len(graph.test):,} test.")
    else:
        print("There is too little to evaluate, so no facts are held out.")
    if false := len(graph.valid_false) + len(graph.test_false):
        print(f"{false:,} triples are labelled false. They are not facts.")
    if earlier:
        print(f"This replaces the earlier {name}, names and descriptions included. That is kept in {earlier}.")


def list_() -> None:
    """Show the workspace's graphs and their models."""
    store = workspace()
    print(f"Workspace: {store.home}")
    for name in store.graph_names():
        graph = store.graph(name)
        print(f"{name}: {graph.summary}")
        for checkpoint in store.checkpoints(name):
            manifest, test = checkpoint.manifest, checkpoint.manifest.metrics.get("test")
            remarks = [f"MRR {test['mrr']:.3f}" if test else "not tested", *["stale"] * checkpoint.is_stale(graph)]
            remarks += [f"{manifest.fraction:.0%} of the facts"] * (manifest.fraction < 1)
            print(printable(f"  {manifest.kind:<10} {manifest.preset:<9} {', '.join(remarks):<18} {checkpoint.name}"))
    for problem in store.unreadable_checkpoints():
        say(problem)
