"""How well an alignment finds pairs that it was not given."""

from dataclasses import replace

import numpy as np

from engine.alignment.alignment import CONFIDENT, Alignment
from engine.alignment.known import NOBODY, Known, pair_keys
from engine.arrays import Ints
from engine.wording import counted

PROTOCOL = "from left to right, against every entity without a known partner; a pair that is not listed is a miss"


def open_pairs(test: Ints, known: Known) -> Ints:
    """A test pair leaves the test once anything has been decided about either entity's partner, or about the pair."""
    settled = np.concatenate([known.same, known.alone])
    is_settled = np.isin(test[:, 0], settled[:, 0]) | np.isin(test[:, 1], settled[:, 1])
    return test[~is_settled & ~np.isin(pair_keys(test), pair_keys(known.different))]


def metrics(alignment: Alignment, test: Ints) -> dict[str, float]:
    """Empty if no test pair is open. Test lists are seldom complete, so a match of unlisted entities is not judged."""
    test = open_pairs(test, alignment.known)
    if not len(test):
        return {}
    is_partner = (alignment.candidates[test[:, 0]] == test[:, [1]]) & alignment.is_open[test[:, 0]]
    ranks = np.where(is_partner.any(axis=1), is_partner.argmax(axis=1) + 1, np.inf)
    proposed = alignment.proposals[0]
    judged = proposed[np.isin(proposed[:, 0], test[:, 0]) | np.isin(proposed[:, 1], test[:, 1])]
    found = int(np.isin(pair_keys(judged), pair_keys(test)).sum())
    return {
        "pairs": len(test),
        **{f"hits@{k}": float(np.mean(ranks <= k)) for k in (1, 10)},
        "mrr": float(np.mean(1 / ranks)),
        "precision": found / max(len(judged), 1),
        "recall": found / len(test),
    }


def limited_to(known: Known, lefts: Ints, rights: Ints, counts: tuple[int, int]) -> Known:
    """Only these entities may be matched. A side of which none is given is not limited."""
    alone = [known.alone]
    for side, allowed in enumerate((lefts, rights)):
        if len(allowed):
            others = np.setdiff1d(np.flatnonzero(~known.settled(side, counts[side])), allowed)
            alone.append(np.insert(np.full((len(others), 1), NOBODY), side, others, axis=1))
    return replace(known, alone=np.concatenate(alone))


def summary(alignment: Alignment, test: Ints) -> str:
    proposed, seeds = counted(len(alignment.proposals[0]), "pair"), counted(len(alignment.known.same), "seed")
    text = f"Proposed {proposed} beside {seeds}, {len(alignment.confident):,} of them at least {CONFIDENT:.0%} likely."
    if figures := metrics(alignment, test):
        listed = ", ".join(f"{name} {figures[name]:.3f}" for name in ("hits@1", "hits@10", "precision", "recall"))
        text += f" On {counted(int(figures['pairs']), 'test pair')}: {listed}."
    return f"{text} {alignment.warning}".strip()
