"""The known facts that most resemble a triple, as a model with vectors sees it."""

import numpy as np

from engine.arrays import highest
from engine.completion.scorer import Scorer
from engine.graph.graph import Triple

CASES = 3
MOST_HEADS = 20_000  # the most similar ones, whose facts are compared


def similar_cases(scorer: Scorer, triple: Triple) -> list[Triple]:
    """Other facts of the same relation, by the summed cosines of their heads and of their tails."""
    vectors, facts = scorer.entity_vectors(), scorer.facts
    if vectors is None:
        return []
    askers, place = scorer.graph.profile_of(facts).askers, triple.relation
    heads = askers.indices[askers.indptr[place] : askers.indptr[place + 1]]
    of_head, of_tail = vectors[[triple.head, triple.tail]] @ vectors.T
    heads = heads[highest(of_head[heads], MOST_HEADS)]
    rows, tails = facts.answers(np.column_stack([heads, np.full_like(heads, triple.relation)]))
    is_other = (heads[rows] != triple.head) | (tails != triple.tail)
    heads, tails = heads[rows[is_other]], tails[is_other]
    best = highest(of_head[heads] + of_tail[tails], CASES)
    return [Triple(int(heads[row]), triple.relation, int(tails[row])) for row in best]
