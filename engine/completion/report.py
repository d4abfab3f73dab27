"""A model's figures on the test split."""

from typing import Any

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints, sample
from engine.completion.evaluation import PROTOCOL, Ranks, probability_metrics, rank_facts, tested_facts
from engine.completion.negatives import corruptions
from engine.completion.predictor import ASKED, CONSIDERED, RELATIONS_SCORED, Predictor
from engine.completion.verdicts import FALSE, TRUE, UNSURE
from engine.errors import LacunaError
from engine.graph.facts import both_ways, forward_triples

MOST_CORRUPTED, MOST_PAIRS = 2000, 700


def evaluate(predictor: Predictor, whole: bool = False) -> dict[str, Any]:
    """`predictor` must be loaded with `train_only`, and trained on this very graph.

    A slow model, or a large graph, is ranked on a sample, unless `whole` is set.
    """
    graph = predictor.graph
    if not len(graph.test):
        cause = "it was imported without a test file" if len(graph.valid) else "there is too little to evaluate"
        raise LacunaError(f"The graph has no test facts: {cause}. Import it with more facts, or with a test file.")
    facts = graph.test if whole else tested_facts(predictor.scorer, graph.test)
    ranks = rank_facts(predictor.scorer, facts, graph.facts)
    ranking = ranks.metrics() | {"listed_mrr": listed_mrr(predictor, ranks)} | relation_metrics(predictor)
    return ranking | {"protocol": PROTOCOL} | verdict_metrics(predictor)


def listed_mrr(predictor: Predictor, ranks: Ranks) -> float:
    """The MRR of the answers as they are listed, by probability. Its gain on the model's own is taken on a sample."""
    count = len(predictor.graph.relations)
    rows = sample(np.arange(len(ranks.ranks)), 2 * MOST_PAIRS)
    cases, own = both_ways(ranks.triples, count)[rows], ranks.ranks[rows]
    questions = forward_triples(np.where([False, False, True], ASKED, cases), count)
    listed = _listed_ranks(predictor, questions, forward_triples(cases, count), CONSIDERED)
    listed = np.where(np.isnan(listed), own, listed)  # an answer beyond those that are sorted keeps its place
    return ranks.mrr + float(np.mean(1 / listed - 1 / own))


def verdict_metrics(predictor: Predictor) -> dict[str, Any]:
    """On the test facts and about as many false triples. An `unsure` verdict is not a right one."""
    graph = predictor.graph
    true, false, source = graph.test, graph.test_false, "the data's own"
    if not len(false):
        true = sample(graph.test, MOST_CORRUPTED)
        false, source = corruptions(graph, true, seed=0)[1], "plausible ones of the right type"
    triples, is_true = np.concatenate([true, false]), np.arange(len(true) + len(false)) < len(true)
    judged = predictor.judge(triples)
    verdicts = np.array(predictor.verdicts(triples, judged)[0])
    figures = {
        "triples": len(triples),
        "accuracy": float(np.mean(verdicts == np.where(is_true, TRUE, FALSE))),
        "unsure": float(np.mean(verdicts == UNSURE)),
        "facts_called_false": float(np.mean(verdicts[is_true] == FALSE)),
        "false_called_true": float((verdicts[~is_true] == TRUE).sum() / max(len(false), 1)),
        "false_triples": source,
    }
    if predictor.calibration.labelled:  # only that fit is made for a set in which half of the triples are true
        chances = np.where(np.isnan(judged.by_labels), judged.probabilities, judged.by_labels)
        figures |= probability_metrics(chances, is_true)
    return figures


def relation_metrics(predictor: Predictor) -> dict[str, float]:
    """How often the relation comes first, with the pair's other true relations set aside."""
    facts = sample(predictor.graph.test, MOST_PAIRS)
    ranks = _listed_ranks(predictor, np.where([False, True, False], ASKED, facts), facts, RELATIONS_SCORED)
    return {"relation_hits@1": float(np.mean(ranks == 1))}


def _listed_ranks(predictor: Predictor, questions: Ints, wanted: Ints, top: int) -> Floats:
    """The filtered rank of each `wanted` triple (n, 3) among the `top` answers to its question, or NaN beyond them."""
    answers = predictor.answer(questions, top)
    triples = answers["head", "relation", "tail"].to_numpy()
    is_wanted = (triples == wanted[answers["question"].to_numpy()]).all(axis=1)
    rivals = answers.with_columns(is_wanted=is_wanted).filter(is_wanted | ~predictor.graph.facts.contains(triples))
    found = rivals.with_columns(rank=pl.int_range(1, pl.len() + 1).over("question")).filter("is_wanted")
    ranks = np.full(len(questions), np.nan)
    ranks[found["question"].to_numpy()] = found["rank"].to_numpy()
    return ranks
