"""`world`, the graph that a new workspace starts with. `build_world.py` makes its files."""

from pathlib import Path

from engine.graph.graph import Graph
from engine.graph.readers.importing import read_graph

NAME = "world"
FOLDER = Path(__file__).parent / "world"


def read_world() -> Graph:
    return read_graph([FOLDER / f"{table}.tsv" for table in ("facts", "entities", "relations")])[0]
