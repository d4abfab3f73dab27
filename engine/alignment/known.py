"""What an aligner is told."""

from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Bools, Ints, int_rows

NOBODY = -1  # as a partner: the entity has none. In an array of candidates: an empty place


def no_pairs() -> Ints:
    return int_rows([], 2)


@dataclass(frozen=True, eq=False)
class Known:
    """Pairs of a left and a right entity."""

    same: Ints = field(default_factory=no_pairs)
    different: Ints = field(default_factory=no_pairs)
    alone: Ints = field(default_factory=no_pairs)  # each with `NOBODY` on the other side
    unchecked: Ints = field(default_factory=no_pairs)  # those of `same` that only an aligner vouches for

    @property
    def checked_count(self) -> int:
        return len(self.same) - len(self.unchecked)

    def settled(self, side: int, count: int) -> Bools:
        """Which entities of one side have a partner, or are known to have none."""
        entities = np.concatenate([self.same[:, side], self.alone[:, side]])
        return np.bincount(entities[entities != NOBODY], minlength=count) > 0

    def excludes(self, candidates: Ints, right_count: int) -> Bools:
        """For each left entity's candidates: whether the pair is rejected, or either entity is settled."""
        is_settled = self.settled(0, len(candidates))[:, None] | self.settled(1, right_count)[candidates]
        return is_settled | among(self.different, candidates)

    def holding_back(self, share: float, most: int, seed: int = 0) -> tuple["Known", Ints]:
        """The same knowledge without some of its seeds, and those seeds."""
        order = np.random.default_rng(seed).permutation(len(self.same))
        checked = order[~np.isin(pair_keys(self.same[order]), pair_keys(self.unchecked))]
        held = checked[: min(int(share * len(checked)), most)]
        return replace(self, same=np.delete(self.same, held, axis=0)), self.same[held]


def among(pairs: Ints, candidates: Ints) -> Bools:
    """For an array of each left entity's candidates: which places hold one of the pairs."""
    pairs = pairs[(pairs != NOBODY).all(axis=1)]
    rows, places = np.nonzero(candidates[pairs[:, 0]] == pairs[:, [1]])
    found = np.zeros(candidates.shape, bool)
    found[pairs[rows, 0], places] = True
    return found


def distinct(*candidates: Ints) -> Ints:
    """Arrays of candidates side by side, with each row's repeats blanked."""
    ordered = np.sort(np.hstack(candidates, dtype=np.int32), axis=1)
    ordered[:, 1:][ordered[:, 1:] == ordered[:, :-1]] = NOBODY
    return ordered


def pair_keys(pairs: Ints) -> Ints:
    """Each pair as one number, for set operations."""
    return (pairs[:, 0].astype(np.int64) << 32) + pairs[:, 1]


def partners_in(pairs: Ints, side: int, count: int) -> Ints:
    """For each entity of one side, its first partner among the pairs, or `NOBODY`."""
    partners = np.full(count, NOBODY, np.int32)
    entities, firsts = np.unique(pairs[:, side], return_index=True)
    partners[entities] = pairs[firsts, 1 - side]
    return partners
