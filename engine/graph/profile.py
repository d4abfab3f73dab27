"""Which relations suit which entities, judged by how the graph uses them."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from engine.arrays import Floats, Ints, int_rows, ranges
from engine.graph.catalog import Catalog
from engine.graph.facts import Facts


class Profile:
    """An entity's traits are its types and the relations that it has, in either direction."""

    def __init__(self, facts: Facts, entities: Catalog) -> None:
        self._facts = facts
        self._usage = facts.relation_usage()
        has = self._usage.sign()
        self._traits = sparse.hstack([has, _type_matrix(entities)], format="csr")
        self.users: Floats = has.sum(axis=0)  # for each relation, how many entities have it
        self._base_rates = (self.users + 0.5) / (facts.entity_count + 1)
        self._trait_sizes = self._traits.sum(axis=0)
        self._together = (self._traits.T @ has).tocsr()

    def fit(self, queries: Ints) -> Floats:
        """How often entities like this one have this relation: the mean over the entity's traits."""
        entities, relations = queries[:, 0], queries[:, 1]
        rows, positions = ranges(self._traits.indptr[entities], self._traits.indptr[entities + 1])
        traits, base_rates = self._traits.indices[positions], self._base_rates[relations]
        together = self._together[traits, relations[rows]] if len(rows) else np.zeros(0)
        shares = (together + base_rates[rows]) / (self._trait_sizes[traits] + 1)
        counts = np.bincount(rows, minlength=len(queries))
        return np.where(counts, np.bincount(rows, shares, len(queries)) / np.maximum(counts, 1), base_rates)

    def fit_of_all(self, entity: int) -> Floats:
        """`fit` of one entity with every relation, forwards and then backwards."""
        relations = np.arange(len(self.users))
        return self.fit(np.stack([np.full_like(relations, entity), relations], 1))

    def lift(self, queries: Ints) -> Floats:
        """`fit` as a multiple of its value for just any entity."""
        return self.fit(queries) / self._base_rates[queries[:, 1]]

    @cached_property
    def several_answers(self) -> Floats:
        """For each relation, the share of its users that have more than one answer."""
        return ((self._usage > 1).sum(axis=0) + 0.5) / (self.users + 1)

    def likely_gaps(self, count: int) -> Ints:
        """Queries worth asking, one a relation: well-connected entities that lack what their peers have."""
        entities = np.argsort(-self._facts.degrees, kind="stable")[:300]
        relations = np.argsort(-self.users[: self._facts.relation_count], kind="stable")[:12]
        grid = int_rows(np.stack(np.meshgrid(entities, relations), -1), 2)
        lacking = np.where(self._facts.answer_counts(grid), 0.1, 1)
        promise = (np.round(self.fit(grid), 1) * lacking).reshape(len(relations), -1)
        gaps = []
        for row in np.argsort(-promise.max(axis=1), kind="stable")[:count]:
            column = promise[row].argmax()
            gaps.append((entities[column], relations[row]))
            promise[:, column] = -1
        return int_rows(gaps, 2)


def _type_matrix(entities: Catalog) -> sparse.csr_array:
    pairs = entities.table.select("types").with_row_index().explode("types").drop_nulls()
    columns = pairs["types"].cast(pl.Enum(entities.type_names)).to_physical().to_numpy().astype(np.int32)
    ones = np.ones(pairs.height, np.float32)
    return sparse.csr_array(
        (ones, (pairs["index"].to_numpy(), columns)), (len(entities), len(entities.type_names))
    )
