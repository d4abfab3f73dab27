"""What a model can say about entities without being asked a question."""

import numpy as np
import polars as pl

from engine.arrays import Floats, highest, int_rows, principal_plane
from engine.completion.predictor import ASKED, Predictor
from engine.graph.facts import inverse
from engine.graph.graph import Graph, Triple
from engine.graph.readers.triples import PARTS

RELATIONS_ASKED = 8
LEAST_PROBABILITY = 0.3


def likely_facts(predictor: Predictor, entity: int, relations: list[int], most: int = 6) -> dict[Triple, float]:
    """New facts about an entity, the likeliest first, along `relations` or else those that suit it."""
    count = len(predictor.graph.relations)
    fits = predictor.graph.profile.fit_of_all(entity)
    suited = [r for r in np.argsort(-fits, kind="stable") if not relations or r % count in relations]
    questions = [(entity, r, ASKED) if r < count else (ASKED, r - count, entity) for r in suited[:RELATIONS_ASKED]]
    answers = predictor.answer(int_rows(questions, 3), top=most).filter(pl.col("probability") >= LEAST_PROBABILITY)
    likeliest = answers.sort("probability", descending=True, maintain_order=True).head(most)
    return {Triple(*row[:3]): row[3] for row in likeliest.select(*PARTS, "probability").rows()}


def likelier_rival(predictor: Predictor, triple: Triple) -> Triple | None:
    """Where a relation has one answer as a rule: the known one, or else the best new one, if that is another."""
    count = len(predictor.graph.relations)
    has_one_tail, has_one_head = predictor.profile.is_single_valued(triple.relation + np.array([0, count]))
    if not (has_one_tail or has_one_head):
        return None
    question = triple._replace(tail=ASKED) if has_one_tail else triple._replace(head=ASKED)
    best = predictor.answer(int_rows(question, 3), top=1, with_known=True).select(PARTS).head(1).rows()
    return next((Triple(*row) for row in best if row != triple), None)


def similar_entities(graph: Graph, vectors: Floats | None, entity: int, most: int = 8) -> dict[int, float]:
    """The nearest entities with their cosines: by a model's unit vectors, or else by the facts that they share."""
    cosines = vectors @ vectors[entity] if vectors is not None else _shared_facts(graph, entity)
    cosines[entity] = 0
    return {int(other): float(cosines[other]) for other in highest(cosines, most) if cosines[other] > 0}


def embedding_map(graph: Graph, vectors: Floats, most: int = 2500) -> pl.DataFrame:
    """The best-connected entities along their vectors' first two principal axes."""
    chosen = graph.profile.best_connected[:most]
    x, y = principal_plane(vectors[chosen])
    return (
        graph.entities.table[chosen].select("id", "name").with_columns(type=graph.entities.main_types[chosen], x=x, y=y)
    )


def _shared_facts(graph: Graph, entity: int) -> Floats:
    facts = graph.facts
    relations, targets = facts.edges_of(entity)
    _, peers = facts.answers(np.stack([targets, inverse(relations, facts.relation_count)], axis=1))
    return np.bincount(peers, minlength=facts.entity_count) / np.sqrt(np.maximum(facts.degrees * len(targets), 1))
