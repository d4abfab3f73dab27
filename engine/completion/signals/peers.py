"""Rules with constants, `r(X, a) <- s(X, b)`: what entities with something in common tend to have.

They are counted when asked for, so they need no storage and follow every change of the graph.
"""

from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.completion.signals.paths import backwards, edge_span
from engine.graph.facts import Facts
from engine.kernels import kernel

SMOOTHING = 3  # cases added to every rule's count, so that two out of two is not certainty
MOST_TRAITS, MOST_PEERS, MOST_ANSWERS = 64, 96, 48  # beyond these, an even sample is taken
BEST_TRAITS = 48
RELATION, CONSTANT, RIGHT, CASES = range(4)  # the description of a rule


@kernel
def _stride(first: int, last: int, most: int) -> int:
    return 1 + (last - first) // (most + 1)


@kernel
def _record(best: Floats, total: Floats, rules: Ints, candidate: int, rule: tuple[Any, ...]) -> None:
    confidence = rule[RIGHT] / (rule[CASES] + SMOOTHING)
    total[candidate] += confidence * confidence
    if confidence > best[candidate]:
        best[candidate] = confidence
        for part in range(4):
            rules[candidate, part] = rule[part]


@kernel
def answers_of_peers(facts: Facts, entity: int, relation: int, best: Floats, total: Floats, rules: Ints) -> None:
    """For each trait of `entity`, the answers that other entities with that trait give."""
    votes = np.zeros(facts.entity_count, np.int32)
    voted = np.empty(MOST_PEERS * MOST_ANSWERS, np.int32)
    first, last = facts.offsets[entity], facts.offsets[entity + 1]
    for edge in range(first, last, _stride(first, last, MOST_TRAITS)):
        trait, constant = facts.relations[edge], facts.targets[edge]
        first_peer, last_peer = edge_span(facts, constant, backwards(facts, trait))
        cases, size = 0, 0
        for peer in facts.targets[first_peer : last_peer : _stride(first_peer, last_peer, MOST_PEERS)]:
            low, high = edge_span(facts, peer, relation)
            if peer == entity or low == high:
                continue
            cases += 1
            for answer in facts.targets[low : high : _stride(low, high, MOST_ANSWERS)]:
                if votes[answer] == 0:
                    voted[size] = answer
                    size += 1
                votes[answer] += 1
        for answer in voted[:size]:
            if trait != relation or answer != constant:
                _record(
                    best, total, rules, answer, (np.int64(trait), np.int64(constant), np.int64(votes[answer]), cases)
                )
            votes[answer] = 0


@kernel
def peers_of_answers(
    facts: Facts, entity: int, relation: int, ignored: int, best: Floats, total: Floats, rules: Ints
) -> None:
    """For each trait that the known answers (less `ignored`) share, the other entities that have it."""
    low, high = edge_span(facts, entity, relation)
    stride = _stride(low, high, 4 * MOST_PEERS)
    traits = np.empty(4 * MOST_PEERS * MOST_TRAITS, np.int64)
    size = 0
    for answer in facts.targets[low:high:stride]:
        first, last = facts.offsets[answer], facts.offsets[answer + 1]
        for edge in range(first, last, _stride(first, last, MOST_TRAITS)):
            trait, constant = backwards(facts, facts.relations[edge]), facts.targets[edge]
            if answer != ignored and (trait != relation or constant != entity):
                traits[size] = trait * facts.entity_count + constant
                size += 1
    traits = np.sort(traits[:size])
    found = np.empty((size, 4), np.int64)
    count, start = 0, 0
    for stop in range(1, size + 1):
        if stop == size or traits[stop] != traits[start]:
            trait, constant = divmod(traits[start], facts.entity_count)
            first, last = edge_span(facts, constant, trait)
            right = min((stop - start) * stride, last - first)
            if stop - start >= min(stride, 3) and (right < last - first or ignored >= 0):
                found[count, RELATION], found[count, CONSTANT] = trait, constant
                found[count, RIGHT], found[count, CASES] = right, last - first
                count += 1
            start = stop
    for index in np.argsort(-found[:count, RIGHT] / (found[:count, CASES] + SMOOTHING))[:BEST_TRAITS]:
        trait, constant, right, cases = found[index]
        first, last = edge_span(facts, constant, trait)
        for candidate in facts.targets[first:last]:
            _record(best, total, rules, candidate, (backwards(facts, trait), constant, right, cases))
