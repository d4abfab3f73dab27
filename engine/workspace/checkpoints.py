"""A trained model on disk: an immutable folder of JSON and safetensors."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save_file

from engine.completion.calibration import Calibration
from engine.completion.evaluation import Ranks
from engine.completion.registry import KINDS
from engine.completion.scorer import Weights
from engine.completion.translated import Vocabulary
from engine.errors import LacunaError
from engine.graph.catalog import Catalog
from engine.graph.graph import Graph
from engine.workspace.files import MANIFEST, new_folder, read_manifest, reading, typed, write_json

FORMAT, VERSION = "Lacuna checkpoint", 4


@dataclass(frozen=True)
class Manifest:
    kind: str
    graph: str
    fingerprint: str
    created: str
    preset: str
    settings: dict[str, Any]
    seed: int
    device: str
    seconds: float  # of training, calibration and evaluation, the parents' included
    parents: dict[str, str] = field(default_factory=dict)  # each one's kind, and its folder beside this one
    waiting: list[str] = field(default_factory=list)  # what was left out for want of a download
    metrics: dict[str, Any] = field(default_factory=dict)
    revision: str = ""  # that of the graph: which verdicts on its facts the model has learned
    warm_from: list[str] = field(default_factory=list)  # the fingerprints of earlier graphs that the weights have seen

    @property
    def fraction(self) -> float:
        """The share of the training facts that it was given."""
        return self.settings.get("fraction", 1.0)


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path) -> "Checkpoint":
        with reading(folder):
            manifest = typed(Manifest(**read_manifest(folder, FORMAT, VERSION)))
            if manifest.kind not in KINDS:
                raise LacunaError(
                    f"{folder} is a “{manifest.kind}” model, which this Lacuna lacks. Upgrade to open it."
                )
            if any(Path(name).name != name or name in ("", "..", folder.name) for name in manifest.parents.values()):
                raise ValueError("its parents are not beside it")
        return cls(folder, manifest)

    @classmethod
    def write(
        cls, path: Path, manifest: Manifest, graph: Graph, weights: Weights, calibration: Calibration, ranks: Ranks
    ) -> "Checkpoint":
        vocabulary = {"entities": graph.entities.ids.to_list(), "relations": graph.relations.ids.to_list()}
        tensors = {name: np.ascontiguousarray(tensor) for name, tensor in weights.tensors.items()}
        with new_folder(path) as folder:
            save_file(tensors, folder / "weights.safetensors")
            save_file(asdict(ranks), folder / "test-ranks.safetensors")
            write_json(folder / "model.json", weights.details)
            write_json(folder / "vocabulary.json", vocabulary)
            write_json(folder / "calibration.json", asdict(calibration))
            write_json(folder / MANIFEST, {"format": FORMAT, "version": VERSION, **asdict(manifest)})
        return cls(path, manifest)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def size(self) -> int:
        """In bytes, the parents' included."""
        return sum(file.stat().st_size for checkpoint in self.family() for file in checkpoint.folder.iterdir())

    def family(self) -> list["Checkpoint"]:
        """Itself, and every ancestor that is still there."""
        parents = (self.folder.with_name(name) for name in self.manifest.parents.values())
        ancestors = [own for path in parents if path.exists() for own in Checkpoint.open(path).family()]
        return list({checkpoint.folder: checkpoint for checkpoint in (self, *ancestors)}.values())

    def is_stale(self, graph: Graph) -> bool:
        return self.manifest.fingerprint != graph.fingerprint

    def cautions(self, name: str, graph: Graph) -> list[str]:
        """What to tell whoever asks it about this graph."""
        return [f"The model is stale: “{name}” has changed since it was trained."] * self.is_stale(graph)

    def summary(self) -> str:
        manifest = self.manifest
        lines = [f"Trained {manifest.kind} on {manifest.graph} in {manifest.seconds:.0f} s: {self.folder}"]
        if any(checkpoint.manifest.warm_from for checkpoint in self.family()):
            lines.append("It started warm, from a model of the graph as it was before.")
        if test := manifest.metrics.get("test"):
            lines.append(f"Test MRR {test['mrr']:.3f}, Hits@1 {test['hits@1']:.3f}, Hits@10 {test['hits@10']:.3f}")
        return "\n".join(lines + [f"Trained without the text model. {reason}" for reason in manifest.waiting])

    def parents(self) -> Mapping[str, "Checkpoint"]:
        return {kind: Checkpoint.open(self.folder.with_name(name)) for kind, name in self.manifest.parents.items()}

    def weights(self) -> Weights:
        with reading(self.folder):
            return Weights(load_file(self.folder / "weights.safetensors"), self.details())

    def details(self) -> dict[str, Any]:
        with reading(self.folder):
            return self._json("model")

    def test_ranks(self) -> Ranks:
        with reading(self.folder):
            stored = load_file(self.folder / "test-ranks.safetensors")
            return Ranks(stored["triples"], stored["ranks"], stored["shortlisted"])

    def calibration(self) -> Calibration:
        with reading(self.folder):
            return Calibration.from_json(self._json("calibration"))

    def vocabulary(self, graph: Graph) -> Vocabulary:
        with reading(self.folder):
            ids = self._json("vocabulary")
            return Vocabulary(graph, *(Catalog(pl.DataFrame({"id": ids[part]})) for part in ("entities", "relations")))

    def _json(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.json").read_bytes())


def relabel(checkpoint: Path, name: str, new_name: str) -> None:
    """The one change that a checkpoint ever has: the name of its graph."""
    manifest = json.loads((checkpoint / MANIFEST).read_bytes())
    if "graphs" in manifest:
        manifest["graphs"] = [new_name if graph == name else graph for graph in manifest["graphs"]]
    else:
        manifest["graph"] = new_name
    write_json(checkpoint / MANIFEST, manifest)


def current(models: Mapping[str, Checkpoint], graph: Graph) -> dict[str, Checkpoint]:
    """Those that are not stale, and so can be compared."""
    return {kind: model for kind, model in models.items() if not model.is_stale(graph)}
