"""A model's figures on the test split."""

from typing import Any

import numpy as np
import polars as pl

from engine.arrays import sample
from engine.completion.calibration import RELATIONS_SCORED
from engine.completion.evaluation import PROTOCOL, classification_metrics, rank_facts, tested_facts
from engine.completion.negatives import corruptions
from engine.completion.predictor import ASKED, Predictor
from engine.errors import LacunaError

MOST_CORRUPTED, MOST_PAIRS = 2000, 700


def evaluate(predictor: Predictor, whole: bool = False) -> dict[str, Any]:
    """`predictor` must be loaded with `train_only`, and trained on this very graph.

    A slow model, or a large graph, is ranked on a sample, unless `whole` is set.
    """
    graph = predictor.graph
    if not len(graph.test):
        cause = "it was imported without a test file" if len(graph.valid) else "there is too little to evaluate"
        raise LacunaError(f"The graph has no test facts: {cause}. Import it with more facts, or with a test file.")
    true, false, source = graph.test, graph.test_false, "the data's own"
    if not len(false):
        true = sample(graph.test, MOST_CORRUPTED)
        false, source = corruptions(graph, true, seed=0)[1], "plausible ones of the right type"
    probabilities, _ = predictor.judge(np.concatenate([true, false]))
    classification = classification_metrics(probabilities, np.arange(len(probabilities)) < len(true))
    facts = graph.test if whole else tested_facts(predictor.scorer, graph.test)
    ranking = rank_facts(predictor.scorer, facts, graph.facts).metrics() | relation_metrics(predictor)
    return ranking | {"protocol": PROTOCOL} | classification | {"false_triples": source}


def relation_metrics(predictor: Predictor) -> dict[str, float]:
    """How often the relation comes first, with the pair's other true relations set aside."""
    facts = sample(predictor.graph.test, MOST_PAIRS)
    answers = predictor.answer(np.where([False, True, False], ASKED, facts), top=RELATIONS_SCORED)
    triples = answers["head", "relation", "tail"].to_numpy()
    is_wanted = triples[:, 1] == facts[answers["question"].to_numpy(), 1]
    rivals = answers.with_columns(is_wanted=is_wanted).filter(is_wanted | ~predictor.graph.facts.contains(triples))
    firsts = rivals.group_by("question").agg(pl.col("is_wanted").first())
    return {"relation_hits@1": int(firsts["is_wanted"].sum()) / len(facts)}
