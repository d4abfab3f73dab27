"""The verdict on a triple. Pages, commands and exports all show the one that is made here."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.graph.facts import Facts
from engine.graph.graph import Graph
from engine.graph.signatures import Signatures

TRUE, UNSURE, FALSE, UNKNOWN = VERDICTS = "true", "unsure", "false", "unknown"
TRUE_FROM, FALSE_BELOW = 0.6, 0.01  # nearly all triples are false, so even a few percent is notable support
MOST_SUGGESTIONS = 200  # misfits beyond this many go without the relation that would fit
FITTED_TO_LABELS = "The verdict is fitted to the true and false triples that came with the data."


class Judgements(NamedTuple):
    """Of n triples, each of shape (n,)."""

    probabilities: Floats  # NaN where the model cannot say
    known: Bools  # stored, or rejected by a person
    by_labels: Floats  # the chance of being a fact rather than one of the data's false triples; NaN without those


def verdicts_on(
    graph: Graph, facts: Facts, signatures: Signatures, triples: Ints, judged: Judgements
) -> tuple[list[str], list[str]]:
    """Each triple's verdict, and a note where it does not simply follow from the probability."""
    probabilities, is_labelled = judged.probabilities, ~np.isnan(judged.by_labels)
    is_open = ~judged.known & ~is_labelled & ~np.isnan(probabilities)
    is_misfit = np.zeros(len(triples), bool)
    is_misfit[is_open] = signatures.misfits(triples[is_open])
    cases = [
        (judged.by_labels >= 0.5, TRUE),
        (is_labelled, FALSE),
        (is_misfit, UNSURE),
        (probabilities >= TRUE_FROM, TRUE),
        (probabilities >= FALSE_BELOW, UNSURE),
        (probabilities < FALSE_BELOW, FALSE),
    ]
    verdicts = np.select([holds for holds, _ in cases], [verdict for _, verdict in cases], UNKNOWN).tolist()
    notes = [FITTED_TO_LABELS if labelled else "" for labelled in is_labelled]
    for number, row in enumerate(np.flatnonzero(is_misfit)):
        notes[row] = _never_joins(graph, signatures, triples[row])
        if number < MOST_SUGGESTIONS and len(fitting := signatures.fitting(*triples[row].tolist())):
            notes[row] += _would_fit(graph, facts, triples[row], fitting)
    return verdicts, notes


def _never_joins(graph: Graph, signatures: Signatures, triple: Ints) -> str:
    head, relation, tail = triple.tolist()
    name, entities = graph.relations.name(relation), graph.entities
    if signatures.are_typed(triple[None])[0]:
        return f"In this graph, “{name}” never leads from {entities.main_types[head]} to {entities.main_types[tail]}."
    return f"In this graph, “{name}” never joins the likes of {entities.name(head)} and {entities.name(tail)}."


def _would_fit(graph: Graph, facts: Facts, triple: Ints, fitting: Ints) -> str:
    head, relation, tail = graph.table(fitting).select("head_name", "relation_name", "tail_name").row(0)
    way = " the other way round" if fitting[0, 0] != triple[0] else ""
    stored = f", and the graph holds: {head} {relation} {tail}" if facts.contains(fitting)[0] else ""
    return f" “{relation}” would fit{way}{stored}."
