"""Whether a noun describes the entities that a path has led to, and which of them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.answering.lexicon import Kind, english
from engine.answering.schema import Node, Schema
from engine.answering.wording import Words
from engine.arrays import Bools, Ints

MOSTLY, SOME = 0.7, 0.1  # shares of a node's entities


@dataclass(frozen=True)
class Filter:
    noun: str = ""  # for showing; empty if it keeps all that the graph holds there
    keeps: Callable[[Ints], Bools] = lambda entities: np.ones(len(entities), bool)


def filter_for(schema: Schema, node: Node, noun: Words, text: str) -> Filter | None:
    """None if there is no sign that the noun, given as stems and as text, describes any of the node's entities."""
    kinds, nouns = english().kinds.get(noun, set()), schema.type_nouns
    types = {type_ for type_ in node.types if nouns[type_] == noun}
    if noun not in nouns.values():  # "drug" may mean Compound, unless Drug is a type too
        types = {t for t in node.types if nouns[t][-1:] == noun or _covers(kinds, schema.kinds_of_types([t]))}
    if types:
        return of_types(schema, types, "" if types == node.types else text)
    if node.types and noun in nouns.values():
        return None
    if noun in node.nouns:
        return Filter()
    if node.types:  # which the lexicon may not know: a Surgeon who works for someone is a person
        return Filter() if _covers({kind for kind in kinds if kind.is_general}, node.kinds) else None
    return _without_types(schema, node, kinds, text)


def of_types(schema: Schema, types: Collection[str], text: str = "") -> Filter:
    """Without `text`, they are all the types that occur there, so an entity that has none is kept too."""

    def keeps(entities: Ints) -> Bools:
        own = schema.graph.entities.table["types"].gather(entities)
        has_type = own.list.eval(pl.element().is_in(sorted(types))).list.any()
        return (has_type if text else has_type | (own.list.len() == 0)).to_numpy()

    return Filter(text, keeps) if types else Filter()


def of_role(schema: Schema, steps: Collection[int], text: str) -> Filter:
    """Keeps what one of the steps leads to: a supplier is what supplies something."""
    backs = [schema.inverse(mirror) for step in steps for mirror in schema.mirrors(step)]
    return Filter(text, lambda entities: schema.has_any(entities, backs))


def _without_types(schema: Schema, node: Node, kinds: set[Kind], text: str) -> Filter | None:
    """Judged by the relations that the entities have, and by the names of countries and continents."""
    is_place = any(kind.category == "place" and not kind.is_general for kind in kinds)
    if is_place and _covers(kinds, node.kinds):
        is_vague = any(kind.is_general for kind in node.kinds)
        is_mixed = SOME <= np.sum(schema.listed_kinds[node.members] != "") / max(len(node.members), 1) < MOSTLY
        return _of_places(schema, node, kinds, text) if is_vague or is_mixed else Filter()
    if node.is_open:  # what is located somewhere may be a city or a company
        known = {step: own for step in node.steps if (own := schema.named_kinds(schema.inverse(step)))}
        supporting = [step for step, own in known.items() if _covers(kinds, own)]
        opposing = [step for step in known if step not in supporting]
        if schema.has_any(node.members, supporting).sum() > SOME * len(node.members) and opposing:

            def keeps(entities: Ints) -> Bools:
                return schema.has_any(entities, supporting) | ~schema.has_any(entities, opposing)

            return Filter("" if keeps(node.members).all() else text, keeps)
    return Filter() if _covers(kinds, node.kinds) else None


def _of_places(schema: Schema, node: Node, kinds: set[Kind], text: str) -> Filter | None:
    """A relation such as "born in" leads to places of any size."""
    listed = schema.listed_kinds
    if not len(own := listed[node.members]):
        return None
    if wanted := next((kind.name for kind in kinds if kind.name in english().names), ""):
        allowed = [wanted, ""] if np.mean(own == wanted) >= MOSTLY else [wanted]
    elif np.mean(own != "") >= SOME:
        allowed = [""] if np.mean(own != "") < MOSTLY else []
    else:
        return Filter()
    kept = np.isin(own, allowed)
    return (
        Filter("" if kept.all() else text, lambda entities: np.isin(listed[entities], allowed)) if kept.any() else None
    )


def _covers(wanted: Collection[Kind], kinds: Collection[Kind]) -> bool:
    """Whether a noun of the `wanted` kinds may describe one of `kinds`. A general noun covers its category."""
    categories = {kind.category for kind in wanted if kind.is_general} - {"class", "time"}
    if "other" in categories:  # "thing"
        return not kinds or any(kind.category != "person" for kind in kinds)
    return any(kind in wanted or kind.category in categories for kind in kinds)
