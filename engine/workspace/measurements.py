"""A model's ranks of the test facts, on the graph as it stands. `lacuna evaluate` measures the same."""

from dataclasses import asdict
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from engine.completion.evaluation import Ranks, rank_facts, tested_facts
from engine.graph.graph import Graph
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.files import digest_of, write_file
from engine.workspace.home import Home
from engine.workspace.loading import load_predictor

VERSION = 1


def stored_ranks(home: Home, checkpoint: Checkpoint, graph: Graph) -> Ranks | None:
    """None if people have added or removed facts since the model was last measured."""
    if checkpoint.manifest.revision == graph.revision:
        return checkpoint.test_ranks()
    try:
        return Ranks(**load_file(_path(home, checkpoint, graph)))
    except (OSError, SafetensorError):
        return None


def current_ranks(home: Home, checkpoint: Checkpoint, graph: Graph) -> Ranks:
    """The model must not be stale. It is measured again if it has to be."""
    if (ranks := stored_ranks(home, checkpoint, graph)) is None:
        scorer = load_predictor(checkpoint, graph, train_only=True).scorer
        content = asdict(ranks := rank_facts(scorer, tested_facts(scorer, graph.test), graph.facts))
        if not home.read_only:
            write_file(_path(home, checkpoint, graph), lambda file: file.write(save(content)))
    return ranks


def _path(home: Home, checkpoint: Checkpoint, graph: Graph) -> Path:
    key = digest_of([checkpoint.name, checkpoint.manifest.created, graph.fingerprint, graph.revision])
    return home.home / "cache" / f"ranks-{VERSION}-{key}.safetensors"
