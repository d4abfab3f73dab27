"""Evidence from matched neighbours: the same entity has the same neighbours, by relations that agree."""

from typing import NamedTuple

import numpy as np

from engine.alignment.known import NOBODY
from engine.arrays import Bools, Floats, Ints, int_rows
from engine.graph.facts import Facts, inverse
from engine.kernels import across_cores, kernel

MOST_RELATIONS = 2000  # the rarer ones count as one
HUB = 600  # a neighbour with more edges counts as evidence, but nominates nobody
FEATURES = ("shared", "sharp", "left_share", "right_share", "left_missing", "right_missing", "strongest", "cosine")


class Edges(NamedTuple):
    """One graph's edges as in `Facts`, with what each says about its source."""

    offsets: Ints
    relations: Ints  # as kinds
    targets: Ints
    rarities: Floats  # 1 if no other entity has this relation to this target, and near 0 if all do
    sharpness: Floats  # one over the root of how many do
    weights: Floats  # less where several edges join the same two entities
    kinds: Ints  # for each relation

    @classmethod
    def of(cls, facts: Facts) -> "Edges":
        count, sources = facts.relation_count, facts.sources
        holders = facts.answer_counts(int_rows(np.column_stack([facts.targets, inverse(facts.relations, count)]), 2))
        places = np.argsort(np.argsort(-np.bincount(facts.relations, minlength=count)[:count], kind="stable"))
        kinds = 2 * np.minimum(places, MOST_RELATIONS)
        kinds = np.concatenate([kinds, kinds + 1]).astype(np.int32)
        _, links, parallel = np.unique(
            sources.astype(np.int64) * facts.entity_count + facts.targets, return_inverse=True, return_counts=True
        )
        rarities = 1 - np.log(holders) / np.log(facts.entity_count + 1)
        weights = (sources != facts.targets) / np.sqrt(parallel[links])
        rarities, sharpness, weights = (array.astype(np.float32) for array in (rarities, holders**-0.5, weights))
        return cls(facts.offsets, kinds[facts.relations], facts.targets, rarities, sharpness, weights, kinds)


class Beliefs(NamedTuple):
    """Each left entity's likeliest partners, and how likely each entity of either side is to be among those."""

    partners: Ints
    chances: Floats
    left_matched: Floats
    right_matched: Floats


class Agreement(NamedTuple):
    """Counted over edges whose two ends are matched, by kind of relation."""

    together: Floats  # left by right: how often both join the same two entities
    left_totals: Floats
    right_totals: Floats
    left_echoed: Floats  # how often the other graph joins the two at all
    right_echoed: Floats

    @classmethod
    def of(cls, left: Edges, right: Edges, beliefs: Beliefs) -> "Agreement":
        sizes = int(left.kinds.max()) + 1, int(right.kinds.max()) + 1
        agreement = cls(np.zeros(sizes, np.float32), *(np.zeros(size, np.float32) for size in sizes * 2))
        _count(left, right, beliefs, agreement)
        return agreement


class Neighbours:
    """The evidence under one set of beliefs."""

    def __init__(self, left: Edges, right: Edges, beliefs: Beliefs) -> None:
        self.left, self.right, self.beliefs = left, right, beliefs
        self.agreement = counts = Agreement.of(left, right, beliefs)
        self._expected = (
            _expected(left, beliefs.left_matched, counts.left_echoed, counts.left_totals),
            _expected(right, beliefs.right_matched, counts.right_echoed, counts.right_totals),
        )

    def nominate(self, count: int, is_taken: Bools) -> Ints:
        """For each left entity, the right ones that share most with it. Those that are spoken for need more."""
        nominees = np.full((len(self.beliefs.partners), count), NOBODY, np.int32)
        sizes = np.sqrt(0.5 + self._expected[1][2]) / (1 - 0.4 * self.beliefs.right_matched) * (1 + is_taken)
        given = self.left, self.right, self.beliefs, self.agreement, sizes
        across_cores(lambda rows: _nominate(*given, rows.start, nominees[rows]), len(nominees))
        return nominees

    def describe(self, candidates: Ints) -> dict[str, Floats]:
        values = np.zeros((len(FEATURES), *candidates.shape), np.float32)
        given = self.left, self.right, self.beliefs, self.agreement, *self._expected, candidates, values
        across_cores(lambda rows: _describe(*given, rows.start, rows.stop), len(candidates))
        return dict(zip(FEATURES, values, strict=True))


