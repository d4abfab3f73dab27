"""Why two entities are taken to be the same, in terms that a person can check."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.alignment.aligner import Pairing
from engine.alignment.alignment import Alignment
from engine.alignment.known import NOBODY, partners_in
from engine.arrays import Ints
from engine.graph.graph import Graph

POSSIBLE = 0.1  # the probability from which two neighbours are shown as perhaps the same


class Link(NamedTuple):
    relation: int  # perhaps an inverse
    neighbour: int
    has_partner: bool = True  # somewhere in the other graph


@dataclass(frozen=True)
class Explanation:
    shared: list[tuple[Link, Link]]  # neighbours that are or may be the same, the most telling first
    unshared: tuple[list[Link], list[Link]]  # each side's others
    attributes: list[tuple[str, str, str]]  # a value that both have, after its key on each side
    reasons: dict[str, float]  # what each kind of evidence adds to the log-odds; empty if the aligner cannot say


def explain(pairing: Pairing, alignment: Alignment, left: int, right: int) -> Explanation:
    sure = [partners_in(alignment.pairs, side, count) for side, count in enumerate(pairing.counts)]
    own, other = (_links(*given) for given in zip(pairing.graphs, (left, right), sure, strict=True))
    possible = np.where(alignment.probabilities[:, 0] >= POSSIBLE, alignment.candidates[:, 0], NOBODY)
    shared = [
        (own.pop(neighbour), other.pop(partner))
        for partners in (sure[0], possible)
        for neighbour in list(own)
        if (partner := int(partners[neighbour])) in other
    ]
    values = [
        {item["value"].lower(): item for item in graph.entities.table["attributes"][entity]}
        for graph, entity in zip(pairing.graphs, (left, right), strict=True)
    ]
    attributes = [(item["key"], values[1][v]["key"], item["value"]) for v, item in values[0].items() if v in values[1]]
    place = alignment.place_of(left, right)
    reasons = {} if place is None else {name: float(parts[left, place]) for name, parts in alignment.reasons.items()}
    return Explanation(shared, (list(own.values()), list(other.values())), attributes, reasons)


def _links(graph: Graph, entity: int, partners: Ints) -> dict[int, Link]:
    """One a neighbour; those with the fewest other neighbours first."""
    relations, targets = graph.facts.edges_of(entity)
    order = np.argsort(graph.facts.degrees[targets], kind="stable")
    links: dict[int, Link] = {}
    for relation, target in zip(relations[order].tolist(), targets[order].tolist(), strict=True):
        if target != entity:
            links.setdefault(target, Link(relation, target, bool(partners[target] != NOBODY)))
    return links
