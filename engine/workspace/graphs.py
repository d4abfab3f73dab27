"""A graph on disk."""

from functools import lru_cache
from pathlib import Path

import polars as pl
from safetensors.numpy import load_file, save_file

from engine.graph.catalog import Catalog
from engine.graph.graph import Graph
from engine.workspace.files import MANIFEST, new_folder, read_manifest, reading, write_json

FORMAT, VERSION = "Lacuna graph", 1


def write_graph(graph: Graph, path: Path) -> None:
    with new_folder(path) as folder:
        graph.entities.table.write_parquet(folder / "entities.parquet")
        graph.relations.table.write_parquet(folder / "relations.parquet")
        save_file(graph.splits, folder / "triples.safetensors")
        write_json(folder / MANIFEST, {"format": FORMAT, "version": VERSION, "fingerprint": graph.fingerprint})


def stored_fingerprint(folder: Path) -> str:
    return read_manifest(folder, FORMAT, VERSION)["fingerprint"]


def open_graph(folder: Path) -> Graph:
    fingerprint = stored_fingerprint(folder)
    with reading(folder):
        entities, relations = (
            Catalog(pl.read_parquet(folder / f"{name}.parquet", glob=False)) for name in ("entities", "relations")
        )
        graph = Graph(entities, relations, **load_file(folder / "triples.safetensors"))
    vars(graph)["fingerprint"] = fingerprint  # fills the cached property
    return graph


@lru_cache(maxsize=16)
def kept_share(earlier: Path, later: Path, *fingerprints: str) -> float:
    """The share of one version's entities that another has. The fingerprints only keep the cache true."""
    with reading(later):
        old, new = (pl.read_parquet(f / "entities.parquet", columns=["id"], glob=False)["id"] for f in (earlier, later))
    return int(old.is_in(new.implode()).sum()) / len(old)
