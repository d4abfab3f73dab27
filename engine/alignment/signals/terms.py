"""Cosines between texts as weighted terms. An entity may have several texts, and its best one counts."""

import numpy as np
from scipy import sparse

from engine.alignment.known import NOBODY
from engine.alignment.signals.neighbours import keep_best
from engine.arrays import Floats, Ints, SparseRows
from engine.kernels import across_cores, kernel

MOST_HOLDERS = 300  # a commoner term counts in a cosine, but nominates nobody


class Terms:
    def __init__(self, texts: Ints, terms: Ints, owners: tuple[Ints, Ints], counts: tuple[int, int]) -> None:
        """Text `texts[i]` has term `terms[i]`. `owners` gives each side's texts their entities, in order.

        The right side's texts are numbered after the left side's. `counts` are the numbers of entities.
        """
        split, total = len(owners[0]), len(owners[0]) + len(owners[1])
        self._width = int(terms.max(initial=0)) + 1
        has = sparse.csr_array((np.ones(len(terms), np.float32), (texts, terms)), (total, self._width)).sign()
        weighted = has @ sparse.diags_array(np.log1p(total / (1 + has.sum(axis=0))))
        unit = (sparse.diags_array(1 / np.sqrt((weighted * weighted).sum(axis=1) + 1e-9)) @ weighted).tocsr()
        self._left, self._right, self._holders = map(
            SparseRows.of, (unit[:split], unit[split:], unit[split:].T.tocsr())
        )
        self._owners = owners[1].astype(np.int32)
        self._starts = tuple(np.searchsorted(own, np.arange(n + 1)) for own, n in zip(owners, counts, strict=True))

    def nominate(self, count: int) -> Ints:
        nominees = np.full((len(self._starts[0]) - 1, count), NOBODY, np.int32)
        given = self._left, self._holders, self._owners
        across_cores(lambda rows: _nominate(*given, self._starts[0][rows.start :], nominees[rows]), len(nominees))
        return nominees

    def cosines(self, candidates: Ints) -> Floats:
        out, (own, other) = np.zeros(candidates.shape, np.float32), self._starts
        given = self._left, self._right, self._width, other
        across_cores(lambda rows: _cosines(*given, own[rows.start :], candidates[rows], out[rows]), len(out))
        return out


@kernel
def _nominate(left: SparseRows, holders: SparseRows, owners: Ints, starts: Ints, out: Ints) -> None:
    """A nominee with several texts may be listed twice."""
    sums, touched = np.zeros(len(owners), np.float32), np.empty(len(owners), np.int32)
    best = np.empty(out.shape[1], np.float32)
    for row in range(len(out)):
        best[:] = 0
        for text in range(starts[row], starts[row + 1]):
            count, cells = 0, range(left.offsets[text], left.offsets[text + 1])
            sizes = sorted([holders.offsets[left.columns[c] + 1] - holders.offsets[left.columns[c]] for c in cells])
            for cell in cells:
                first, last = holders.offsets[left.columns[cell]], holders.offsets[left.columns[cell] + 1]
                if last - first <= max(MOST_HOLDERS, sizes[min(2, len(sizes) - 1)]):  # the rarest three always do
                    for holder in range(first, last):
                        other = holders.columns[holder]
                        if sums[other] == 0:
                            touched[count] = other
                            count += 1
                        sums[other] += left.values[cell] * holders.values[holder]
            for other in touched[:count]:
                if sums[other] > best[-1]:
                    keep_best(best, out[row], sums[other], owners[other])
                sums[other] = 0


@kernel
def _cosines(
    left: SparseRows, right: SparseRows, width: int, other: Ints, own: Ints, candidates: Ints, out: Floats
) -> None:
    vector = np.zeros(width, np.float32)
    for row in range(len(out)):
        for text in range(own[row], own[row + 1]):
            cells = slice(left.offsets[text], left.offsets[text + 1])
            vector[left.columns[cells]] = left.values[cells]
            for place, candidate in enumerate(candidates[row]):
                if candidate == NOBODY:
                    continue
                for its_text in range(other[candidate], other[candidate + 1]):
                    cosine = np.float32(0)
                    for cell in range(right.offsets[its_text], right.offsets[its_text + 1]):
                        cosine += vector[right.columns[cell]] * right.values[cell]
                    out[row, place] = max(out[row, place], cosine)
            vector[left.columns[cells]] = 0
