"""Rules that a person can read: relation paths, and what peers have in common."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Bools, Floats, Ints, SparseRows, int_rows
from engine.completion.models.frequency import Frequency
from engine.completion.ranking import Ranking
from engine.completion.scorer import HUNCHES_A_QUERY, Reason, Scorer, Weights
from engine.completion.signals.paths import END, LONGEST, apply_rules, rules_reaching, surest_answers, walks_to
from engine.completion.signals.peers import SMOOTHING, UNWATCHED, answers_of_peers, peers_of_answers
from engine.completion.signals.signal import DenseSignal, Signal, SparseSignal
from engine.completion.signals.tally import ANSWERS_OF_PEERS, PATHS, PEERS_OF_ANSWERS, RESULTS, Tally, clear, new_tally
from engine.graph.facts import Facts
from engine.graph.graph import Graph, Triple
from engine.graph.profile import MOST_GAPS
from engine.kernels import across_cores, kernel

# Each signal, in the order of the tally's columns, and how many candidates it puts on the blend's shortlist.
NOMINEES = {
    "paths": 40, "best_path": 0, "path_length": 0, "path_flow": 15,
    "answers_of_peers": 0, "answers_of_peers_total": 25,
    "peers_of_answers": 0, "peers_of_answers_total": 25,
}  # fmt: skip
SHARPNESS, FREQUENCY_WEIGHT = 2.0, 0.1
MOST_REASONS, MOST_WALKS = 5, 3


class Rules(Scorer):
    signal_name = "Rules"

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._rules = weights.tensors
        offsets = weights.shaped("offsets", 2 * facts.relation_count + 1)
        if np.diff(offsets, prepend=0).min() < 0:
            raise ValueError("the rules are out of order")
        self._paths = offsets, weights.shaped("paths", offsets[-1], LONGEST), weights.shaped("confidences", offsets[-1])
        self._allows_loops = graph.profile_of(facts).allows_loops
        self._frequency = Frequency(weights, graph, facts, parents)

    def rank(self, queries: Ints) -> Ranking:
        return Ranking.of(self._fired(queries)[0])

    def signals(self, queries: Ints) -> dict[str, Signal]:
        scores, reached = self._fired(queries)
        offsets = np.cumsum([0, *(len(entities) for entities, _ in reached)])
        entities, columns = (np.concatenate(parts, axis=-1) for parts in zip(*reached, strict=True))
        signals = {
            name: SparseSignal(SparseRows(offsets, entities, values), nominees)
            for (name, nominees), values in zip(NOMINEES.items(), columns, strict=True)
        }
        return {**signals, "score": DenseSignal(scores, 0)}

    def _fired(self, queries: Ints) -> tuple[Floats, list[tuple[Ints, Floats]]]:
        """Every entity's score. And for each query, the entities that rules reach, with a row for each signal."""
        queries = int_rows(queries, 2)
        scores = self._frequency.log_shares(queries, FREQUENCY_WEIGHT, SHARPNESS)

        def fire(rows: slice) -> list[tuple[Ints, Floats]]:
            tally, reached = new_tally(self.facts.entity_count), []
            for (entity, relation), own in zip(queries[rows].tolist(), scores[rows], strict=True):
                entities, values = _fire(self.facts, entity, relation, tally, self._allows_loops, *self._paths)
                evidence = values[PATHS] + (values[ANSWERS_OF_PEERS] + values[PEERS_OF_ANSWERS]) / 2
                own[entities] = SHARPNESS * np.log(evidence + np.exp(own[entities] / SHARPNESS))
                reached.append((entities, values))
            return reached

        return scores, [own for part in across_cores(fire, len(queries)) for own in part]

    @property
    def affordable_queries(self) -> int:
        return MOST_GAPS

    def hunches(self, queries: Ints, pulls: Floats) -> tuple[Ints, Floats]:
        """From the surest path rules alone, whose cost does not grow with the number of entities."""
        shape = len(queries), HUNCHES_A_QUERY
        answers, confidences = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        across_cores(
            lambda rows: surest_answers(self.facts, queries[rows], answers[rows], confidences[rows], *self._paths),
            len(queries),
        )
        rows, places = np.nonzero(confidences)
        strengths = confidences[rows, places] * np.minimum(pulls[rows], 1) ** 0.25  # a sure rule needs little pull
        return int_rows(np.column_stack([queries[rows], answers[rows, places]]), 3), strengths

    def explain(self, triple: Triple) -> list[Reason]:
        reasons = self._path_reasons(triple) + self._peer_reasons(triple)
        return sorted(reasons, key=lambda reason: -(reason.confidence or 0))

    def _path_reasons(self, triple: Triple) -> list[Reason]:
        rules, (first, last) = self._rules, self._rules["offsets"][triple.relation : triple.relation + 2]
        firing = first + np.flatnonzero(
            rules_reaching(self.facts, triple.head, rules["paths"][first:last], triple.tail)
        )
        reasons = []
        # With a symmetric relation, one rule fires in several spellings. The best stands for them all.
        spellings = np.where(rules["paths"][firing] == END, END, rules["paths"][firing] % self.facts.relation_count)
        for rule in firing[np.sort(np.unique(spellings, axis=0, return_index=True)[1])][:MOST_REASONS]:
            path = rules["paths"][rule]
            walks = walks_to(self.facts, triple.head, path, triple.tail, MOST_WALKS)
            facts = [[self.graph.forwards(*edge) for edge in walk] for walk in walks]
            right, cases, confidence = (rules[name][rule].item() for name in ("right", "cases", "confidences"))
            sentence = self._path_rule(path[path != END], triple.relation)
            reasons.append(Reason(sentence, facts, right, cases, confidence, self._scope(triple.relation)))
        return reasons

    def _path_rule(self, path: Ints, relation: int) -> str:
        names = "ABCDE"
        body = [self._clause(names[step], along, names[step + 1]) for step, along in enumerate(path)]
        return f"If {' and '.join(body)}, then {self._clause('A', relation, names[len(path)])}."

    def _peer_reasons(self, triple: Triple) -> list[Reason]:
        entity, relation, candidate = triple
        tally = new_tally(self.facts.entity_count)
        rules = [find(self.facts, entity, relation, tally, candidate) for find in (answers_of_peers, peers_of_answers)]
        name, reasons = self.graph.entities.name, []
        conclusions = self._clause("A", relation, name(candidate)), self._clause(name(entity), relation, "A")
        for side, subject in enumerate((entity, candidate)):
            trait, constant, right, cases = rules[side]
            if right:
                sentence = f"If {self._clause('A', trait, name(constant))}, then {conclusions[side]}."
                fact = self.graph.forwards(subject, trait, constant)
                scope = self._scope(relation) if side == 0 else ""
                reasons.append(Reason(sentence, [[fact]], right, cases, right / (cases + SMOOTHING), scope))
        return reasons

    def _scope(self, relation: int) -> str:
        """An entity with no such fact may only lack it, so it does not count against a rule."""
        return f", where {self._clause('A', relation, 'something')}"

    def _clause(self, source: str, relation: int, target: str) -> str:
        if relation >= self.facts.relation_count:
            source, target = target, source
        return f"{source} “{self.graph.relations.name(relation % self.facts.relation_count)}” {target}"


@kernel
def _fire(
    facts: Facts, entity: int, relation: int, tally: Tally, allows_loops: Bools,
    offsets: Ints, paths: Ints, confidences: Floats,
) -> tuple[Ints, Floats]:  # fmt: skip
    clear(tally)
    apply_rules(facts, entity, relation, tally, offsets, paths, confidences)
    answers_of_peers(facts, entity, relation, tally, UNWATCHED)
    peers_of_answers(facts, entity, relation, tally, UNWATCHED)
    if tally.rows[entity] >= 0 and not allows_loops[relation]:
        tally.values[tally.rows[entity]] = 0
    values = np.empty((RESULTS, tally.size[0]), np.float32)
    for row in range(tally.size[0]):
        for column in range(RESULTS):
            values[column, row] = tally.values[row, column]
    return tally.entities[: tally.size[0]].copy(), values
