"""Where a person's attention pays: the queue, the audit, doubtful seeds, and what a decision has changed."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csgraph
from scipy.special import betaincinv

from engine.alignment.aligner import Pairing
from engine.alignment.alignment import Alignment
from engine.alignment.decisions import ATTACHED, AUDIT, BULK, FILE, SAME, SKIPPED, Decision, Standing
from engine.alignment.known import NOBODY, Known, among, pair_keys
from engine.arrays import Floats, Ints
from engine.wording import counted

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


def expected_errors(count: float) -> str:
    return f"about {counted(round(count), 'error')}" if round(count) else "less than one error"


def audit_queue(pairing: Pairing, alignment: Alignment, known: Known, skipped: Ints, standing: Standing) -> Ints:
    """The open proposals in a random order, which stays the same until many are decided or reopened at once."""
    pairs = open_proposals(alignment, known, pairing.counts[1])[0]
    batches = _batches(standing)
    changes = [step.number for step in standing.steps if step.number in batches or step.undoes in batches]
    lots = np.random.default_rng([0, *changes]).random(pairing.counts[0])
    lots[skipped[:, 0]] = 1 + np.arange(len(skipped))
    return pairs[np.argsort(lots[pairs[:, 0]], kind="stable")]


def _batches(standing: Standing) -> set[int]:
    """The steps, undone or not, that decided many pairs at once and so left other proposals to sample from."""
    return {step.number for step in standing.steps if step.origin in (BULK, FILE, ATTACHED)}


@dataclass(frozen=True)
class Audit:
    right: int
    judged: int
    skipped: int = 0

    @classmethod
    def of(cls, standing: Standing, aligner: str) -> "Audit":
        """The pairs that were drawn while the same batches stood as now, each by the verdict that stands now.

        An audit step's first decision is about the pair that was drawn.
        """
        batches, drawn = _batches(standing), dict[tuple[str, str], str]()
        stood, stand = set[int | None](), batches.difference(standing.undone)
        for step in standing.steps:
            if step.number in batches:
                stood.add(step.number)
            stood.discard(step.undoes)
            if (step.origin, step.source) == (AUDIT, aligner) and step.number not in standing.undone and stood == stand:
                drawn[step.decisions[0][1:3]] = step.decisions[0].verdict
        right = skipped = 0
        for pair, verdict in drawn.items():
            if standing.holds(same := Decision(SAME, *pair)):
                right += 1
            elif verdict == SKIPPED and not standing.against(same):
                skipped += 1
        return cls(right, len(drawn) - skipped, skipped)

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, at 95%. A skipped pair is wrong for the lower bound, and right for the upper."""
        wrong = self.judged - self.right
        low = betaincinv(self.right, wrong + self.skipped + 1, 0.025) if self.right else 0
        return float(low), float(betaincinv(self.right + self.skipped + 1, wrong, 0.975) if wrong else 1)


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
