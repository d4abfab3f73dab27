"""How any aligner's candidates get their probabilities: they are weighed, and then compete for partners."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit, logit, logsumexp

from engine.alignment.aligner import Pairing
from engine.alignment.alignment import CONFIDENT, Alignment
from engine.alignment.calibration import calibrated
from engine.alignment.credibility import BestPairs
from engine.alignment.known import NOBODY, Known, among
from engine.alignment.matching import odds_of, shares, vacancies
from engine.alignment.weighing import Features, Weights, fit_line, fit_weights, stretched, weighed
from engine.arrays import Bools, Floats, Ints, sample

FEWEST_TO_FIT, MOST_HELD_BACK, HELD_BACK_SHARE = 40, 1000, 0.25
FEWEST_DECOYS = 30
RIVALRY = 0.4  # how much a decoy's rivals count; in full, they make the probabilities too low
TOLERANCE, FURTHER_BAR = 1.0, 3.0  # in log-odds: how far a further partner may trail the best, and what it needs


def has_seeds_to_fit(known: Known) -> bool:
    return HELD_BACK_SHARE * known.checked_count >= FEWEST_TO_FIT


def held_back(known: Known) -> tuple[Known, Ints]:
    return known.holding_back(HELD_BACK_SHARE, MOST_HELD_BACK)


class Contest:
    """Described candidates, competing for partners under what is known."""

    def __init__(self, pairing: Pairing, known: Known, candidates: Ints, features: Features) -> None:
        self._pairing, self._known, self._candidates, self._features = pairing, known, candidates, features
        self._settled = known.settled(0, pairing.counts[0]), known.settled(1, pairing.counts[1])
        self._is_allowed = (candidates != NOBODY) & ~among(known.different, candidates)
        self._is_open = self._is_allowed & ~known.excludes(candidates, pairing.counts[1])

    def fitted(self, seeds: Ints, current: Weights, prior: Weights, features: Features | None = None) -> Weights:
        """Better weights, from held-back seeds. The other entities compete under `current`."""
        _, probabilities, free = self._solve(current)
        rows, matched = seeds[:, 0], probabilities.sum(axis=1)
        others = ~self._settled[0] & ~np.isin(np.arange(len(matched)), rows)
        paired = (matched[others].sum() + 1) / (others.sum() * matched[rows].mean() + 1)
        own = {name: values[rows] for name, values in (features or self._features).items()}
        is_partner = among(seeds, self._candidates)[rows]
        return fit_weights(own, is_partner, free[rows], float(np.clip(paired, 0.2, 0.95)), prior)

    def scaled(self, seeds: Ints, prior: Weights) -> Weights:
        """The prior stretched and shifted: to fit a few held-back seeds, or else by decoys of the confident pairs."""
        scores, probabilities, free = self._solve(prior)
        if len(seeds):
            line = self.fitted(seeds, prior, {"score": 1, "bias": 0}, {"score": scores})
            return stretched(prior, line["score"], line["bias"])
        is_sure = probabilities >= CONFIDENT
        decoys, real = (sample(np.flatnonzero(rows), 4000) for rows in (is_sure.any(axis=1), ~self._settled[0]))
        if len(decoys) < FEWEST_DECOYS:
            return prior
        # A matched entity's rivals are seldom free. They count as being free as often as any entity is.
        unclaimed = max(1 - (probabilities.sum() + self._settled[1].sum()) / len(self._settled[1]), 0.02)
        real_best = logsumexp(scores[real], axis=1, b=free[real])
        decoy_best = logsumexp(scores[decoys], axis=1, b=(self._is_allowed & ~is_sure)[decoys] * unclaimed * RIVALRY)
        return stretched(prior, *fit_line(real_best.clip(-30), decoy_best.clip(-30)))

    def outcome(
        self,
        weights: Weights,
        checked_on: int,
        by_score: bool = False,
        groups: Mapping[str, Weights] | None = None,
        views: Mapping[str, Weights] | None = None,
    ) -> Alignment:
        """Candidates are ranked by probability, unless `by_score`. `groups` sums features' parts into reasons.

        With `views`, the priors that `BestPairs` takes, the probabilities are calibrated. That changes no ranking.
        """
        scores, beliefs, _ = self._solve(weights)
        probabilities, is_open = beliefs, self._is_open
        if views and beliefs.any():
            probabilities = calibrated(self._best_pairs(beliefs, views, checked_on))
        if not self._pairing.one_to_one:
            is_open = self._may_be_further_partner()
            further = np.where(is_open, self._further_partners(scores), 0)
            probabilities = np.maximum(probabilities, further * self._credit(probabilities, beliefs, views))
            beliefs = np.maximum(beliefs, further)
        merits = scores if by_score else np.log(beliefs + 1e-30) + 1e-3 * scores
        order = np.argsort(np.where(is_open, -merits, np.inf), axis=1, kind="stable")
        cells = order + order.shape[1] * np.arange(len(order))[:, None]
        reasons = {}
        for group, names in (groups or {}).items():
            if present := {name: self._features[name] for name in names if name in self._features}:
                reasons[group] = weighed(present, {**weights, "bias": 0}).take(cells)
        if views:  # among confident pairs, the difference would only mislead
            before, after = (logit(chances.take(cells).clip(0.02, CONFIDENT)) for chances in (beliefs, probabilities))
            reasons["The rest of the alignment"] = after - before
        return Alignment(
            self._known, self._candidates.take(cells), probabilities.take(cells), scores.take(cells),
            is_open.take(cells), weights, checked_on, beliefs.take(cells), self._pairing.one_to_one, reasons,
        )  # fmt: skip

    def best_pairs(self, weights: Weights, views: Mapping[str, Weights], checked_on: int) -> BestPairs:
        """What `outcome` calibrates."""
        return self._best_pairs(self._solve(weights)[1], views, checked_on)

    def _best_pairs(self, beliefs: Floats, views: Mapping[str, Weights], checked_on: int) -> BestPairs:
        return BestPairs(self._pairing, self._known, self._candidates, self._features, beliefs, views, checked_on)

    def _solve(self, weights: Weights) -> tuple[Floats, Floats, Floats]:
        """Scores, probabilities, and each candidate's chance of not being taken by another."""
        scores = weighed(self._features, weights)
        odds = odds_of(scores) * self._is_open
        free = vacancies(self._candidates, odds, self._pairing.counts[1]) * self._is_open
        return scores, shares(odds * free).astype(np.float32), free

    def _may_be_further_partner(self) -> Bools:
        alone = self._known.alone
        lefts = np.arange(len(self._candidates))[:, None]
        is_alone = np.isin(lefts, alone[:, 0]) | np.isin(self._candidates, alone[:, 1])
        return self._is_allowed & ~is_alone & ~among(self._known.same, self._candidates)

    def _credit(self, probabilities: Floats, beliefs: Floats, views: Mapping[str, Weights] | None) -> Floats:
        """How much of a further partner's chance stays: what calibration left its entity, or what names alone give."""
        kept = (probabilities.sum(axis=1, keepdims=True) + 0.01) / (beliefs.sum(axis=1, keepdims=True) + 0.01)
        if views and (names := {name: values for name, values in self._features.items() if name in views["names"]}):
            kept = np.maximum(kept, expit(weighed(names, views["names"]) - 2 * FURTHER_BAR))
        return kept.clip(max=1)

    def _further_partners(self, scores: Floats) -> Floats:
        allowed = np.where(self._is_allowed, scores, -np.inf)
        right_best = np.full(self._pairing.counts[1], -np.inf, np.float32)
        np.maximum.at(right_best, self._candidates, allowed)
        best = np.maximum(allowed.max(axis=1, keepdims=True), right_best[self._candidates])
        return expit(scores - np.maximum(best - TOLERANCE, FURTHER_BAR))