def _expected(edges: Edges, matched: Floats, echoed: Floats, totals: Floats) -> tuple[Floats, Floats, Floats]:
    """How likely each edge is to have a counterpart; each entity's sum of that; and its sum of rarities."""
    usual = (echoed.sum() + 1) / (totals.sum() + 2)
    rates = ((echoed + 3 * usual) / (totals + 3))[edges.relations] * edges.weights
    sources = np.repeat(np.arange(len(edges.offsets) - 1), np.diff(edges.offsets))
    due = rates * matched[edges.targets]
    sums = (np.bincount(sources, values, len(edges.offsets) - 1) for values in (due, due * edges.rarities))
    return rates.astype(np.float32), next(sums).astype(np.float32), next(sums).astype(np.float32)


@kernel
def agreeing(counts: Agreement, own: int, other: int) -> float:
    """From 0 to 1. Relations that have seldom been seen get the benefit of the doubt."""
    together, totals = counts.together[own, other], (counts.left_totals[own], counts.right_totals[other])
    return np.sqrt(min((together + 0.3) / (np.sqrt(min(totals) * np.sqrt(totals[0] * totals[1])) + 2), 1.0))


@kernel
def _count(left: Edges, right: Edges, beliefs: Beliefs, counts: Agreement) -> None:
    first_edge = np.full(len(right.offsets), -1)  # of the partner's edges to each target, as a linked list
    next_edge = np.empty(len(right.targets), np.int64)
    for entity in range(len(beliefs.partners)):
        partner, chance = beliefs.partners[entity, 0], beliefs.chances[entity, 0]
        if chance < 0.2:
            continue
        for edge in range(right.offsets[partner], right.offsets[partner + 1]):
            target = right.targets[edge]
            next_edge[edge], first_edge[target] = first_edge[target], edge
            counts.right_totals[right.relations[edge]] += chance * beliefs.right_matched[target]
        for edge in range(left.offsets[entity], left.offsets[entity + 1]):
            neighbour, relation = left.targets[edge], left.relations[edge]
            counts.left_totals[relation] += chance * beliefs.left_matched[neighbour]
            both, other = chance * beliefs.chances[neighbour, 0], first_edge[beliefs.partners[neighbour, 0]]
            counts.left_echoed[relation] += both * (other >= 0)
            while other >= 0:
                counts.together[relation, right.relations[other]] += both
                counts.right_echoed[right.relations[other]] += both * left.weights[edge] ** 2
                other = next_edge[other]
        for edge in range(right.offsets[partner], right.offsets[partner + 1]):
            first_edge[right.targets[edge]] = -1


@kernel
def _nominate(
    left: Edges, right: Edges, beliefs: Beliefs, counts: Agreement, sizes: Floats, start: int, out: Ints
) -> None:
    votes, voted = np.zeros(len(sizes), np.float32), np.empty(len(sizes), np.int32)
    best = np.empty(out.shape[1], np.float32)
    for row in range(len(out)):
        entity, count = start + row, 0
        for edge in range(left.offsets[entity], left.offsets[entity + 1]):
            neighbour, vote = left.targets[edge], left.rarities[edge] * left.weights[edge]
            for place, partner in enumerate(beliefs.partners[neighbour]):
                chance = beliefs.chances[neighbour, place]
                if vote * chance <= 0 or right.offsets[partner + 1] - right.offsets[partner] > HUB * chance:
                    continue
                relation, worth = -1, 0.0
                for other in range(right.offsets[partner], right.offsets[partner + 1]):
                    if right.relations[other] != relation:
                        relation = right.relations[other]
                        worth = vote * chance * (0.1 + agreeing(counts, left.relations[edge], relation ^ 1))
                    candidate = right.targets[other]
                    if votes[candidate] == 0:
                        voted[count] = candidate
                        count += 1
                    votes[candidate] += worth * right.weights[other] + 1e-9
        best[:] = 0
        for candidate in voted[:count]:
            merit = votes[candidate] / sizes[candidate]
            votes[candidate] = 0
            if merit > best[-1]:
                keep_best(best, out[row], merit, candidate)


