"""From a checkpoint and a graph to something that answers."""

import threading
from weakref import WeakValueDictionary

from engine.completion.predictor import Predictor
from engine.completion.registry import kind_called
from engine.completion.scorer import Scorer, Weights
from engine.completion.translated import Translated
from engine.graph.facts import Facts
from engine.graph.graph import Graph
from engine.workspace.checkpoints import Checkpoint
from engine.workspace.files import reading

GROWTH, BYTES_A_FACT = 4, 80  # stored weights are widened and vectors derived from them; the facts are indexed

_scorers = WeakValueDictionary[object, Scorer]()
_locks: dict[object, threading.RLock] = {}
_weights = WeakValueDictionary[object, Weights]()


def load_predictor(checkpoint: Checkpoint, graph: Graph, train_only: bool = False) -> Predictor:
    """With `train_only`, the model behaves as if the held-out facts did not exist."""
    manifest = checkpoint.manifest

    def evidence_in(graph: Graph) -> Facts:
        return graph.with_fraction(manifest.fraction, manifest.seed).train_facts if train_only else graph.facts

    vocabulary = checkpoint.vocabulary(graph)
    model_graph = vocabulary.model_graph()
    scorer = load_scorer(checkpoint, model_graph, evidence_in(model_graph))
    if not vocabulary.is_the_graphs:
        scorer = Translated(scorer, vocabulary, graph, evidence_in(graph))
    return Predictor(scorer, checkpoint.calibration(), vocabulary, manifest.kind, train_only)


def load_scorer(checkpoint: Checkpoint, graph: Graph, facts: Facts) -> Scorer:
    """`graph` must be numbered as the checkpoint is. What is in memory already is not loaded again."""
    identity = checkpoint.folder, checkpoint.manifest.created
    with _locks.setdefault(identity, threading.RLock()):
        if (scorer := _scorers.get(key := (identity, id(facts)))) is None:  # a scorer keeps its facts, and so their id
            parents = {kind: load_scorer(parent, graph, facts) for kind, parent in checkpoint.parents().items()}
            weights = _weights[identity] = _weights.get(identity) or checkpoint.weights()
            with reading(checkpoint.folder):
                scorer = _scorers[key] = kind_called(checkpoint.manifest.kind).scorer(weights, graph, facts, parents)
    return scorer


def memory_for(checkpoint: Checkpoint, graph: Graph) -> float:
    """In bytes, generously: as if it shared nothing with any other model."""
    return GROWTH * checkpoint.size + sum(map(_adapted, checkpoint.family())) + BYTES_A_FACT * len(graph.train)


def _adapted(checkpoint: Checkpoint) -> float:
    """The encoder that adapters are loaded into, twice, as KG-BERT has it. What is not stated is as in BERT-base."""
    if not checkpoint.manifest.settings.get("adapter_rank"):
        return 0
    shape = {"vocab_size": 30_000, "hidden_size": 768, "num_hidden_layers": 12} | checkpoint.details()["architecture"]
    return 2 * 4 * shape["hidden_size"] * (shape["vocab_size"] + 12 * shape["num_hidden_layers"] * shape["hidden_size"])
