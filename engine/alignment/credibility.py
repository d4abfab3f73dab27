"""Describes each left entity's best pair by what shows whether it can be believed.

Spreading matches along the facts ranks well, but overrates itself: two unrelated hubs and their neighbours vouch for
one another. So support counts here only as far as the supporting pairs are trusted, and trust starts at the seeds and
the names. Each pair is also set beside the rest of the alignment, such as how often trusted pairs have equal names.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.special import expit

from engine.alignment.aligner import Pairing
from engine.alignment.alignment import FEW_PROPOSALS
from engine.alignment.known import NOBODY, Known, partners_in
from engine.alignment.matching import odds_of
from engine.alignment.weighing import Features, Weights, weighed
from engine.arrays import Bools, Floats, Ints

NAME_LEVELS = (0.2, 0.4, 0.6, 0.8, 0.999)  # of similarity; the last level is that of equal names
SUPPORT_LEVELS = (0.1, 0.6, 1.5, 3.0)  # of trusted neighbours in common
LIKE_LEVEL, LETTER_FOR_LETTER, FEWEST_TO_OUTWEIGH = 3, 0.8, 2.5
FLOW_STEPS, MOST_BY_CHANCE = 6, 20


class BestPairs:
    """One row for each left entity that has a seed or a candidate."""

    def __init__(
        self,
        pairing: Pairing,
        known: Known,
        candidates: Ints,
        features: Features,
        probabilities: Floats,
        priors: Mapping[str, Weights],
        checked_on: int,
    ) -> None:
        """Arrays are left entities by candidates. `priors` has the fixed weights of "names" and of "structure"."""
        seeds = partners_in(known.same, 0, len(candidates))
        places = np.where(seeds == NOBODY, probabilities.argmax(axis=1), (candidates == seeds[:, None]).argmax(axis=1))
        self.lefts = np.flatnonzero((seeds != NOBODY) | (probabilities.max(axis=1) > 0))
        cells = self.lefts, places[self.lefts]
        self.rights, self.is_seed = candidates[cells], seeds[self.lefts] != NOBODY
        self.chances = np.where(self.is_seed, 1, probabilities[cells]).astype(np.float32)
        self._counts = np.subtract(pairing.counts, (known.alone != NOBODY).sum(axis=0)).clip(1)  # that may be paired
        self._shares = _shares_if_matched(candidates, probabilities)
        self.share = np.where(self.is_seed, 1, self._shares[cells])

        zeros = np.zeros(len(self.lefts), np.float32)
        names = (name for prior in priors.values() for name in prior if name != "bias")
        own = {name: features[name][cells] if name in features else zeros for name in names}
        is_listed = candidates != NOBODY
        is_open = is_listed & ~known.excludes(candidates, pairing.counts[1])
        for view, prior in priors.items():
            present = {name: values for name, values in features.items() if name in prior}
            scores = weighed(present, prior) if present else np.full(candidates.shape, prior["bias"], np.float32)
            own[f"{view}_score"] = scores[cells]
            own[f"{view}_decoys"] = _decoy_rate(np.where(is_listed, scores, -30), scores[cells])
            for name, is_rival in (("lead", is_listed), ("open_lead", is_open)):
                for side, lead in enumerate(_leads(candidates, scores, is_rival, cells)):
                    own[f"{view}_{name}_{side}"] = lead
        likeness = np.max([own[name] for name in ("letters", "words", "meaning", "attributes")], axis=0)
        self._name_levels = np.digitize(np.maximum(likeness * 0.99, own["equal"]), NAME_LEVELS)
        self._by_name = expit(np.minimum(own["names_lead_0"], own["names_lead_1"]))
        self._by_structure = expit(np.minimum(own["structure_lead_0"], own["structure_lead_1"]))

        sides = [
            (g.facts.adjacency(ends).sign(), ends)
            for g, ends in zip(pairing.graphs, (self.lefts, self.rights), strict=True)
        ]
        degrees = [links.sum(axis=1) for links, _ in sides]
        self._links = [links[:, ends].astype(np.float32) for links, ends in sides]  # pairs by pairs, in each graph
        self._shared = self._links[0] * self._links[1]
        self._sharpness = 1 / np.sqrt(np.maximum(np.maximum(*degrees), 1))
        namesakes = pairing.names.chance_namesakes if pairing.names else 0
        lengths = pairing.left.entities.names.str.len_bytes().to_numpy()[self.lefts]
        self._fixed = own | {
            "chance": _logit(self.chances),
            "share": _logit(self.share),
            "name_length": np.log1p(lengths).clip(max=4) if "letters" in features else zeros,
            "least_degree": np.log1p(np.minimum(*degrees)),
            "most_degree": np.log1p(np.maximum(*degrees)),
            "has_names": zeros + ("letters" in features),
            "has_meanings": zeros + ("meaning" in features),
            "has_attributes": zeros + ("attributes" in features),
            "held_back": zeros + np.log1p(checked_on),
            "seeds": zeros + np.log1p(known.checked_count),
            "size": zeros + np.log(np.sqrt(float(np.prod(self._counts)))),
            "chance_namesakes": zeros + np.log((namesakes + 1) / (own["equal"].sum() + 1)),
        }

    @cached_property
    def anchors(self) -> Floats:
        """The first trust, shape (n,): seeds, and pairs as far as names and attributes alone single them out."""
        return np.where(self.is_seed, 1, np.minimum(self._by_name, self.chances))

    @property
    def rests_on_few_seeds(self) -> bool:
        """Whether there are no names, no attributes, and too few seeds to fit weights on."""
        return not any(self._fixed[name].any() for name in ("has_names", "has_attributes", "held_back"))

    def is_unanchored(self, trust: Floats) -> bool:
        """Whether there is no seed, no equal name or attributes, and only as many likely pairs as chance may give."""
        is_anchor = self.is_seed | (self._fixed["equal"] > 0) | (self._fixed["attributes"] > 0.999)
        return not is_anchor.any() and (trust > 0.5).sum() <= min(MOST_BY_CHANCE, FEW_PROPOSALS * min(self._counts))

    @property
    def has_telling_difference(self) -> Bools:
        """Unlike names where like ones match letter for letter, and too few anchored neighbours to outweigh that."""
        is_like = self._name_levels >= LIKE_LEVEL
        exactness = _mean(self._name_levels == len(NAME_LEVELS), np.where(is_like, self.chances, 0))
        return ~is_like & (exactness > LETTER_FOR_LETTER) & (self._shared @ self.anchors < FEWEST_TO_OUTWEIGH)

    def describe(self, trust: Floats) -> Floats:
        """Shape (n, features), given how far each pair is trusted so far."""
        support = self._shared @ trust
        missing = [np.maximum(links @ trust - support, 0) for links in self._links]
        context = self._peers(trust, support, missing) | self._overlaps(trust)
        context = {name: _logit(np.broadcast_to(shares, trust.shape)) for name, shares in context.items()}
        features = self._fixed | self._neighbours(trust, support, missing) | context
        return np.stack(list(features.values()), axis=1, dtype=np.float32)

    def spread_over_candidates(self, trust: Floats) -> Floats:
        """Left entities by candidates. An entity's other candidates keep their proportions to the best."""
        factors = np.zeros(len(self._shares))
        factors[self.lefts] = trust / np.maximum(self.share, 1e-12)
        return (self._shares * factors[:, None]).astype(np.float32)

    def _neighbours(self, trust: Floats, support: Floats, missing: Sequence[Floats]) -> dict[str, Floats]:
        """`support` is the trust of the neighbours in common, and `missing` that of each side's other neighbours."""
        # What a neighbour owes to the pair itself is no support for it.
        senders, receivers = self._shared.nonzero()
        owed = (1 - self.anchors[senders]) * trust[receivers] / (support[senders] + 1e-6)
        sent = trust[senders] * (1 - owed).clip(0) ** 2
        # Each pair passes on less than it gets, so this flow fades with the distance from the anchors.
        reach = anchors = np.minimum(self.anchors, trust)
        for _ in range(FLOW_STEPS):
            inflow = self._shared @ (reach * self._sharpness**2)
            reach = np.minimum(anchors + 0.8 * inflow, trust)
        all_shared = self._shared @ self.chances
        return {
            "trust": _logit(trust),
            "support": np.log1p(support),
            "sharp_support": np.log1p(3 * (self._shared @ (trust * self._sharpness))),
            "support_of_all": np.log1p(all_shared),
            "neighbours_named": (self._shared @ (self.chances * self._by_name)) / (all_shared + 0.5),
            "least_missing": np.log1p(np.minimum(*missing)),
            "most_missing": np.log1p(np.maximum(*missing)),
            "outside_support": np.log1p(np.bincount(receivers, sent, len(trust))),
            "sharp_outside_support": np.log1p(3 * np.bincount(receivers, sent * self._sharpness[senders], len(trust))),
            "anchor_support": np.log1p(3 * (self._shared @ (anchors * self._sharpness))),
            "anchor_flow": np.log(inflow + 1e-3),
        }

    def _peers(self, trust: Floats, support: Floats, missing: Sequence[Floats]) -> dict[str, Floats]:
        """How far names and structure bear each other out: among all other pairs, and those with like evidence."""
        by_name, by_structure, levels = self._by_name, self._by_structure, self._name_levels
        is_equal, proposed = levels == len(NAME_LEVELS), np.where(self.is_seed, 0, self.chances)
        consistency = support / np.maximum(support + (missing[0] + missing[1]) / 2, 1e-3)
        comparable = np.minimum(support + np.minimum(*missing), 1)
        strong = self.chances * by_structure * np.minimum(support / 2, 1) ** 2
        return {
            "equal_names": _mean(is_equal, trust),
            "exactness": _mean(is_equal, np.where(levels >= LIKE_LEVEL, trust, 0)),
            "names_agree": _mean(by_name, proposed),
            "names_agree_if_strong": _mean(by_name, strong),
            "equal_if_strong": _mean(is_equal, strong),
            "names_agree_in_seeds": _mean(by_name, self.is_seed),
            "names_agree_at_support": _mean(by_name, proposed, np.digitize(support, SUPPORT_LEVELS)),
            "structure_agrees": _mean(by_structure, proposed),
            "structure_agrees_in_seeds": _mean(by_structure, self.is_seed),
            "structure_agrees_if_named": _mean(by_structure, self.anchors),
            "support_at_name": _mean(np.minimum(support / 2, 1), proposed, levels),
            "consistency": _mean(consistency, np.where(self.is_seed, 0, trust) * comparable),
            "consistency_of_anchors": _mean(consistency, self.anchors * comparable),
            "consistency_at_name": _mean(consistency, proposed * comparable, levels),
            "trust_at_name": _mean(trust, proposed, levels),
            "trust_of_all": _mean(trust, proposed),
            "share_at_name": (np.bincount(levels, trust)[levels] - trust + 0.3) / (trust.sum() - trust + 2),
        }

    def _overlaps(self, trust: Floats) -> dict[str, Floats]:
        """The share of the entities that have a partner: of all, and of those that are no seeds."""
        open_count = max(min(self._counts) - self.is_seed.sum(), 0)
        return {
            "overlap": (trust.sum() + 0.5) / (min(self._counts) + 1),
            "overlap_of_larger": (trust.sum() + 0.5) / (max(self._counts) + 1),
            "open_overlap": (trust[~self.is_seed].sum() + 0.5) / (open_count + 1),
            "claimed_overlap": (self.chances[~self.is_seed].sum() + 0.5) / (open_count + 1),
        }