@kernel
def keep_best(merits: Floats, items: Ints, merit: float, item: int) -> None:
    """Insert into a list that is sorted by falling merit. The last entry drops out."""
    place = len(merits) - 1
    while place > 0 and merits[place - 1] < merit:
        merits[place], items[place] = merits[place - 1], items[place - 1]
        place -= 1
    merits[place], items[place] = merit, item


@kernel
def _describe(
    left: Edges,
    right: Edges,
    beliefs: Beliefs,
    counts: Agreement,
    left_expected: tuple[Floats, Floats, Floats],
    right_expected: tuple[Floats, Floats, Floats],
    candidates: Ints,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    """Each of the candidate's edges takes the edge of the entity that suits it best."""
    width = beliefs.partners.shape[1]
    first_link = np.full(len(right.offsets), -1)  # a link is an edge of the entity with one partner of its target
    next_link = np.empty(width * np.diff(left.offsets).max(), np.int64)
    for entity in range(start, stop):
        first, degree = left.offsets[entity], left.offsets[entity + 1] - left.offsets[entity]
        for link in range(width * degree):
            neighbour = left.targets[first + link // width]
            if beliefs.chances[neighbour, link % width] > 0:
                partner = beliefs.partners[neighbour, link % width]
                next_link[link], first_link[partner] = first_link[partner], link
        for place, candidate in enumerate(candidates[entity]):
            if candidate == NOBODY:
                continue
            shared = sharp = left_met = right_met = left_rare = right_rare = strongest = 0.0
            for other in range(right.offsets[candidate], right.offsets[candidate + 1]):
                link, best, edge, chance = first_link[right.targets[other]], 0.0, -1, 0.0
                while link >= 0:
                    own = first + link // width
                    own_chance = beliefs.chances[left.targets[own], link % width]
                    worth = own_chance * agreeing(counts, left.relations[own], right.relations[other])
                    met = own_chance * left_expected[0][own] * right.weights[other] ** 2
                    left_met, left_rare = left_met + met, left_rare + met * left.rarities[own]
                    if worth > best:
                        best, edge, chance = worth, own, own_chance
                    link = next_link[link]
                if edge >= 0:
                    weight = min(left.weights[edge], right.weights[other]) ** 0.5 * right.weights[other] ** 0.5
                    shared += best * weight * (left.rarities[edge] + right.rarities[other]) / 2
                    sharp += best * weight * left.sharpness[edge] * right.sharpness[other]
                    strongest = max(strongest, best * min(left.rarities[edge], right.rarities[other]))
                    met = chance * right_expected[0][other]
                    right_met, right_rare = right_met + met, right_rare + met * right.rarities[other]
            sizes = left_expected[2][entity] + 0.3, right_expected[2][candidate] + 0.3
            values = (
                np.log1p(shared),
                np.log1p(sharp),
                min(left_rare / sizes[0], 1.0),
                min(right_rare / sizes[1], 1.0),
                np.log1p(max(left_expected[1][entity] - left_met, 0.0)),
                np.log1p(max(right_expected[1][candidate] - right_met, 0.0)),
                strongest,
                min(shared / np.sqrt(sizes[0] * sizes[1]), 2.0),
            )
            for feature, value in enumerate(values):
                out[feature, entity, place] = value
        for link in range(width * degree):
            first_link[beliefs.partners[left.targets[first + link // width], link % width]] = -1
