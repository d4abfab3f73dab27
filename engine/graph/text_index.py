"""Finding texts among millions, exactly or nearly, without a Python object for each."""

import numpy as np
import polars as pl

from engine.arrays import Ints, slices

SKETCHED = 16  # characters of a text's beginning
PAIRS_A_TYPO = 3  # swapping two letters breaks that many pairs of neighbours


class TextIndex:
    def __init__(self, texts: pl.Series) -> None:
        hashes = texts.hash().to_numpy()
        self._texts, self._order = texts, np.argsort(hashes)
        self._hashes = hashes[self._order]

    def rows(self, text: str) -> list[int]:
        """Those that hold exactly this text, in order."""
        wanted = pl.Series([text]).hash().to_numpy()[0]
        found = self._order[self._hashes.searchsorted(wanted) : self._hashes.searchsorted(wanted, "right")]
        return sorted(row for row in found.tolist() if self._texts[row] == text)


class Sketches:
    """For each text, one bit for each pair of neighbouring characters near its beginning."""

    def __init__(self, texts: pl.Series) -> None:
        self._bits = np.concatenate([_sketch(texts[part], SKETCHED) for part in slices(max(len(texts), 1), 20_000)])

    def nearest(self, text: str, typos: int, most: int) -> Ints:
        """The rows that may begin within so many typos of `text`. Of too many, the likeliest and then the first."""
        lacking = np.bitwise_count(_sketch(pl.Series([text]), min(len(text), SKETCHED - typos)) & ~self._bits)
        within = np.cumsum(np.bincount(lacking, minlength=1 + PAIRS_A_TYPO * typos))[: 1 + PAIRS_A_TYPO * typos]
        limit = min(np.searchsorted(within, most), len(within) - 1)
        return np.concatenate([np.flatnonzero(lacking < limit), np.flatnonzero(lacking == limit)[:most]])


def _sketch(texts: pl.Series, length: int) -> Ints:
    padded = (" " + texts.str.head(length)).str.pad_end(length + 1).str.join("").item()
    codes = np.frombuffer(padded.encode("utf-32-le"), np.uint32).reshape(-1, length + 1)
    places = (codes[:, :-1] * np.uint32(0x9E3779B1) + codes[:, 1:]) * np.uint32(0x85EBCA6B) >> 26
    return np.bitwise_or.reduce(np.uint64(1) << places, axis=1)
