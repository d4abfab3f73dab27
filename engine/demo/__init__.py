"""The two graphs that a new workspace starts with. `build_world.py` and `build_cldr.py` make their files."""

from pathlib import Path

import polars as pl

from engine.graph.graph import Graph
from engine.graph.readers.importing import read_graph

NAME, PARTNER = "world", "cldr-zh"
FOLDER, PARTNER_FOLDER = (Path(__file__).parent / name for name in (NAME, PARTNER))


def read_world(folder: Path = FOLDER) -> Graph:
    return read_graph([folder / f"{table}.tsv" for table in ("facts", "entities", "relations")])[0]


def read_pairs(table: str) -> list[tuple[str, ...]]:
    """`seeds` or `test-pairs`, with `world` on the left."""
    return pl.read_csv(PARTNER_FOLDER / f"{table}.tsv", separator="\t").rows()
