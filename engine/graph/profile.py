"""Which relations suit which entities, judged by how the graph uses them."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from engine.arrays import Bools, Floats, Ints, highest, int_rows, ranges, slices
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts
from engine.graph.mirrors import Mirrors

LEAST_FIT, MOST_GAPS = 0.03, 1_000_000
SECOND_ANSWERS = 0.2  # the share of its users with one, below which a relation is single-valued
MOST_LISTED = 2500  # of the best-connected entities
MISSING_SHARE = 0.1  # sets the scale of `pull`; calibration fits the share that is really missing


class Profile:
    """An entity's traits are its types and the relations that it has, in either direction."""

    def __init__(self, facts: Facts, entities: Catalog) -> None:
        self.facts = facts
        self.allows_loops = facts.allows_loops()
        self.usage = facts.relation_usage()
        has = sparse.csr_array((np.ones_like(self.usage.data), self.usage.indices, self.usage.indptr), self.usage.shape)
        self.types, self.mirrors = _type_matrix(entities), Mirrors(facts)
        self.traits = sparse.hstack([has, self.types], format="csr")
        self.users: Floats = has.sum(axis=0)  # for each relation, how many entities have it
        self._base_rates = (self.users + 0.5) / (facts.entity_count + 1)
        self._trait_sizes = self.traits.sum(axis=0)
        self._together = (self.traits.T @ has).tocsr()

    @cached_property
    def askers(self) -> sparse.csr_array:
        """`usage` as relations by entities."""
        return self.usage.T.tocsr()

    def fit(self, queries: Ints) -> Floats:
        """How often entities like this one have this relation: the mean over the entity's traits."""
        rows, sizes, together = self._trait_counts(queries)
        base_rates, counts = self._base_rates[queries[:, 1]], np.bincount(rows, minlength=len(queries))
        shares = np.bincount(rows, (together + base_rates[rows]) / (sizes + 1), len(queries))
        return np.where(counts, shares / np.maximum(counts, 1), base_rates)

    def fit_of_all(self, entity: int) -> Floats:
        """`fit` of one entity with every relation, forwards and then backwards."""
        relations = np.arange(len(self.users))
        return self.fit(np.stack([np.full_like(relations, entity), relations], 1))

    def room(self, queries: Ints) -> Floats:
        """How much room the graph leaves for one more answer, from 0 to 1.

        There is none for a city's currency, since a trait of the entity all but rules the relation out, and
        for a second capital, since hardly any entity has one more answer than this one.
        """
        rows, sizes, together = self._trait_counts(queries)
        expected = sizes * self._base_rates[queries[rows, 1]]
        for_a_first = np.ones(len(queries))
        np.minimum.at(for_a_first, rows, (together + np.exp(-expected)) / np.maximum(expected, 1))
        known = self.facts.answer_counts(queries)
        for_another = np.where(known, self.more_answers(queries[:, 1], known), 1)
        return np.minimum(for_a_first, for_another).clip(1e-5, 1)

    def pull(self, queries: Ints) -> Floats:
        """Roughly, how many answers each query lacks, if facts go missing at random."""
        return self._pull(queries[:, 1], self.facts.answer_counts(queries), self.fit(queries))

    def _pull(self, relations: Ints, known: Ints, fit: Floats) -> Floats:
        odds = np.where(known, (known + 1) * self.more_answers(relations, known), fit / (1 + MISSING_SHARE - fit))
        return MISSING_SHARE * odds

    def gaps(self, relation: int | None = None, entities: Ints | None = None) -> tuple[Ints, Floats]:
        """The queries that may lack an answer, and their `pull`, the greatest first. By default, of all entities.

        There are too many to ask `fit` of each, so here it is a product of matrices.
        """
        count = self.facts.relation_count
        relations = np.arange(2 * count) if relation is None else np.array([relation, relation + count])
        shares = (sparse.diags_array(1 / (self._trait_sizes + 1)) @ self._together[:, relations]).tocsr()
        entities = np.arange(self.facts.entity_count) if entities is None else entities
        usage, found = self.usage[:, relations], []
        for part in (entities[part] for part in slices(len(entities), 1 + 2_000_000 // len(relations))):
            traits, known = self.traits[part], usage[part].toarray().astype(np.int32)
            seen, sizes = (traits @ shares).toarray(), traits.sum(axis=1)[:, None]
            cells = rows, columns = np.nonzero((seen > LEAST_FIT * sizes) | (known > 0))
            smoothing = (traits @ (1 / (self._trait_sizes + 1)))[rows] * self._base_rates[relations[columns]]
            pulls = self._pull(relations[columns], known[cells], (seen[cells] + smoothing) / sizes[rows, 0])
            found.append((int_rows(np.column_stack([part[rows], relations[columns]]), 2), pulls))
        queries, pulls = (np.concatenate(parts) for parts in zip(*found, strict=True))
        order = highest(pulls, MOST_GAPS)
        return queries[order], pulls[order]

    def more_answers(self, relations: Ints, counts: Ints) -> Floats:
        """Of the relation's users that have at least `counts` answers, the share that have more."""
        keys, before = self._answer_counts
        first = relations.astype(np.int64) * self.facts.entity_count
        at_least, above, end = before[
            np.searchsorted(keys, [first + counts - 1, first + counts, first + self.facts.entity_count])
        ]
        return (end - above + 0.5) / (end - at_least + 1)

    def is_single_valued(self, relations: Ints) -> Bools:
        """Whether few of its users have a second answer."""
        return self.more_answers(relations, np.ones_like(relations)) < SECOND_ANSWERS

    def _trait_counts(self, queries: Ints) -> tuple[Ints, Floats, Floats]:
        """For each trait of each query's entity: the query's row, its holders, and those with the relation."""
        entities, starts = queries[:, 0], self.traits.indptr
        rows, positions = ranges(starts[entities], starts[entities + 1])
        traits = self.traits.indices[positions]
        together = self._together[traits, queries[rows, 1]] if len(rows) else np.zeros(0)
        return rows, self._trait_sizes[traits], together

    @cached_property
    def _answer_counts(self) -> tuple[Ints, Ints]:
        """Each relation with each count of answers, as one rising number; and how many queries come before each."""
        keys, queries, askers = [], [np.zeros(1, int)], self.askers
        for relation, counts in enumerate(np.split(askers.data.astype(np.int32), askers.indptr[1:-1])):
            found = np.flatnonzero(tally := np.bincount(counts))
            keys.append(relation * self.facts.entity_count + found - 1)
            queries.append(tally[found])
        return np.concatenate(keys), np.cumsum(np.concatenate(queries))

    @cached_property
    def best_connected(self) -> Ints:
        return highest(self.facts.degrees, MOST_LISTED)

    def likely_gaps(self, count: int) -> Ints:
        """Queries worth asking, one a relation: well-connected entities that lack what their peers have."""
        entities = self.best_connected[:300]
        relations = np.argsort(-self.users[: self.facts.relation_count], kind="stable")[:12]
        grid = int_rows(np.stack(np.meshgrid(entities, relations), -1), 2)
        fits = np.round(self.fit(grid), 1)
        is_gap = (self.facts.answer_counts(grid) == 0) & (fits >= 0.6)
        promise = (fits + is_gap).reshape(len(relations), -1)
        gaps = []
        for row in np.argsort(-promise.max(axis=1), kind="stable")[:count]:
            column = promise[row].argmax()
            gaps.append((entities[column], relations[row]))
            promise[:, column] = -1
        gaps.sort(key=lambda gap: self.users[gap[1] + self.facts.relation_count])  # few answers make a clear one
        return int_rows(gaps, 2)


def _type_matrix(entities: Catalog) -> sparse.csr_array:
    pairs = entities.table.select("types").with_row_index().explode("types").drop_nulls()
    columns = pairs["types"].cast(pl.Enum(entities.type_names)).to_physical().to_numpy().astype(np.int32)
    ones = np.ones(pairs.height, np.float32)
    return sparse.csr_array((ones, (pairs["index"].to_numpy(), columns)), (len(entities), len(entities.type_names)))
