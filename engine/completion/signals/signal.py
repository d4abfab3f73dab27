"""What a source tells the blend about the candidates of a batch of queries."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, SparseRows
from engine.completion.ranking import Ranking, Tiers, Top, fill_with_best
from engine.kernels import across_cores, kernel


@dataclass(frozen=True)
class DenseSignal:
    """A value for every entity. The best `nominees` of each query join its shortlist."""

    values: Floats
    nominees: int

    def at(self, rows: Ints, candidates: Ints) -> Floats:
        return self.values[rows, candidates]

    def top(self, count: int, tiers: Tiers) -> Top:
        return Ranking(self.values, tiers).top(count)


@dataclass(frozen=True)
class SparseSignal:
    """Positive values for the entities that it reaches, and zero for the rest."""

    cells: SparseRows
    nominees: int

    def at(self, rows: Ints, candidates: Ints) -> Floats:
        return _values_at(self.cells, rows.astype(np.int32), candidates.astype(np.int32))

    def top(self, count: int, tiers: Tiers) -> Top:
        """Ties go to the entity that was reached first."""
        entities, scores = np.full((len(tiers), count), -1, np.int32), np.zeros((len(tiers), count), np.float32)
        across_cores(lambda rows: _top(self.cells, rows.start, tiers[rows], entities[rows], scores[rows]), len(tiers))
        return Top(entities, scores, np.take_along_axis(tiers, entities, 1))


Signal = DenseSignal | SparseSignal


@kernel
def _values_at(cells: SparseRows, rows: Ints, candidates: Ints) -> Floats:
    """One pass over a row serves all of its candidates that follow each other."""
    values, start = np.zeros(len(rows), np.float32), 0
    spread = np.zeros(candidates.max() + 1 if len(rows) else 0, np.float32)
    for stop in range(1, len(rows) + 1):
        if stop == len(rows) or rows[stop] != rows[start]:
            spread[candidates[start:stop]] = 0
            for cell in range(cells.offsets[rows[start]], cells.offsets[rows[start] + 1]):
                if cells.columns[cell] < len(spread):
                    spread[cells.columns[cell]] = cells.values[cell]
            values[start:stop], start = spread[candidates[start:stop]], stop
    return values


@kernel
def _top(cells: SparseRows, first_row: int, tiers: Tiers, entities: Ints, scores: Floats) -> None:
    for row in range(len(tiers)):
        own = slice(cells.offsets[first_row + row], cells.offsets[first_row + row + 1])
        reached, values = cells.columns[own], cells.values[own]
        for place in range(fill_with_best(values, tiers[row][reached], entities[row])):
            entities[row, place], scores[row, place] = reached[entities[row, place]], values[entities[row, place]]
