"""What an alignment is for: the facts that the right graph adds to the left, and the two as one graph."""

import numpy as np
import polars as pl

from engine.alignment.aligner import Pairing
from engine.alignment.known import NOBODY, partners_in
from engine.alignment.relations import agreeing_relations
from engine.arrays import Ints, int_rows
from engine.graph.catalog import Catalog
from engine.graph.graph import Graph
from engine.graph.readers.descriptions import merged
from engine.graph.readers.triples import PARTS
from engine.graph.writers import entity_table
from engine.text.words import has_text
from engine.wording import counted


class Merger:
    """Paired entities and aligned relations take the left graph's ids. The others keep their own.

    Under the rule of one partner each, an entity that has several is merged with none.
    """

    def __init__(self, pairing: Pairing, pairs: Ints, names: tuple[str, str]) -> None:
        left, right = self._left, self._right = pairing.graphs
        self._names = names
        is_contested = np.any([np.bincount(side)[side] > 1 for side in pairs.T], axis=0) & pairing.one_to_one
        self.left_out, pairs = int(is_contested.sum()), pairs[~is_contested]
        aligned = agreeing_relations(pairing, pairs).filter("is_aligned")
        entities = partners_in(pairs, 1, len(right.entities))
        relations = partners_in(aligned["left", "right"].to_numpy(), 1, len(right.relations))
        namesakes = left.relations.numbers(right.relations.ids)
        is_wordy = right.relations.ids.str.contains(r"^\D+$").to_numpy()
        relations = np.where((relations == NOBODY) & is_wordy, namesakes, relations)
        self._entities, entity_numbers = _united(left.entities, right.entities, entities, names[1])
        self._relations, relation_numbers = _united(left.relations, right.relations, relations, names[1])
        self._own, self._theirs = (np.unique(g.triples, axis=0) for g in (left, right))
        heads, along, tails = self._theirs.T
        translated = np.column_stack([entity_numbers[heads], relation_numbers[along], entity_numbers[tails]])
        is_reversed = np.isin(along, aligned.filter("is_reversed")["right"].to_numpy())
        self._translated = int_rows(np.where(is_reversed[:, None], translated[:, ::-1], translated), 3)
        self._graph = Graph(self._entities, self._relations, self._own)
        self._is_new = ~self._graph.facts.contains(self._translated)

    @property
    def warning(self) -> str:
        pairs = counted(self.left_out, "pair")
        return f"{pairs} give an entity several partners, and are not merged. Resolve them on Curate." * bool(
            self.left_out
        )

    def added_facts(self) -> pl.DataFrame:
        """With the fact that each stems from. Those that the left graph could hold as it is come first."""
        triples = self._translated[self._is_new]
        has_new_entity = (triples[:, [0, 2]] >= len(self._left.entities)).any(axis=1)
        has_new_relation = triples[:, 1] >= len(self._left.relations)
        brings = np.select([has_new_entity, has_new_relation], ["a new entity", "a new relation"], "a new fact")
        source = self._right.table(self._theirs[self._is_new]).rename(lambda column: f"source_{column}")
        table = self._graph.table(triples).with_columns(
            pl.Series("brings", brings, pl.String), pl.lit(self._names[1]).alias("source"), *source
        )
        return table[np.argsort(2 * has_new_entity + has_new_relation, kind="stable")].unique(
            PARTS, maintain_order=True
        )

    def facts(self) -> pl.DataFrame:
        """The merged graph's, each with the graph or graphs that hold it."""
        is_in_both = self._graph.index(self._translated).contains(self._own)
        sources = pl.Series("source", np.where(is_in_both, "|".join(self._names), self._names[0]), pl.String)
        own = self._graph.table(self._own).with_columns(sources)
        return pl.concat([own, self.added_facts().select(own.columns)])

    def entities(self) -> pl.DataFrame:
        """A partner's name becomes an alias."""
        return entity_table(self._entities)


def _united(own: Catalog, other: Catalog, partners: Ints, other_name: str) -> tuple[Catalog, Ints]:
    """One catalog, and the other's rows as its numbers.

    An IRI is the same thing in both. Any other id that is taken gets the graph's name before it.
    """
    is_iri = other.ids.str.contains("^(https?://|urn:)").to_numpy()
    partners = np.where((partners == NOBODY) & is_iri, own.numbers(other.ids), partners)
    is_new = partners == NOBODY
    new_ids = other.ids.filter(is_new)
    while (is_taken := new_ids.is_in(own.ids.implode()) | ~new_ids.is_first_distinct()).any():
        new_ids = (f"{other_name}:" + new_ids).zip_with(is_taken, new_ids)
    ids = pl.concat([own.ids, new_ids])
    numbers = np.where(is_new, len(own) + np.cumsum(is_new) - 1, partners)
    texts = [_given_texts(own), _given_texts(other).with_columns(id=ids.gather(numbers))]
    return Catalog.of(ids, merged(texts)), numbers


def _given_texts(catalog: Catalog) -> pl.DataFrame:
    """Nulls where the catalog has only filled in a default. An id that is a word is a name."""
    return catalog.described((pl.col("name") != pl.col("id")) | has_text(catalog))
