"""A trained aligner on disk, beside the other checkpoints, and loading an aligner of any kind."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save_file

from engine.alignment.aligner import Aligner, Pairing
from engine.alignment.aligners.embedded import Embedded
from engine.alignment.aligners.names import ByNames
from engine.alignment.aligners.propagate import Propagate
from engine.alignment.known import Known
from engine.alignment.registry import BASELINE_ALIGNER, DEFAULT_ALIGNER, aligner_called
from engine.arrays import Floats
from engine.graph.catalog import Catalog
from engine.workspace.files import MANIFEST, new_folder, read_manifest, reading, typed, write_json
from engine.workspace.workspace import ALIGNER_FORMAT, Workspace, is_bundled

VERSION = 1
UNTRAINED: dict[str, type[Aligner]] = {DEFAULT_ALIGNER: Propagate, BASELINE_ALIGNER: ByNames}
SIDES = ("left", "right")


@dataclass(frozen=True)
class AlignerManifest:
    kind: str
    graphs: list[str]
    fingerprints: list[str]
    seeds: int
    seeds_digest: str
    created: str
    preset: str
    settings: dict[str, Any]
    seed: int
    device: str
    seconds: float
    weights: dict[str, float]  # from a cosine to log-odds,
    checked_on: int  # fitted on this many held-back seeds
    metrics: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class AlignerCheckpoint:
    folder: Path
    manifest: AlignerManifest

    @classmethod
    def open(cls, folder: Path) -> "AlignerCheckpoint":
        with reading(folder):
            manifest = typed(AlignerManifest(**read_manifest(folder, ALIGNER_FORMAT, VERSION)))
            if {len(manifest.graphs), len(manifest.fingerprints)} != {len(SIDES)}:
                raise ValueError("it does not name two graphs")
            aligner_called(manifest.kind)
        return cls(folder, manifest)

    @classmethod
    def write(
        cls, path: Path, manifest: AlignerManifest, pairing: Pairing, vectors: tuple[Floats, Floats]
    ) -> "AlignerCheckpoint":
        ids = (graph.entities.ids.to_list() for graph in pairing.graphs)
        with new_folder(path) as folder:
            halves = (np.ascontiguousarray(side, np.float16) for side in vectors)
            save_file(dict(zip(SIDES, halves, strict=True)), folder / "weights.safetensors")
            write_json(folder / "vocabulary.json", dict(zip(SIDES, ids, strict=True)))
            write_json(folder / MANIFEST, {"format": ALIGNER_FORMAT, "version": VERSION, **asdict(manifest)})
        return cls(path, manifest)

    def is_current(self, pairing: Pairing, known: Known) -> bool:
        """Whether it was trained on these very graphs and decisions."""
        return (self.manifest.fingerprints, self.manifest.seeds_digest) == (fingerprints(pairing), digest(known))

    def load(self, pairing: Pairing) -> Embedded:
        """An entity that is newer than the checkpoint has no vector, and so no candidates."""
        with reading(self.folder):
            tensors, vectors = load_file(self.folder / "weights.safetensors"), []
            ids = json.loads((self.folder / "vocabulary.json").read_bytes())
            for side, graph in zip(SIDES, pairing.graphs, strict=True):
                rows = Catalog.of(pl.Series(ids[side])).numbers(graph.entities.ids)
                vectors.append(tensors[side][rows].astype(np.float32) * (rows >= 0)[:, None])
        return Embedded(pairing, vectors[0], vectors[1], self.manifest.weights, self.manifest.checked_on)


def fingerprints(pairing: Pairing) -> list[str]:
    return [graph.fingerprint for graph in pairing.graphs]


def digest(known: Known) -> str:
    return hashlib.sha256(
        b"|".join(p.astype("<i4").tobytes() for p in (known.same, known.different, known.alone))
    ).hexdigest()[:20]


def aligner_checkpoints(workspace: Workspace, *names: str) -> list[AlignerCheckpoint]:
    """Those of two graphs in this order, or all that have one graph on either side. The user's newest come first."""

    def has(checkpoint: AlignerCheckpoint, name: str, side: int) -> bool:
        found = checkpoint.manifest
        return workspace.is_graph_of(name, checkpoint.folder, found.graphs[side], found.fingerprints[side])

    own = [
        checkpoint
        for checkpoint in workspace.opened(AlignerCheckpoint.open, aligners=True)[0]
        if (all if names[1:] else any)(has(checkpoint, name, side) for side, name in enumerate((names[0], names[-1])))
    ]
    return sorted(own, key=lambda c: (not is_bundled(c.folder), c.manifest.created), reverse=True)


def open_pairing(
    workspace: Workspace, left: str, right: str, with_names: bool = True, one_to_one: bool = True
) -> Pairing:
    graphs = workspace.graph(left), workspace.graph(right)
    return Pairing(*graphs, workspace.home / "cache", with_names, one_to_one, workspace.read_only)


def untrained(kind: str, pairing: Pairing) -> Aligner:
    return UNTRAINED[aligner_called(kind).name](pairing)
