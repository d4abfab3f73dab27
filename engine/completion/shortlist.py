"""The blend's shortlist: each signal's best new candidates, and the features that describe them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy import sparse

from engine.arrays import Floats, Ints, SparseRows, int_rows, sorted_distinct
from engine.completion.ranking import LEFT_OUT, QueryBatch, Ranking, Top
from engine.completion.scorer import Scorer, Weights
from engine.completion.signals.mentions import Mentions
from engine.completion.signals.signal import DenseSignal, SparseSignal
from engine.completion.signals.traits import Traits
from engine.graph.facts import CROWD, Facts, reversed_triples
from engine.graph.graph import Graph

RANKS_COUNTED = 100
NEAR_SOURCES, NEAR_NOMINEES = 30, 15


@dataclass(frozen=True)
class Shortlist:
    """One row a candidate: first the shortlisted ones, by query, then any that were asked about."""

    rows: Ints  # the row of each candidate's query
    triples: Ints
    features: dict[str, Floats]
    size: int  # how many are shortlisted
    member_scores: dict[str, Floats]  # queries by entities


class Shortlister:
    def __init__(self, weights: Weights, graph: Graph, facts: Facts, members: Mapping[str, Scorer]) -> None:
        self._facts, self._members = facts, members
        self._breadth = weights.details.get("breadth", 1)
        self.profile = graph.profile_of(facts)
        relations = np.arange(2 * facts.relation_count)
        self._several_answers = self.profile.more_answers(relations, np.ones_like(relations))
        self._degrees = facts.degrees
        self.mentions = Mentions(weights.tensors, facts.entity_count) if "names.data" in weights.tensors else None
        self._sources: dict[str, Scorer | Mentions | Traits] = {**members}
        if self.mentions:
            self._sources["words"] = self.mentions
        if "traits.keys" in weights.tensors:
            self._sources["traits"] = Traits(weights.tensors, facts)

    def __call__(self, queries: Ints, asked: QueryBatch | None = None) -> Shortlist:
        """Triples in `asked` get features too. They are never shortlisted for being asked about."""
        signals = {
            f"{source}.{name}": signal
            for source, scorer in self._sources.items()
            for name, signal in scorer.signals(queries).items()
        }
        count = self._facts.entity_count
        tiers = np.zeros((len(queries), count), np.uint8)
        tiers[self._facts.answers(queries)] = LEFT_OUT
        loopless = np.flatnonzero(~self.profile.allows_loops[queries[:, 1]])
        tiers[loopless, queries[loopless, 0]] = LEFT_OUT
        nominated, leaders = [np.zeros(0, int)], {}

        def nominate(name: str) -> Top:
            top = signals[name].top(RANKS_COUNTED, tiers)
            leaders[name] = top.scores
            rows, places = np.nonzero(
                _worth_nominating(name, top.scores[:, : round(self._breadth * signals[name].nominees)])
            )
            nominated.append(rows * count + top.entities[rows, places])
            return top

        tops = {name: nominate(name) for name, signal in signals.items() if signal.nominees}
        for name in sorted(tops.keys() & {"complex.score", "text.score"}):
            signals[near := name.replace("score", "near")] = SparseSignal(self._near(tops[name]), NEAR_NOMINEES)
            nominate(near)
        links = self._facts.adjacency(queries[:, 0])
        signals["graph.links"] = SparseSignal(SparseRows.of(links), 0)
        is_walkable = self._degrees[queries[:, [0]]] <= CROWD
        signals["graph.two_steps"] = SparseSignal(self._passed_on((links.sign() * is_walkable).tocsr()), 0)
        rows, candidates = np.divmod(sorted_distinct(np.concatenate(nominated)), count)
        size = len(rows)
        if asked:
            rows, candidates = (np.concatenate([rows, asked.rows]), np.concatenate([candidates, asked.candidates]))
        triples = int_rows(np.column_stack([queries[rows], candidates]), 3)

        features = self._graph_features(queries, rows, triples)
        for name, signal in signals.items():
            features[name] = values = signal.at(rows, candidates)
            if name in leaders:
                features[f"{name}.gap"] = np.nan_to_num(leaders[name][rows, 0] - values, neginf=0)
                features[f"{name}.rank"] = (leaders[name][rows] > values[:, None]).sum(axis=1, dtype=np.float32)
        member_scores = {member: cast(DenseSignal, signals[f"{member}.score"]).values for member in self._members}
        for member, scores in member_scores.items():
            features[f"{member}.share"] = features[f"{member}.score"] - Ranking(scores, tiers).log_totals()[rows]
        for source, scorer in self._sources.items():
            features |= {f"{source}.{name}": values for name, values in scorer.features(triples).items()}
        return Shortlist(rows, triples, features, size, member_scores)

    def _near(self, top: Top) -> SparseRows:
        """A model's best answers pass their shares to their neighbours: a wrong one is often next to the right."""
        rows, places = np.nonzero(top.entities[:, :NEAR_SOURCES] >= 0)
        shares = np.exp(top.scores[rows, places] - top.scores[rows, 0])
        shares /= np.bincount(rows, shares)[rows]
        shape = len(top.scores), self._facts.entity_count
        return self._passed_on(sparse.csr_array((shares, (rows, top.entities[rows, places])), shape))

    def _passed_on(self, shares: sparse.csr_array) -> SparseRows:
        """Each entity gives its share to all of its neighbours, divided by the root of its degree."""
        degrees = self._degrees[shares.indices]
        shares.data = (shares.data * (degrees <= CROWD) / np.sqrt(np.maximum(degrees, 1))).astype(np.float32)
        shares.eliminate_zeros()
        givers, columns = np.unique(shares.indices, return_inverse=True)
        of_givers = sparse.csr_array((shares.data, columns, shares.indptr), (shares.shape[0], len(givers)))
        return SparseRows.of(of_givers @ self._facts.adjacency(givers).sign())

    def _graph_features(self, queries: Ints, rows: Ints, triples: Ints) -> dict[str, Floats]:
        entities, relations, candidates = triples.T
        backwards = reversed_triples(triples, self._facts.relation_count)
        features = {
            "relation": relations,
            "degree": self._degrees[entities],
            "candidate_degree": self._degrees[candidates],
            "known_answers": self._facts.answer_counts(queries)[rows],
            "candidate_uses": self._facts.answer_counts(backwards),
            "candidate_fit": self.profile.fit(backwards),
            "several_answers": self._several_answers[relations],
            "several_askers": self._several_answers[backwards[:, 1]],
            "itself": entities == candidates,
        }
        return {f"graph.{name}": values.astype(np.float32) for name, values in features.items()}


def _worth_nominating(name: str, best_scores: Floats) -> np.ndarray:
    """A model's score ranks everything. Any other signal is silent where it is zero."""
    return best_scores > (-np.inf if name.endswith(".score") else 0)
