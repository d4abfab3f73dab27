"""What an alignment is for: the facts that the right graph adds to the left, and the two as one graph."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.alignment.aligner import Pairing
from engine.alignment.alignment import CONFIDENT, Alignment
from engine.alignment.decisions import BULK, Standing, numbered
from engine.alignment.known import NOBODY, Known, no_pairs, pair_keys, partners_in
from engine.alignment.relations import RelationDecision, relation_pairs
from engine.alignment.review import expected_errors, open_proposals
from engine.arrays import Ints, int_rows
from engine.graph.catalog import Catalog
from engine.graph.graph import Graph
from engine.graph.iris import IRI_START
from engine.graph.readers.descriptions import merged
from engine.graph.readers.table import LIST_SEPARATOR
from engine.graph.readers.triples import PARTS
from engine.graph.writers import entity_table
from engine.text.words import has_text
from engine.wording import counted

BETWEEN_DESCRIPTIONS = " | "


class Joined(NamedTuple):
    """The pairs of entities that a merge joins, each of shape (n, 2), and what it leaves."""

    decided: Ints
    proposed: Ints
    by_iri: Ints
    errors: float  # expected among the pairs that no person has checked
    unsure: int  # proposals that are not likely enough
    contested: int  # pairs that give an entity several partners

    @property
    def pairs(self) -> Ints:
        return np.concatenate([self.decided, self.proposed, self.by_iri])


def pairs_to_join(
    pairing: Pairing, standing: Standing, known: Known, alignment: Alignment | None, least: float = CONFIDENT
) -> Joined:
    """The decided pairs, the proposals from `least`, and free entities with the same IRI; never a rejected pair.

    `known` is `standing` in numbers. Under the rule of one partner each, an entity that has several joins none.
    """
    proposed, chances = open_proposals(alignment, known, pairing.counts[1]) if alignment else (no_pairs(), np.zeros(0))
    is_likely = chances >= least
    is_contested = np.any([np.bincount(side)[side] > 1 for side in known.same.T], axis=0) & pairing.one_to_one
    in_bulk = [held.decision for held in standing.held.values() if held.step.origin == BULK]
    unchecked = np.concatenate([chances[is_likely], [decision.probability or 1 for decision in in_bulk]])

    shared_ids = pairing.right.entities.ids.filter(pairing.right.entities.ids.str.contains(IRI_START))
    by_iri = numbered(zip(shared_ids, shared_ids, strict=True), *pairing.graphs)
    taken = np.concatenate([known.same, known.alone, proposed[is_likely]])
    is_free = ~np.isin(by_iri[:, 0], taken[:, 0]) & ~np.isin(by_iri[:, 1], taken[:, 1])
    by_iri = by_iri[is_free & ~np.isin(pair_keys(by_iri), pair_keys(known.different))]
    unsure = int((~np.isin(pair_keys(proposed[~is_likely]), pair_keys(by_iri))).sum())
    errors = float((1 - unchecked).sum())
    return Joined(known.same[~is_contested], proposed[is_likely], by_iri, errors, unsure, int(is_contested.sum()))


class Merger:
    """Joined entities and merged relations take the left graph's ids. The others keep their own."""

    def __init__(
        self, pairing: Pairing, joined: Joined, names: tuple[str, str], decisions: Sequence[RelationDecision] = ()
    ) -> None:
        left, right = self._left, self._right = pairing.graphs
        self._names, self._joined = names, joined
        self._alike = relation_pairs(pairing, joined.pairs, decisions)
        same = self._alike.filter("is_merged")
        entities = partners_in(joined.pairs, 1, len(right.entities))
        relations = partners_in(same["left", "right"].to_numpy(), 1, len(right.relations))
        self._entities, entity_numbers = _united(left.entities, right.entities, entities, names[1])
        backwards = same.filter("is_reversed")["right"].to_numpy()
        self._relations, relation_numbers = _united(
            left.relations, _marked_as_inverses(right.relations, backwards), relations, names[1]
        )
        self._own, self._theirs = (np.unique(g.triples, axis=0) for g in (left, right))
        heads, along, tails = self._theirs.T
        translated = np.column_stack([entity_numbers[heads], relation_numbers[along], entity_numbers[tails]])
        self._translated = int_rows(np.where(np.isin(along, backwards)[:, None], translated[:, ::-1], translated), 3)
        self._graph = Graph(self._entities, self._relations, self._own)
        self._is_new = ~self._graph.index(self._own, left.rejected).contains(self._translated)  # a rejection stands

    @property
    def summary(self) -> str:
        joined = self._joined
        kinds = {"decided": joined.decided, "proposed": joined.proposed, "with the same IRI": joined.by_iri}
        parts = ", ".join(f"{len(pairs):,} {kind}" for kind, pairs in kinds.items() if len(pairs))
        sentences = [f"Joined {counted(len(joined.pairs), 'pair')} of entities{f': {parts}' if parts else ''}."]
        if len(joined.proposed) or joined.errors:
            sentences.append(f"Among those that nobody has checked, expect {expected_errors(joined.errors)}.")
        if joined.unsure:
            sentences.append(f"{counted(joined.unsure, 'less likely pair stays', 'less likely pairs stay')} apart.")
        sentences.append(f"Merged {counted(int(self._alike['is_merged'].sum()), 'pair')} of relations.")
        if undecided := self._alike.filter(~pl.col("is_merged"), pl.col("verdict").is_null()).height:
            similar = counted(undecided, "similar pair stays", "similar pairs stay")
            sentences.append(f"{similar} apart unless you confirm it on Align, under Relations.")
        return " ".join(sentences)

    @property
    def warning(self) -> str:
        if not self._joined.contested:
            return ""
        pairs = counted(self._joined.contested, "pair")
        return f"{pairs} give an entity several partners, and are not merged. Resolve them on Curate."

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
        """A partner's name becomes an alias. Both descriptions and all values are kept."""
        return entity_table(self._entities)

    def relations(self) -> pl.DataFrame:
        return self._relations.table["id", "name", "aliases", "description"].with_columns(
            pl.col("aliases").list.join(LIST_SEPARATOR)
        )


