"""The two graphs that a new workspace starts with. `build_world.py` and `build_cldr.py` make their files."""

from pathlib import Path

import polars as pl

from engine.alignment.curation import attach
from engine.graph.graph import Graph
from engine.graph.readers.importing import read_graph
from engine.workspace.decisions import DecisionLog
from engine.workspace.workspace import DEMO_GRAPHS, Workspace

NAME, PARTNER = DEMO_GRAPHS
FOLDER, PARTNER_FOLDER = (Path(__file__).parent / name for name in (NAME, PARTNER))


def read_world(folder: Path = FOLDER) -> Graph:
    return read_graph([folder / f"{table}.tsv" for table in ("facts", "entities", "relations")])[0]


def read_pairs(table: str) -> list[tuple[str, ...]]:
    """`seeds` or `test-pairs`, with `world` on the left."""
    return pl.read_csv(PARTNER_FOLDER / f"{table}.tsv", separator="\t").rows()


def install(workspace: Workspace) -> None:
    """Once for a workspace, so that a deleted demo stays away. Its models come with Lacuna."""
    mark = workspace.writable("graphs") / ".demo-imported"
    with workspace.changing_graphs():
        if mark.exists():
            return
        if NAME not in workspace.graph_names():
            workspace.save_graph(NAME, read_world())
        if PARTNER not in workspace.graph_names():
            attach(DecisionLog(workspace, NAME, PARTNER), read_pairs("seeds"), read_pairs("test-pairs"), "the demo")
            workspace.save_graph(PARTNER, read_world(PARTNER_FOLDER))
        mark.touch()


def install_if_meant(workspace: Workspace, name: str) -> None:
    """So that the manual's examples work before the app has ever been started."""
    if name in DEMO_GRAPHS and name not in workspace.graph_names():
        install(workspace)
