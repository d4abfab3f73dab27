"""A model trained on an earlier version of the graph, answering in today's numbering."""

from dataclasses import replace

import numpy as np

from engine.arrays import Bools, Floats, Ints, int_rows
from engine.completion.ranking import UNKNOWN_TO_MODEL, Ranking
from engine.completion.scorer import Reason, Scorer, Weights
from engine.errors import LacunaError
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts, forward_triples
from engine.graph.graph import Graph, Triple

NEWER_THAN_MODEL = "The model was trained before part of this was in the graph. Train it again."


def _through(tables: tuple[Ints, Ints, Ints], rows: Ints) -> Ints:
    """Each column through its table. Queries have only the first two."""
    return int_rows(np.stack([table[column] for table, column in zip(tables, rows.T, strict=False)], 1), rows.shape[1])


class Vocabulary:
    """The entities and relations that a checkpoint knows, matched to a graph's by id."""

    def __init__(self, graph: Graph, entities: Catalog, relations: Catalog) -> None:
        self._graph, self._entities, self._relations = graph, entities, relations
        self.is_the_graphs = entities.ids.equals(graph.entities.ids) and relations.ids.equals(graph.relations.ids)
        # From the graph's numbers to the model's (-1 where it has none), and back.
        self.entities = entities.numbers(graph.entities.ids)
        forwards = relations.numbers(graph.relations.ids)
        self.relations = np.concatenate([forwards, np.where(forwards < 0, -1, forwards + len(relations))])
        self._own_entities = graph.entities.numbers(entities.ids)
        self._own_relations = graph.relations.numbers(relations.ids)

    @property
    def overlap(self) -> float:
        """The share of the model's entities that the graph has."""
        return float(np.mean(self._own_entities >= 0))

    def to_model(self, rows: Ints) -> Ints:
        """Queries or triples."""
        return _through((self.entities, self.relations, self.entities), rows)

    def own_triples(self, triples: Ints) -> Ints:
        """The model's facts in the graph's numbers."""
        return _through((self._own_entities, self._own_relations, self._own_entities), triples)

    def to_graph(self, triple: Triple) -> Triple:
        return Triple(*self.own_triples(int_rows(triple, 3))[0].tolist())

    def knows(self, rows: Ints) -> Bools:
        return self.to_model(rows).min(axis=1) >= 0

    def model_graph(self) -> Graph:
        """Today's graph, as far as the model has numbers for it."""
        if self.is_the_graphs:
            return self._graph
        splits = {name: self.to_model(rows[self.knows(rows)]) for name, rows in self._graph.splits.items()}
        entities = Catalog.of(self._entities.ids, self._graph.entities.table)
        return Graph(entities, Catalog.of(self._relations.ids, self._graph.relations.table), **splits)


class Translated(Scorer):
    """Ask it only about what the vocabulary knows. Newer entities are ranked last."""

    def __init__(self, model: Scorer, vocabulary: Vocabulary, graph: Graph, facts: Facts) -> None:
        super().__init__(Weights(), graph, facts, {})
        self._model, self._vocabulary = model, vocabulary
        self.is_slow, self.reads_text, self.coverage = model.is_slow, model.reads_text, model.coverage
        self.reads_questions, self.needs_rivals = model.reads_questions, model.needs_rivals

    def rank(self, queries: Ints) -> Ranking:
        return self._renumbered(self._model.rank(self._vocabulary.to_model(queries)))

    def rank_for_newcomer(self, newcomer: Catalog, relation: int) -> Ranking:
        if self._vocabulary.relations[relation] < 0:
            raise LacunaError(NEWER_THAN_MODEL)
        return self._renumbered(self._model.rank_for_newcomer(newcomer, int(self._vocabulary.relations[relation])))

    def rank_for_question(self, question: str, nearby: Ints) -> Ranking:
        own = self._vocabulary.entities[nearby]
        return self._renumbered(self._model.rank_for_question(question, own[own >= 0]))

    def _renumbered(self, ranking: Ranking) -> Ranking:
        columns = self._vocabulary.entities
        scores, tiers = ranking.scores.take(columns, axis=1), ranking.tiers.take(columns, axis=1)
        scores[:, columns < 0], tiers[:, columns < 0] = 0, UNKNOWN_TO_MODEL
        return Ranking(scores, tiers)

    def details(self, triples: Ints) -> dict[str, Floats]:
        return self._model.details(self._vocabulary.to_model(triples))

    def scouts(self) -> list[Scorer]:
        return [Translated(scout, self._vocabulary, self.graph, self.facts) for scout in self._model.scouts()]

    @property
    def affordable_queries(self) -> int:
        return self._model.affordable_queries

    def hunches(self, queries: Ints, pulls: Floats) -> tuple[Ints, Floats]:
        triples, strengths = self._model.hunches(self._vocabulary.to_model(queries), pulls)
        own = self._vocabulary.own_triples(forward_triples(triples, self._model.facts.relation_count))
        return own[own.min(axis=1) >= 0], strengths[own.min(axis=1) >= 0]

    def newcomer_vector(self, newcomer: Catalog) -> Floats | None:
        return self._model.newcomer_vector(newcomer)

    def text_read(self, entity: int) -> str | None:
        own = int(self._vocabulary.entities[entity])
        return self._model.text_read(own) if own >= 0 else None

    def explain(self, triple: Triple) -> list[Reason]:
        reasons = self._model.explain(Triple(*self._vocabulary.to_model(int_rows(triple, 3))[0].tolist()))
        to_graph = self._vocabulary.to_graph
        return [replace(reason, paths=[list(map(to_graph, path)) for path in reason.paths]) for reason in reasons]

    def credits(self, triple: Triple) -> dict[str, float]:
        own = self._vocabulary.to_model(int_rows(triple, 3))[0]
        return self._model.credits(Triple(*own.tolist())) if own.min() >= 0 else {}

    def entity_vectors(self) -> Floats | None:
        vectors, rows = self._model.entity_vectors(), self._vocabulary.entities
        return None if vectors is None else vectors[rows] * (rows >= 0)[:, None]
