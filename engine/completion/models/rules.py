"""Rules that a person can read: relation paths, and what peers have in common."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats, Ints, int_rows
from engine.completion.models.frequency import Frequency
from engine.completion.ranking import Ranking
from engine.completion.scorer import HUNCHES_A_QUERY, Reason, Scorer, Signal, Weights
from engine.completion.signals import peers
from engine.completion.signals.paths import END, apply_rules, rules_reaching, surest_answers, walks_to
from engine.graph.facts import Facts
from engine.graph.graph import Graph, Triple
from engine.graph.profile import MOST_GAPS
from engine.kernels import across_cores

# Each signal, and how many candidates it puts on the blend's shortlist.
NOMINEES = {
    "paths": 40, "best_path": 0, "path_length": 0, "path_flow": 15,
    "answers_of_peers": 0, "answers_of_peers_total": 25,
    "peers_of_answers": 0, "peers_of_answers_total": 25,
}  # fmt: skip
SHARPNESS = 2.0
MOST_REASONS, MOST_WALKS = 5, 3


class Rules(Scorer):
    signal_name = "Rules"

    def __init__(self, weights: Weights, graph: Graph, facts: Facts, parents: Mapping[str, Scorer]) -> None:
        super().__init__(weights, graph, facts, parents)
        self._rules = weights.tensors
        self._allows_loops = facts.allows_loops()
        self._frequency = Frequency(weights, graph, facts, parents)

    def rank(self, queries: Ints) -> Ranking:
        return Ranking.of(self.signals(queries)["score"].values)

    def signals(self, queries: Ints) -> dict[str, Signal]:
        queries = int_rows(queries, 2)
        values = np.zeros((len(NOMINEES) + 1, len(queries), self.facts.entity_count), np.float32)
        across_cores(lambda rows: self._fill(queries[rows], values[:, rows]), len(queries))
        nominees = NOMINEES | {"score": 0}
        return {name: Signal(array, nominees[name]) for name, array in zip(nominees, values, strict=True)}

    def _fill(self, queries: Ints, values: Floats) -> None:
        paths, best, lengths, flow, forward, forward_total, backward, backward_total, score = values
        rules = (self._rules[name] for name in ("offsets", "paths", "confidences"))
        apply_rules(self.facts, queries, *rules, paths, best, lengths, flow)  # type: ignore[call-arg]
        unused = np.empty((self.facts.entity_count, 4), np.int32)
        for row, (entity, relation) in enumerate(queries.tolist()):
            peers.answers_of_peers(self.facts, entity, relation, forward[row], forward_total[row], unused)
            peers.peers_of_answers(self.facts, entity, relation, -1, backward[row], backward_total[row], unused)
        loopless = np.flatnonzero(~self._allows_loops[queries[:, 1]])
        values[:, loopless, queries[loopless, 0]] = 0
        combined = paths + (forward + backward) / 2 + 0.1 * self._frequency.shares(queries)
        score[:] = SHARPNESS * np.log(combined)

    @property
    def affordable_queries(self) -> int:
        return MOST_GAPS

    def hunches(self, queries: Ints, pulls: Floats) -> tuple[Ints, Floats]:
        """From the surest path rules alone, whose cost does not grow with the number of entities."""
        rules, shape = (
            [self._rules[name] for name in ("offsets", "paths", "confidences")],
            (len(queries), HUNCHES_A_QUERY),
        )
        answers, confidences = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        across_cores(
            lambda rows: surest_answers(self.facts, queries[rows], answers[rows], confidences[rows], *rules),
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
        best, total = np.zeros((2, 2, self.facts.entity_count), np.float32)
        rules = np.empty((2, self.facts.entity_count, 4), np.int32)
        peers.answers_of_peers(self.facts, entity, relation, best[0], total[0], rules[0])
        peers.peers_of_answers(self.facts, entity, relation, candidate, best[1], total[1], rules[1])
        name, reasons = self.graph.entities.name, []
        conclusions = self._clause("A", relation, name(candidate)), self._clause(name(entity), relation, "A")
        for side, subject in enumerate((entity, candidate)):
            trait, constant, right, cases = rules[side, candidate].tolist()
            if best[side, candidate] > 0:
                sentence = f"If {self._clause('A', trait, name(constant))}, then {conclusions[side]}."
                fact = self.graph.forwards(subject, trait, constant)
                scope = self._scope(relation) if side == 0 else ""
                reasons.append(Reason(sentence, [[fact]], right, cases, float(best[side, candidate]), scope))
        return reasons

    def _scope(self, relation: int) -> str:
        """An entity with no such fact may only lack it, so it does not count against a rule."""
        return f", where {self._clause('A', relation, 'something')}"

    def _clause(self, source: str, relation: int, target: str) -> str:
        if relation >= self.facts.relation_count:
            source, target = target, source
        return f"{source} “{self.graph.relations.name(relation % self.facts.relation_count)}” {target}"
