"""What every aligner is, and the two graphs that it works on."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine.alignment.alignment import Alignment
from engine.alignment.known import Known
from engine.alignment.signals.names import Names
from engine.alignment.signals.surroundings import Surroundings
from engine.arrays import Floats
from engine.graph.graph import Graph


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two graphs, and how they are to be aligned."""

    left: Graph
    right: Graph
    cache: Path | None = None  # for encoded names; without one, the text encoder is not used
    with_names: bool = True  # and aliases and attributes
    one_to_one: bool = True
    read_only: bool = False  # nothing is added to the cache

    @property
    def graphs(self) -> tuple[Graph, Graph]:
        return self.left, self.right

    @property
    def counts(self) -> tuple[int, int]:
        return len(self.left.entities), len(self.right.entities)

    @property
    def waiting(self) -> str:
        """Why the text encoder could not be had, if names have been compared without it."""
        return names.waiting if (names := vars(self).get("names")) else ""

    @cached_property
    def names(self) -> Names | None:
        """None if there is nothing of the kind to compare."""
        if not self.with_names:
            return None
        return Names(self.left.entities, self.right.entities, self.cache, self.read_only) or None


class Aligner(ABC):
    """It keeps no state between calls, since visitors share it."""

    def __init__(self, pairing: Pairing) -> None:
        self.pairing = pairing

    @abstractmethod
    def refine(self, known: Known, earlier: Alignment | None = None) -> Iterator[Alignment]:
        """Ever better alignments, at least one. With `earlier`, it goes on from there, and the first comes quickly."""

    def align(self, known: Known, earlier: Alignment | None = None) -> Alignment:
        return deque(self.refine(known, earlier), maxlen=1)[0]

    def vectors(self, alignment: Alignment) -> tuple[Floats, Floats]:
        """Both graphs' entities in one space, for a map. By default, as the alignment's pairs surround them."""
        return Surroundings(*self.pairing.graphs).places(alignment.pairs)
