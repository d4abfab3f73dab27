"""The known facts that most resemble a triple, as a model with vectors sees it."""

import numpy as np

from engine.completion.scorer import Scorer
from engine.graph.graph import Triple

CASES = 3


def similar_cases(scorer: Scorer, triple: Triple) -> list[Triple]:
    """Other facts of the same relation, by the summed cosines of their heads and of their tails."""
    vectors, facts = scorer.entity_vectors(), scorer.facts
    if vectors is None:
        return []
    edges = np.flatnonzero(facts.relations == triple.relation)
    heads, tails = np.searchsorted(facts.offsets, edges, "right") - 1, facts.targets[edges]
    is_other = (heads != triple.head) | (tails != triple.tail)
    heads, tails = heads[is_other], tails[is_other]
    likeness = (vectors @ vectors[triple.head])[heads] + (vectors @ vectors[triple.tail])[tails]
    return [Triple(int(heads[row]), triple.relation, int(tails[row])) for row in np.argsort(-likeness)[:CASES]]