def _shares_if_matched(candidates: Ints, probabilities: Floats) -> Floats:
    """Each pair's probability, were it sure that its entities have partners. No row or right entity sums above 1."""
    rights = candidates.clip(0)
    totals = probabilities.sum(axis=1, keepdims=True), np.bincount(rights.ravel(), probabilities.ravel())[rights]
    return probabilities / np.maximum(np.maximum(*totals), 1e-12)


def _decoy_rate(scores: Floats, own: Floats) -> Floats:
    """For each of `own`, the log of how many rows' second-best scores reach it, over how many rows' best do."""
    tops = np.sort(np.sort(np.pad(scores, ((0, 0), (1, 0)), constant_values=-30), axis=1)[:, -2:], axis=0)
    second, best = (len(tops) - np.searchsorted(top, own - 0.5) for top in tops.T)
    return np.log((second + 0.5) / (best + 1))


def _leads(candidates: Ints, scores: Floats, is_rival: Bools, cells: tuple[Ints, Ints]) -> list[Floats]:
    """In log-odds, how far the pairs in `cells` lead their rivals and having no partner: on the left, and the right."""
    odds = odds_of(scores) * is_rival
    totals = odds.sum(axis=1)[cells[0]], np.bincount(candidates.clip(0).ravel(), odds.ravel())[candidates[cells]]
    return [(scores[cells] - np.log1p(np.maximum(total - odds[cells], 0))).clip(-12, 12) for total in totals]


def _mean(values: Floats | Bools, weights: Floats | Bools, groups: Ints | None = None) -> Floats:
    """For each row, the weighted mean of the other rows, or of those in its group; a half where there are none."""
    groups, own = np.zeros(len(values), int) if groups is None else groups, weights.astype(float)
    totals, masses = (np.bincount(groups, part)[groups] - part for part in (values * own, own))
    return (totals + 0.5) / (masses + 1)


def _logit(shares: Floats) -> Floats:
    shares = shares.astype(float).clip(1e-4, 1 - 1e-4)
    return np.log(shares / (1 - shares))
