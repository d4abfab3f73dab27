"""Room for what rules say of the few entities that they reach, so that a query's cost does not grow with the graph."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.kernels import inner_kernel

PATHS, BEST_PATH, PATH_LENGTH, PATH_FLOW = range(4)
ANSWERS_OF_PEERS, PEERS_OF_ANSWERS = 4, 6  # the best rule's confidence; the next column sums the squares of all
RESULTS = 8  # the columns from here on are a kernel's own notes
NEXT_WEIGHT, LAST_RULE, VOTES = range(RESULTS, WIDTH := RESULTS + 3)


class Tally(NamedTuple):
    """One row of `values` for each entity that has been reached, in the order of arrival."""

    rows: Ints  # by entity, or -1
    entities: Ints  # by row
    values: Floats
    size: Ints  # one number, which kernels change


def new_tally(entity_count: int) -> Tally:
    rows, entities = np.full(entity_count, -1, np.int32), np.empty(entity_count, np.int32)
    return Tally(rows, entities, np.empty((entity_count, WIDTH), np.float32), np.zeros(1, np.int64))


@inner_kernel
def row_of(tally: Tally, entity: int) -> int:
    if tally.rows[entity] < 0:
        row = tally.size[0]
        tally.rows[entity], tally.entities[row], tally.size[0] = row, entity, row + 1
        for column in range(WIDTH):
            tally.values[row, column] = 0
    return tally.rows[entity]


@inner_kernel
def clear(tally: Tally) -> None:
    for row in range(tally.size[0]):
        tally.rows[tally.entities[row]] = -1
    tally.size[0] = 0
