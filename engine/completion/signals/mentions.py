"""Words that two entities share. A definition often names the very entity that a fact points to."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from engine.arrays import Floats, Ints, SparseRows
from engine.completion.signals.signal import Signal, SparseSignal
from engine.graph.catalog import Catalog
from engine.text.words import word_matrices

MATRICES, PARTS = ("names", "texts"), ("data", "indices", "indptr", "shape")
CLEAR_MENTION = 0.99


def mention_tensors(entities: Catalog) -> dict[str, NDArray[Any]]:
    matrices = zip(MATRICES, word_matrices(entities), strict=True)
    return {f"{name}.{part}": np.asarray(getattr(matrix, part)) for name, matrix in matrices for part in PARTS}


class Mentions:
    def __init__(self, tensors: Mapping[str, NDArray[Any]], entity_count: int) -> None:
        shape = entity_count, tensors["texts.shape"][1]
        names, texts = (
            sparse.csr_array(tuple(tensors[f"{name}.{part}"] for part in PARTS[:3]), shape) for name in MATRICES
        )
        for matrix in (names, texts):
            matrix.check_format(full_check=True)
        name_shares, has_term = _divided(names, names.sum(axis=1)), texts.sign()
        unit_texts = _divided(texts, np.sqrt((texts * texts).sum(axis=1)))
        self._name_weights = names.sum(axis=1)
        # Each is a matrix for the query's entity, and one for the candidates.
        self._products = {
            "named_by_query": (has_term, name_shares.T.tocsr()),
            "names_query": (name_shares, has_term.T.tocsr()),
            "shared_name": (name_shares, names.sign().T.tocsr()),
            "shared_words": (unit_texts, unit_texts.T.tocsr()),
        }

    def signals(self, queries: Ints) -> dict[str, Signal]:
        return {name: SparseSignal(SparseRows.of(self._compare(name, queries[:, 0])), 12) for name in self._products}

    def features(self, triples: Ints) -> dict[str, Floats]:
        return {"name_weight": self._name_weights[triples[:, 2]]}

    def names(self, entity: int, other: int) -> bool:
        """Whether the text of `entity` holds every telling word of the other's name."""
        return bool(self._compare("named_by_query", np.array([entity]))[0, other] >= CLEAR_MENTION)

    def _compare(self, name: str, entities: Ints) -> sparse.csr_array:
        own, others = self._products[name]
        values = (own[entities] @ others).sorted_indices()
        values.data[values.indices == np.repeat(entities, np.diff(values.indptr))] = 0
        return values


def _divided(matrix: sparse.csr_array, by_row: Floats) -> sparse.csr_array:
    return (sparse.diags_array(1 / np.maximum(by_row, np.float32(1e-6))) @ matrix).tocsr()
