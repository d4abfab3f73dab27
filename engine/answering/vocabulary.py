"""The words that a question about one graph may use, and the steps that each may stand for."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import NamedTuple

from engine.answering.lexicon import Phrase, english
from engine.answering.schema import Schema
from engine.answering.walking import Steps
from engine.answering.wording import DIRECTIONS, LOCATIVES, Words, name_words

# How far a phrase is from a relation's own name. A reading's cost is the sum over its parts.
OWN, SHORTENED, SYNONYM, LOOSE, PARTIAL = 0.0, 0.2, 0.3, 0.6, 0.7
STRETCH = 0.4  # a preposition too many or too few, or a noun that only describes


class Sense(NamedTuple):
    """The steps lead from a verb's subject to its object, or from a noun's owner to what the noun names."""

    steps: Steps
    cost: float
    preposition: str = ""
    is_participle: bool = False


@dataclass
class Term:
    verbs: list[Sense] = field(default_factory=list)
    nouns: list[Sense] = field(default_factory=list)


class Vocabulary:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.terms: dict[Words, Term] = defaultdict(Term)  # by stems; prepositions alone are the verbs of ()
        self.regional: set[int] = set()  # steps from a place that hold for the places in it
        self.had: set[int] = set()  # relations whose name starts with "has"
        for relation in range(schema.count):
            for phrase, cost in self._phrases(relation):
                step = schema.inverse(relation) if phrase.backwards else relation
                self._add(phrase, (step,), cost)
                if phrase.is_noun and phrase.stems in (("parent",), ("child",)):
                    self._add(Phrase.noun(("grand" + phrase.stems[0],)), (step, step), PARTIAL)
                if cost < LOOSE and not phrase.preposition:
                    self._add_with_co(phrase, step)
            for frame, against in schema.frames(relation):
                there = schema.inverse(relation) if against else relation
                for phrase in frame.peers:
                    self._add(phrase, (there, schema.inverse(there)), PARTIAL)
        # Steps from a thing to where it is or does something, and those that "is in" alone asks for.
        self.locative = {sense.steps[0] for term in self.terms.values() for sense in _locative(term)}
        self.containing = {sense.steps[0] for sense in _locative(self.term(()))}
        self.directional = {
            s.steps[0] for term in self.terms.values() for s in term.verbs if s.preposition in DIRECTIONS
        }
        self.literal: dict[Words, set[int]] = defaultdict(set)  # relations by the very words of their labels
        for labels in (schema.graph.relations.ids, schema.graph.relations.names):
            for relation, words in enumerate(name_words(labels)):
                self.literal[words].add(relation)
        types = set(schema.type_nouns.values())
        tails = {name.tail_noun for names in schema.names for name in names}
        self.kind_nouns = ({*english().kinds, *tails} | types | {noun[-1:] for noun in types}) - {()}
        self.longest = max(map(len, [*self.terms, *self.kind_nouns]))

    def term(self, stems: Words) -> Term:
        return self.terms.get(stems) or Term()

    def with_terms(self, terms: Mapping[Words, Term]) -> "Vocabulary":
        extended = copy(self)
        extended.terms = {**self.terms, **terms}
        return extended

    def _add(self, phrase: Phrase, steps: Steps, cost: float) -> None:
        term, sense = self.terms[phrase.stems], Sense(steps, cost, phrase.preposition, phrase.is_participle)
        (term.nouns if phrase.is_noun else term.verbs).append(sense)

    def _add_with_co(self, phrase: Phrase, step: int) -> None:
        """Co-authors are authors of the same thing, and who co-writes with someone writes the same thing."""
        there, (first, *rest) = self.schema.inverse(step) if phrase.is_noun else step, phrase.stems
        for stems in [("co", first, *rest), ("co" + first, *rest)][: 2 if len(first) > 3 else 1]:
            mutual = phrase._replace(stems=stems, preposition="" if phrase.is_noun else "with")
            self._add(mutual, (there, self.schema.inverse(there)), PARTIAL)

    def _phrases(self, relation: int) -> Iterator[tuple[Phrase, float]]:
        """Also notes which sets the relation belongs to."""
        schema, location = self.schema, english().location
        frames, containers = schema.frames(relation), set()
        for name in schema.names[relation]:
            yield from ((phrase, OWN) for phrase in name.phrases)
            yield from ((phrase, SHORTENED) for phrase in name.shortened)
            yield from ((phrase, PARTIAL) for phrase in name.partial)
            yield from ((way, PARTIAL) for phrase in name.undirected for way in (phrase, _turned(phrase)))
            if name.is_within:
                containers.add(False)
            if name.is_had:
                self.had.add(relation)
        for frame, against in frames:
            for phrase in frame.phrases:
                for turn in {against, not against} if frame.symmetric else {against}:
                    yield _turned(phrase) if turn else phrase, LOOSE if phrase.is_loose else SYNONYM
            if frame.within:
                containers.add(against)
            if frame.regional:
                self.regional.add(schema.inverse(relation) if against else relation)
        for against in containers:
            yield from ((_turned(phrase) if against else phrase, PARTIAL) for phrase in location.phrases)


def _turned(phrase: Phrase) -> Phrase:
    return phrase._replace(backwards=not phrase.backwards)


def _locative(term: Term) -> list[Sense]:
    return [sense for sense in term.verbs if sense.preposition in LOCATIVES]
