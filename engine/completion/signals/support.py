"""What the rules say of given triples, stored ones included. No rule leans on the triple that it is asked about."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints, int_rows, slices
from engine.completion.signals.paths import apply_rules, edge_span
from engine.completion.signals.peers import UNWATCHED, answers_of_peers
from engine.completion.signals.tally import ANSWERS_OF_PEERS, PATH_FLOW, PATHS, Tally, clear, new_tally, row_of
from engine.graph.facts import Facts
from engine.kernels import across_cores, kernel
from engine.progress import track

SUPPORT, RIVAL = 0, 5  # the first column sums up the four between: two of paths, and two of peers


def support(facts: Facts, rules: Mapping[str, NDArray[Any]], triples: Ints) -> tuple[Floats, Ints]:
    """For each triple: the evidence, and its rival, which is the best-supported other answer that is not stored."""
    order = np.lexsort((triples[:, 1], triples[:, 0]))
    ordered, tensors = int_rows(triples[order], 3), [rules[name] for name in ("offsets", "paths", "confidences")]
    evidence, rivals = np.empty((len(triples), RIVAL + 1), np.float32), np.empty(len(triples), np.int32)

    def weigh(part: slice) -> None:
        def work(rows: slice) -> None:
            own = order[part][rows]
            evidence[own], rivals[own] = _support(facts, ordered[part][rows], new_tally(facts.entity_count), *tensors)

        across_cores(work, part.stop - part.start)

    for part in track(list(slices(len(triples), 20_000)), "Checking each fact against the rules"):
        weigh(part)
    return evidence, rivals


@kernel
def _support(
    facts: Facts, triples: Ints, tally: Tally, offsets: Ints, paths: Ints, confidences: Floats
) -> tuple[Floats, Ints]:
    """Triples of one query follow each other."""
    evidence, rivals = np.zeros((len(triples), RIVAL + 1), np.float32), np.empty(len(triples), np.int32)
    rival, rival_support = np.full(2, -1), np.zeros(2)
    for case in range(len(triples)):
        entity, relation, answer = triples[case]
        if case == 0 or entity != triples[case - 1, 0] or relation != triples[case - 1, 1]:
            clear(tally)
            apply_rules(facts, entity, relation, tally, offsets, paths, confidences)
            answers_of_peers(facts, entity, relation, tally, UNWATCHED)
            _two_best_rivals(facts, entity, relation, tally, rival, rival_support)
        place, own = int(rival[0] == answer), tally.values[row_of(tally, answer)]
        rivals[case], evidence[case, RIVAL] = rival[place], rival_support[place]
        evidence[case, SUPPORT] = own[PATHS] + own[ANSWERS_OF_PEERS]
        for number, column in enumerate((PATHS, PATH_FLOW, ANSWERS_OF_PEERS, ANSWERS_OF_PEERS + 1)):
            evidence[case, SUPPORT + 1 + number] = own[column]
    return evidence, rivals


@kernel
def _two_best_rivals(facts: Facts, entity: int, relation: int, tally: Tally, rivals: Ints, best: Floats) -> None:
    first, last = edge_span(facts, entity, relation)
    stored = facts.targets[first:last]
    rivals[:], best[:] = -1, 0
    for row in range(tally.size[0]):
        candidate, value = tally.entities[row], tally.values[row, PATHS] + tally.values[row, ANSWERS_OF_PEERS]
        if value > best[1] and candidate != entity:
            position = np.searchsorted(stored, candidate)
            if position == len(stored) or stored[position] != candidate:
                rank = int(value <= best[0])
                rivals[1], best[1] = rivals[0], best[0]
                rivals[rank], best[rank] = candidate, value
