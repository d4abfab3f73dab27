"""A model's figures on the test split."""

from typing import Any

import numpy as np

from engine.arrays import sample
from engine.completion.evaluation import PROTOCOL, classification_metrics, rank_facts
from engine.completion.negatives import plausible_negatives
from engine.completion.predictor import Predictor
from engine.errors import LacunaError

MOST_CORRUPTED = 2000


def evaluate(predictor: Predictor) -> dict[str, Any]:
    """`predictor` must be loaded with `train_only`, and trained on this very graph."""
    graph = predictor.graph
    if not len(graph.test):
        cause = "it was imported without a test file" if len(graph.valid) else "there is too little to evaluate"
        raise LacunaError(f"The graph has no test facts: {cause}. Import it with more facts, or with a test file.")
    true, false, source = graph.test, graph.test_false, "the data's own"
    if not len(false):
        true = sample(graph.test, MOST_CORRUPTED)
        false, source = plausible_negatives(graph, true, seed=0), "plausible ones of the right type"
    probabilities, _ = predictor.judge(np.concatenate([true, false]))
    classification = classification_metrics(probabilities, np.arange(len(probabilities)) < len(true))
    ranking = rank_facts(predictor.scorer, graph.test, graph.facts).metrics()
    return ranking | {"protocol": PROTOCOL} | classification | {"false_triples": source}