def _united(own: Catalog, other: Catalog, partners: Ints, other_name: str) -> tuple[Catalog, Ints]:
    """One catalog, and the other's rows as its numbers. An id that is taken gets the graph's name before it."""
    is_new = partners == NOBODY
    new_ids = other.ids.filter(is_new)
    while (is_taken := new_ids.is_in(own.ids.implode()) | ~new_ids.is_first_distinct()).any():
        new_ids = (f"{other_name}:" + new_ids).zip_with(is_taken, new_ids)
    ids = pl.concat([own.ids, new_ids])
    numbers = np.where(is_new, len(own) + np.cumsum(is_new) - 1, partners)
    texts = [_given_texts(own), _given_texts(other).with_columns(id=ids.gather(numbers))]
    both = pl.col("description").drop_nulls().unique(maintain_order=True).str.join(BETWEEN_DESCRIPTIONS)
    described = merged(texts).drop("description").join(pl.concat(texts).group_by("id").agg(both), on="id")
    return Catalog.of(ids, described), numbers


def _marked_as_inverses(relations: Catalog, numbers: Ints) -> Catalog:
    """So that "has city" does not become a plain alias of "is in"."""
    is_inverse, name = pl.int_range(pl.len()).is_in(numbers.tolist()), pl.col("name")
    marked = {
        "name": "inverse of " + name,
        "aliases": pl.col("aliases").list.eval("inverse of " + pl.element()),
        "description": ("Inverse of: " + pl.col("description").replace("", None)).fill_null(""),
    }
    return Catalog(
        relations.table.with_columns(
            pl.when(is_inverse).then(text).otherwise(column).alias(column) for column, text in marked.items()
        )
    )


def _given_texts(catalog: Catalog) -> pl.DataFrame:
    """Nulls where the catalog has only filled in a default. An id that is a word is a name."""
    return catalog.described((pl.col("name") != pl.col("id")) | has_text(catalog))
