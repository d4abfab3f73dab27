"""Where a person's attention pays: the queue, the audit, doubtful seeds, and what a decision has changed."""

import zlib
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph
from scipy.special import betaincinv

from engine.alignment.aligner import Pairing
from engine.alignment.alignment import Alignment
from engine.alignment.decisions import AUDIT, BULK, SAME, SKIPPED, Standing
from engine.alignment.known import NOBODY, Known, among, pair_keys
from engine.arrays import Floats, Ints

DOUBTFUL_GAP = 4.0  # in log-odds


def worth_asking(pairing: Pairing, alignment: Alignment) -> Floats:
    """For each left entity: how unsure its match is, times how much its unsure neighbours lean on it."""
    best, facts = alignment.probabilities[:, 0].clip(0, 1), pairing.left.facts
    unsure = (1 - best) * ~alignment.known.settled(0, len(best))
    leaning = unsure / np.sqrt(np.maximum(facts.degrees, 1))
    reach = np.bincount(facts.sources, leaning[facts.targets], len(best))
    return unsure * (0.3 + reach) * (best + 0.02) ** 0.25  # a hopeless candidate leaves the person to search


def queue(pairing: Pairing, alignment: Alignment, known: Known, skipped: Ints) -> Ints:
    """Pairs to review, the most instructive first. `known` may be newer than the alignment.

    Each rejection puts an entity further back. Skipped ones come last, in the order given.
    """
    is_open = alignment.is_open & ~known.excludes(alignment.candidates, pairing.counts[1])
    worth = worth_asking(pairing, alignment) * 0.3 ** np.bincount(known.different[:, 0], minlength=len(is_open))
    worth[skipped[:, 0]] = -1 - np.arange(len(skipped))
    lefts = np.flatnonzero(is_open.any(axis=1))
    lefts = lefts[np.argsort(-worth[lefts], kind="stable")]
    return np.column_stack([lefts, alignment.candidates[lefts, is_open[lefts].argmax(axis=1)]])


def open_proposals(alignment: Alignment, known: Known, right_count: int) -> tuple[Ints, Floats]:
    """The proposals that `known`, which may be newer, has left undecided."""
    pairs, probabilities = alignment.proposals
    if alignment.one_to_one:
        is_open = (
            ~known.settled(0, len(alignment.candidates))[pairs[:, 0]] & ~known.settled(1, right_count)[pairs[:, 1]]
        )
    else:
        is_open = ~np.isin(pairs[:, 0], known.alone[:, 0]) & ~np.isin(pairs[:, 1], known.alone[:, 1])
    is_open &= ~np.isin(pair_keys(pairs), pair_keys(np.concatenate([known.same, known.different])))
    return pairs[is_open], probabilities[is_open]


def audit_queue(pairing: Pairing, alignment: Alignment, known: Known, skipped: Ints, aligner: str) -> Ints:
    """The open proposals in a random order that stays the same from one visit to the next."""
    pairs = open_proposals(alignment, known, pairing.counts[1])[0]
    lots = np.random.default_rng(zlib.crc32(aligner.encode())).random(pairing.counts[0])
    lots[skipped[:, 0]] = 1 + np.arange(len(skipped))
    return pairs[np.argsort(lots[pairs[:, 0]], kind="stable")]


@dataclass(frozen=True)
class Audit:
    right: int
    judged: int

    @classmethod
    def of(cls, standing: Standing, aligner: str) -> "Audit":
        """An audit step's first decision is about the pair that was drawn.

        Accepting in bulk leaves another rest, so the count starts again.
        """
        since = max((step.number for step in standing.live_steps if step.origin == BULK), default=0)
        steps = (s for s in standing.live_steps if (s.origin, s.source) == (AUDIT, aligner) and s.number > since)
        verdicts = list({step.decisions[0][1:3]: step.decisions[0].verdict for step in steps}.values())
        return cls(verdicts.count(SAME), len(verdicts) - verdicts.count(SKIPPED))

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at 95%."""
        wrong = self.judged - self.right
        low = betaincinv(self.right, wrong + 1, 0.025) if self.right else 0
        return float(low), float(betaincinv(self.right + 1, wrong, 0.975) if wrong else 1)


def doubtful_seeds(alignment: Alignment) -> Ints:
    """Seeds that the evidence does not support, while it clearly supports another partner for one of the two.

    Each row is the seed and then that rival pair; the clearest cases come first.
    """
    seeds, candidates = alignment.known.same, alignment.candidates
    is_own = candidates[seeds[:, 0]] == seeds[:, [1]]
    own = np.where(is_own, alignment.scores[seeds[:, 0]], -np.inf).max(axis=1, initial=-np.inf)
    is_rival = (candidates != NOBODY) & ~among(np.concatenate([seeds, alignment.known.different]), candidates)
    scores = np.where(is_rival, alignment.scores, -np.inf)[seeds[:, 0]]
    best = scores.max(axis=1, initial=-np.inf)
    rivals = np.column_stack([seeds[:, 0], candidates[seeds[:, 0], scores.argmax(axis=1)]])
    doubted = np.flatnonzero(is_own.any(axis=1) & (own < 0) & (best > np.maximum(own + DOUBTFUL_GAP, 0)))
    return np.column_stack([seeds, rivals])[doubted[np.argsort((own[doubted] - best[doubted]), kind="stable")]]


def effect_of(pairing: Pairing, before: Alignment, after: Alignment, decided: Ints) -> tuple[int, int]:
    """How many pairs have become confident, and how many have ceased to be, through decisions on these pairs.

    A large alignment never quite comes to rest, so a change counts only if a chain of changes leads to it.
    """
    old, new = before.confident, after.confident
    gained = new[~np.isin(pair_keys(new), pair_keys(old)), 0]
    lost = old[~np.isin(pair_keys(old), pair_keys(np.concatenate([new, after.known.same]))), 0]
    rivals = np.flatnonzero(np.isin(before.candidates[:, :3], decided[decided[:, 1] != NOBODY, 1]).any(axis=1))
    starts = np.concatenate([decided[decided[:, 0] != NOBODY, 0], rivals])
    changed = np.unique(np.concatenate([starts, gained, lost]))
    groups = csgraph.connected_components(pairing.left.facts.adjacency()[changed][:, changed], directed=False)[1]
    reached = changed[np.isin(groups, groups[np.isin(changed, starts)])]
    return int(np.isin(gained, reached).sum()), int(np.isin(np.setdiff1d(lost, decided[:, 0]), reached).sum())
