"""What the rules say of given triples, stored ones included. No rule leans on the triple that it is asked about."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints, int_rows, slices
from engine.completion.signals.paths import apply_rules, edge_span
from engine.completion.signals.peers import answers_of_peers
from engine.graph.facts import Facts
from engine.kernels import across_cores, kernel
from engine.progress import track

SUPPORT, PATHS, FLOW, PEERS, PEERS_TOTAL, RIVAL = range(6)  # the first sums up the next four


def support(facts: Facts, rules: Mapping[str, NDArray[Any]], triples: Ints) -> tuple[Floats, Ints]:
    """For each triple: the evidence, and its rival, which is the best-supported other answer that is not stored."""
    order = np.lexsort((triples[:, 1], triples[:, 0]))
    ordered, tensors = int_rows(triples[order], 3), [rules[name] for name in ("offsets", "paths", "confidences")]
    evidence, rivals = np.empty((len(triples), RIVAL + 1), np.float32), np.empty(len(triples), np.int32)

    def weigh(part: slice) -> None:
        def work(rows: slice) -> None:
            own = order[part][rows]
            evidence[own], rivals[own] = _support(facts, ordered[part][rows], *tensors)

        across_cores(work, part.stop - part.start)

    for part in track(list(slices(len(triples), 20_000)), "Checking each fact against the rules"):
        weigh(part)
    return evidence, rivals


@kernel
def _support(facts: Facts, triples: Ints, offsets: Ints, paths: Ints, confidences: Floats) -> tuple[Floats, Ints]:
    """Triples of one query follow each other."""
    evidence, rivals = np.zeros((len(triples), RIVAL + 1), np.float32), np.empty(len(triples), np.int32)
    values, unused = np.empty((6, 1, facts.entity_count), np.float32), np.empty((facts.entity_count, 4), np.int32)
    joint, best, lengths, flow, peers, total = values[0], values[1], values[2], values[3], values[4, 0], values[5, 0]
    rival, rival_support = np.full(2, -1), np.zeros(2)
    for row in range(len(triples)):
        entity, relation, answer = triples[row]
        if row == 0 or entity != triples[row - 1, 0] or relation != triples[row - 1, 1]:
            values[:] = 0
            apply_rules(facts, triples[row : row + 1], offsets, paths, confidences, joint, best, lengths, flow)
            answers_of_peers(facts, entity, relation, peers, total, unused)
            rest = lengths[0]  # its room is free now
            for candidate in range(facts.entity_count):
                rest[candidate] = joint[0, candidate] + peers[candidate]
            first, last = edge_span(facts, entity, relation)
            rest[facts.targets[first:last]], rest[entity] = 0, 0
            _two_best(rest, rival, rival_support)
        place = int(rival[0] == answer)
        rivals[row], evidence[row, RIVAL] = rival[place], rival_support[place]
        evidence[row, PATHS], evidence[row, FLOW] = joint[0, answer], flow[0, answer]
        evidence[row, PEERS], evidence[row, PEERS_TOTAL] = peers[answer], total[answer]
        evidence[row, SUPPORT] = joint[0, answer] + peers[answer]
    return evidence, rivals


@kernel
def _two_best(values: Floats, places: Ints, best: Floats) -> None:
    places[:], best[:], second = -1, 0, 0.0
    for place in range(len(values)):
        if values[place] > second:
            rank = int(values[place] <= best[0])
            places[1], best[1] = places[0], best[0]
            places[rank], best[rank] = place, values[place]
            second = best[1]
