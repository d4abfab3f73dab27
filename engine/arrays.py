"""Array types, and the few array helpers that several modules need."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


class SparseRows(NamedTuple):
    """A CSR matrix that kernels can take."""

    offsets: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: Any) -> "SparseRows":
        columns, values = matrix.indices.astype(np.int32, copy=False), matrix.data.astype(np.float32, copy=False)
        return cls(matrix.indptr.astype(np.int64), columns, values)


def int_rows(rows: Any, width: int) -> Ints:
    """Rows of numbers in the one layout that the compiled kernels take."""
    return np.ascontiguousarray(rows, dtype=np.int32).reshape(-1, width)


def slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every position in every `range(start, stop)`, and before it the number of its range."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(lengths))[owners]


def sample(rows: NDArray[Any], most: int, seed: int = 0) -> NDArray[Any]:
    """At most `most` of the rows, drawn at random and left in their order."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), most, replace=False))]


def highest(values: NDArray[Any], most: int) -> Ints:
    """The positions of the greatest values, the greatest first, and the earliest among equals."""
    rows = np.arange(len(values))
    if most < len(values):
        rows = np.flatnonzero(values >= np.partition(values, -most)[-most])
    return rows[np.argsort(-values[rows], kind="stable")[:most]]


def sorted_distinct(numbers: Ints) -> Ints:
    """`np.unique` hashes, which takes many times as long for millions of numbers."""
    numbers = np.sort(numbers)
    is_repeat = numbers[1:] == numbers[:-1]
    return np.delete(numbers, np.flatnonzero(is_repeat)) if is_repeat.any() else numbers


def unit_rows(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None], 1e-12)


def principal_plane(vectors: Floats) -> tuple[Floats, Floats]:
    """The vectors along the two directions in which they differ most."""
    centred = vectors - vectors.mean(axis=0)
    y, x = (centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -2:]).T
    return x, y
