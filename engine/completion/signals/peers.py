"""Rules with constants, `r(X, a) <- s(X, b)`: what entities with something in common tend to have.

They are counted when asked for, so they need no storage and follow every change of the graph.
"""

from typing import Any

import numpy as np

from engine.completion.signals.paths import backwards, edge_span
from engine.completion.signals.tally import ANSWERS_OF_PEERS, PEERS_OF_ANSWERS, VOTES, Tally, row_of
from engine.graph.facts import CROWD, Facts
from engine.kernels import inner_kernel, kernel

SMOOTHING = 3  # cases added to every rule's count, so that two out of two is not certainty
MOST_TRAITS, MOST_PEERS, MOST_ANSWERS = 64, 96, 48  # beyond these, an even sample is taken
BEST_TRAITS = 48
RELATION, CONSTANT, RIGHT, CASES = range(4)  # the description of a rule
NO_RULE: tuple[Any, ...] = (0, 0, 0, 0)
UNWATCHED = -1  # in place of the candidate whose best rule is wanted


@kernel
def _stride(first: int, last: int, most: int) -> int:
    """With it, at most `most + 1` are taken."""
    return 1 + (last - first) // (most + 1)


@inner_kernel
def _record(tally: Tally, row: int, column: int, rule: tuple[Any, ...]) -> bool:
    """Whether the rule is the row's best so far."""
    confidence = rule[RIGHT] / (rule[CASES] + SMOOTHING)
    tally.values[row, column + 1] += confidence * confidence
    is_best = confidence > tally.values[row, column]
    if is_best:
        tally.values[row, column] = confidence
    return is_best


@kernel
def answers_of_peers(facts: Facts, entity: int, relation: int, tally: Tally, watched: int) -> tuple[Any, ...]:
    """For each trait of `entity`, the answers of others that have it. Returns the best rule for `watched`."""
    values, voted, best = tally.values, np.empty((MOST_PEERS + 1) * (MOST_ANSWERS + 1), np.int32), NO_RULE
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
                row = row_of(tally, answer)
                if values[row, VOTES] == 0:
                    voted[size] = row
                    size += 1
                values[row, VOTES] += 1
        for row in voted[:size]:
            answer, rule = tally.entities[row], (np.int64(trait), np.int64(constant), int(values[row, VOTES]), cases)
            values[row, VOTES] = 0
            is_itself = trait == relation and answer == constant
            if not is_itself and _record(tally, row, ANSWERS_OF_PEERS, rule) and answer == watched:
                best = rule
    return best


@kernel
def peers_of_answers(facts: Facts, entity: int, relation: int, tally: Tally, watched: int) -> tuple[Any, ...]:
    """For each trait that the known answers (less `watched`) share, the other entities that have it.

    Returns the best rule for `watched`.
    """
    low, high = edge_span(facts, entity, relation)
    stride = _stride(low, high, 4 * MOST_PEERS)
    traits = np.empty((4 * MOST_PEERS + 1) * (MOST_TRAITS + 1), np.int64)
    size = 0
    for answer in facts.targets[low:high:stride]:
        first, last = facts.offsets[answer], facts.offsets[answer + 1]
        for edge in range(first, last, _stride(first, last, MOST_TRAITS)):
            trait, constant = backwards(facts, facts.relations[edge]), facts.targets[edge]
            if answer != watched and (trait != relation or constant != entity):
                traits[size] = trait * facts.entity_count + constant
                size += 1
    traits = np.sort(traits[:size])
    found = np.empty((size, 4), np.int64)
    count, start, best = 0, 0, NO_RULE
    for stop in range(1, size + 1):
        if stop == size or traits[stop] != traits[start]:
            trait, constant = divmod(traits[start], facts.entity_count)
            first, last = edge_span(facts, constant, trait)
            right = min((stop - start) * stride, last - first)
            is_telling = stop - start >= min(stride, 3) and last - first <= CROWD
            if is_telling and (right < last - first or watched >= 0):
                found[count, RELATION], found[count, CONSTANT] = trait, constant
                found[count, RIGHT], found[count, CASES] = right, last - first
                count += 1
            start = stop
    for index in np.argsort(-found[:count, RIGHT] / (found[:count, CASES] + SMOOTHING))[:BEST_TRAITS]:
        trait, constant, right, cases = found[index]
        first, last = edge_span(facts, constant, trait)
        rule = backwards(facts, trait), constant, right, cases
        for candidate in facts.targets[first:last]:
            if _record(tally, row_of(tally, candidate), PEERS_OF_ANSWERS, rule) and candidate == watched:
                best = rule
    return best
