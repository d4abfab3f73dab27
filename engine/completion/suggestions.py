"""What a model can say about one entity without being asked a question."""

import numpy as np

from engine.arrays import Floats, int_rows
from engine.completion.predictor import ASKED, Predictor
from engine.graph.facts import inverse
from engine.graph.graph import Graph, Triple
from engine.graph.readers.triples import PARTS

RELATIONS_ASKED = 8
LEAST_PROBABILITY = 0.3


def likely_facts(
    predictor: Predictor, entity: int, relations: list[int], most: int = 6
) -> dict[Triple, float]:
    """New facts about an entity with their probabilities, along `relations` or else those that suit it."""
    count = len(predictor.graph.relations)
    fits = predictor.graph.profile.fit_of_all(entity)
    suited = [r for r in np.argsort(-fits, kind="stable") if not relations or r % count in relations]
    questions = [
        (entity, r, ASKED) if r < count else (ASKED, r - count, entity) for r in suited[:RELATIONS_ASKED]
    ]
    answers = predictor.answer(int_rows(questions, 3), top=2).sort("probability", descending=True)
    likely = answers.filter(answers["probability"] >= LEAST_PROBABILITY).head(most)
    return {Triple(*row[:3]): row[3] for row in likely.select(*PARTS, "probability").rows()}


def similar_entities(graph: Graph, vectors: Floats | None, entity: int, most: int = 8) -> dict[int, float]:
    """The nearest entities with their cosines: by a model's unit vectors, or else by the facts that they share."""
    cosines = vectors @ vectors[entity] if vectors is not None else _shared_facts(graph, entity)
    cosines[entity] = 0
    nearest = np.argpartition(-cosines, min(most, len(cosines) - 1))[:most]
    return {
        int(other): float(cosines[other])
        for other in nearest[np.argsort(-cosines[nearest])]
        if cosines[other] > 0
    }


def _shared_facts(graph: Graph, entity: int) -> Floats:
    facts = graph.facts
    relations, targets = facts.edges_of(entity)
    _, peers = facts.answers(np.stack([targets, inverse(relations, facts.relation_count)], axis=1))
    return np.bincount(peers, minlength=facts.entity_count) / np.sqrt(
        np.maximum(facts.degrees * len(targets), 1)
    )
