"""The paths that a question's clauses may mean. Each clause must be a step, or describe where a step leads."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.answering.filters import Filter, filter_for, of_role
from engine.answering.grammar import Clause, Nouns, parses
from engine.answering.lexicon import english
from engine.answering.linking import Mention
from engine.answering.question_words import clause_lists, is_asked_for
from engine.answering.reading import Reading
from engine.answering.schema import Node
from engine.answering.tagging import KIND_WORDS, USE, Tag, Token, taggings, tokens_of
from engine.answering.vocabulary import STRETCH, Vocabulary
from engine.answering.voice import roles
from engine.answering.walking import Steps
from engine.answering.wording import ARTICLES, DIRECTIONS, LOCATIVES, MASK, Words, is_plural

MOST_STEPS, MOST_MATCHES = 3, 200
NOUN_PREPOSITIONS = LOCATIVES | {"of", "for", "to", "under"}  # "a writer on X" is "a writer of X"
# Costs, beside those of the vocabulary.
BY_TYPE = 1.0  # a step that no word names: "the languages of X", where one relation leads to languages
BRIDGE = 1.0  # a step to or from a larger place: "which continent is the city in"
ODD = 1.0  # a question without a verb
CLEAR_LEAD = 0.15  # of one reading over another, for it to be the one meant


@dataclass(frozen=True)
class Match:
    node: Node  # where the path has led
    path: Steps = ()
    filters: tuple[tuple[int, Filter], ...] = ()  # each with the number of steps after which it applies
    cost: float = 0.0
    is_bridged: bool = False

    def plus(self, cost: float) -> "Match":
        return replace(self, cost=self.cost + cost)


class Matcher:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._schema = vocabulary, vocabulary.schema

    def readings(self, mention: Mention) -> list[Reading]:
        """None if a word is not accounted for, and several if the words do not tell them apart."""
        if literal := self._literal(mention):
            return literal
        tokens = tokens_of(mention.wording, self._vocabulary)
        return [] if any(token.tag == Tag.UNKNOWN for token in tokens) else self.best(mention.entity, tokens)

    def best(self, entity: int, tokens: list[Token]) -> list[Reading]:
        """Where the graph has "born in" a city, "which country" has no answer until the city's country is added."""
        found = [match for match in self.matches(self._schema.entity(entity), tokens) if _suits(entity, match)]
        best = [self._reading(entity, match) for match in self.cheapest(found)]
        bridged = self.cheapest(
            [match for match in found if match.is_bridged and match.cost < found[0].cost + 2 * BRIDGE]
        )
        if len(best) == len(bridged) == 1 and bridged[0].path != best[0].path:
            longer = self._reading(entity, bridged[0])
            if not self._has_answers(best[0]) and self._has_answers(longer):
                return [longer]
        return best

    def matches(self, start: Node, tokens: list[Token]) -> list[Match]:
        """Every path that accounts for all the tokens and leads to what they ask for, the cheapest first."""
        complete = []
        for tagged in taggings(tokens, self._vocabulary):
            for parse in parses(tagged):
                for clauses in clause_lists(parse):
                    found = [Match(start, cost=ODD if parse.is_odd else 0)]
                    for clause in clauses:
                        found = [new for match in found for new in self._extended(match, clause)][:MOST_MATCHES]
                    complete += [
                        m
                        for m in found
                        if m.path and is_asked_for(self._vocabulary, parse.asks, clauses[-1], m.path[-1])
                    ]
        return sorted(complete, key=lambda match: (round(match.cost, 6), len(match.filters), match.path))

    def cheapest(self, matches: list[Match]) -> list[Match]:
        """The first, and those that cost hardly more and mean something else."""
        distinct: dict[Steps, Match] = {}
        for match in matches:
            if match.cost < matches[0].cost + CLEAR_LEAD:
                distinct.setdefault(self._schema.canonical(match.path), match)
        return list(distinct.values())

    def relations_named(self, wording: Words) -> set[int]:
        """Those that any one phrase of the wording may stand for."""
        terms = [self._vocabulary.term(token.stems) for token in tokens_of(wording, self._vocabulary)]
        return {sense.steps[0] % self._schema.count for term in terms for sense in term.verbs + term.nouns}

    def _literal(self, mention: Mention) -> list[Reading]:
        """The question "X NAME what?" asks for the relation of that name, whatever words it is made of."""
        words = tuple(word for word in mention.wording if word not in ARTICLES)
        relations = self._vocabulary.literal.get(words[1:-1], ()) if (words[0], words[-1]) == (MASK, "what") else ()
        return [Reading(mention.entity, (relation,)) for relation in sorted(relations)]

    def _reading(self, entity: int, match: Match) -> Reading:
        return Reading(entity, tuple(map(self._schema.shown_as, match.path)), match.filters)

    def _has_answers(self, reading: Reading) -> bool:
        return len(reading.layers(self._schema)[-1].entities) > 0

    def _extended(self, match: Match, clause: Clause) -> list[Match]:
        """The cheapest first."""
        if clause.shared:
            found = list(self._there_and_back(match, clause))
        else:
            found = [
                *self._one_step(match, clause),
                *self._bridge_first(match, clause),
                *self._bridge_last(match, clause),
            ]
        return sorted((own for own in found if len(own.path) <= MOST_STEPS), key=lambda own: own.cost)

    def _bridge_first(self, match: Match, clause: Clause) -> Iterator[Match]:
        """A city has its country's currency, and who lives in a country lives in one of its cities."""
        vocabulary, inverse = self._vocabulary, self._schema.inverse
        is_inside = not clause.is_subject and not LOCATIVES.isdisjoint(clause.prepositions[-1:])
        for bridge, is_inwards in self._spatial(match.node):
            for found in self._one_step(self._bridged(match, bridge), clause):
                step, *others = found.path[len(match.path) + 1 :] or (inverse(bridge),)
                is_regional = step in vocabulary.regional and "person" not in match.node.categories
                is_in_a_part = is_inwards and is_inside and inverse(step) in vocabulary.locative
                if step != inverse(bridge) and not others and (is_regional or is_in_a_part):
                    yield found

    def _bridge_last(self, match: Match, clause: Clause) -> Iterator[Match]:
        """For "which country does X live in" if X lives in a city, and "which cities speak X" if countries do."""
        vocabulary, inverse = self._vocabulary, self._schema.inverse
        said = (LOCATIVES | DIRECTIONS).intersection(clause.prepositions)
        acts_in_the_head = clause.verb and said and (clause.is_subject or clause.is_generic)
        for found in self._one_step(match, replace(clause, head=())) if clause.head else ():
            step, bridges = found.path[-1], set()
            is_in_a_place = step in vocabulary.containing and "place" in found.node.categories
            if inverse(step) in vocabulary.regional:
                bridges = {bridge for bridge, _ in self._spatial(found.node)}
            elif is_in_a_place or (acts_in_the_head and not self._schema.joins_likes(step)):
                bridges = vocabulary.containing & found.node.steps
            for bridge in bridges - {inverse(step)}:
                yield from self._described(self._bridged(found, bridge), clause.head)

    def _one_step(self, match: Match, clause: Clause) -> Iterator[Match]:
        """Or none, where the clause only describes the inner phrase."""
        if clause.predicate and clause.predicate[0].tag == Tag.NOUN:
            for found in self._by_noun(match, clause.predicate, backwards=True):
                is_mutual = self._schema.is_symmetric(found.path[-1])  # a border with X, but not a child with X
                if (NOUN_PREPOSITIONS | ({"with"} if is_mutual else set())).issuperset(clause.prepositions):
                    yield from self._described(found, clause.head)
            return
        for steps, cost in self._verb_steps(clause):
            if steps[0] in match.node.steps:
                yield from self._described(self._moved(match, steps, cost), clause.head)
        if clause.head and not clause.verb:
            yield from self._by_head(match, clause)
        elif clause.head and clause.verb and self._is_light(clause, clause.verb.stems):
            named = (found for found in self._by_noun(match, clause.head) if found.cost == match.cost)
            yield from (found.plus(BY_TYPE) for found in named if "person" not in found.node.categories)

    @staticmethod
    def _is_light(clause: Clause, verb: Words) -> bool:
        """Whether the relation's own name says it all: "which engine does X use", "which genre is X found in"."""
        if verb == USE:
            return clause.is_subject != clause.is_passive and NOUN_PREPOSITIONS.issuperset(clause.prepositions)
        return clause.is_subject and bool(clause.prepositions) and english().is_location_verb(verb)

    def _by_head(self, match: Match, clause: Clause) -> Iterator[Match]:
        """For a clause without a verb: "the capital of", "the actors in", "the city of"."""
        is_of = clause.prepositions in ((), ("of",))
        if clause.is_bare:
            yield from self._described(match, clause.head)
        elif clause.prepositions == ("of",) and not is_plural(clause.head[-1].words[-1]):
            yield from self._described(match.plus(STRETCH), clause.head)
        elif clause.is_subject and not is_of and self._vocabulary.locative.intersection(match.path[-1:]):
            yield from self._described(match.plus(BRIDGE), clause.head)  # "in which city is X's home"
        if clause.only_describes:
            return
        if not clause.predicate and NOUN_PREPOSITIONS.issuperset(clause.prepositions):
            yield from (found.plus(0 if is_of else STRETCH / 2) for found in self._by_noun(match, clause.head))
        if is_of and (clause.is_subject or not clause.is_bare or is_plural(clause.head[-1].words[-1])):
            yield from self._by_type(match, clause.head)

    def _verb_steps(self, clause: Clause) -> Iterator[tuple[Steps, float]]:
        """The steps from the inner phrase that the clause's verb, or its preposition alone, may stand for."""
        schema = self._schema
        if not clause.verb and (clause.predicate or (clause.prepositions == ("with",) and not clause.is_subject)):
            yield from (((schema.inverse(relation),), BY_TYPE) for relation in self._vocabulary.had)  # "who has X"
        if clause.verb or clause.prepositions:
            for sense in self._vocabulary.term(clause.verb.stems if clause.verb else ()).verbs:
                for is_subject, cost in roles(sense, clause, schema.joins_likes(sense.steps[0])):
                    yield sense.steps if is_subject else schema.reversed(sense.steps), sense.cost + cost

    def _by_noun(self, match: Match, nouns: Nouns, backwards: bool = False) -> Iterator[Match]:
        """One noun of the compound names the step. The others describe its end, or its start: "film director"."""
        for place, noun in enumerate(nouns):
            for sense in self._vocabulary.term(noun.stems).nouns:
                is_turned = backwards
                if noun.text in KIND_WORDS and self._schema.joins_likes(sense.steps[0]):
                    is_turned = is_plural(noun.text)  # "X is a kind of" leads up, and "the kinds of X" down
                steps = self._schema.reversed(sense.steps) if is_turned else sense.steps
                if steps[0] not in match.node.steps:
                    continue
                before, after = nouns[:place], nouns[place + 1 :]
                if backwards:
                    yield from (
                        self._moved(found, steps, sense.cost) for found in self._described(match, before + after)
                    )
                    continue
                yield from self._described(self._moved(match, steps, sense.cost), before + after)
                for found in self._described(match, before, by_role=False) if before else ():
                    yield from self._described(self._moved(found, steps, sense.cost), after)

    def _by_type(self, match: Match, nouns: Nouns) -> Iterator[Match]:
        """The step that only the noun's type names. The cities of a country are those in it, not its capital."""
        if nouns[-1].stems not in self._vocabulary.kind_nouns or next(self._described(match, nouns[-1:]), None):
            return
        for step in match.node.steps:
            is_within = not self._vocabulary.containing.isdisjoint((step, self._schema.inverse(step)))
            moved = self._moved(match, (step,), BY_TYPE + (0 if is_within else STRETCH))
            if filter_for(self._schema, moved.node, nouns[-1].stems, nouns[-1].text):
                yield from self._described(moved, nouns)

    def _there_and_back(self, match: Match, clause: Clause) -> Iterator[Match]:
        """For "works for the same company as X": a step to what is shared, and the same step back."""
        named = list(self._by_noun(match, clause.shared))
        typed = [
            m for step in match.node.steps for m in self._described(self._moved(match, (step,), BY_TYPE), clause.shared)
        ]
        for there in named + typed:
            back = self._schema.reversed(there.path[len(match.path) :])
            costs = [cost for steps, cost in self._verb_steps(clause) if steps == back]
            if not clause.verb and (there in named or not clause.prepositions):
                costs.append(0)
            if costs:
                yield from self._described(self._moved(there, back, min(costs)), clause.head)

    def _described(self, match: Match, nouns: Nouns, by_role: bool = True) -> Iterator[Match]:
        """The match, if each noun describes where it has led. A noun that describes only some becomes a filter."""
        for noun in nouns:
            senses = self._vocabulary.term(noun.stems).nouns
            found = filter_for(self._schema, match.node, noun.stems, noun.text)
            is_named = bool(match.path) and any(s.steps[-1] in self._schema.mirrors(match.path[-1]) for s in senses)
            if is_named and not (found and found.noun):
                continue
            if found is None:  # "which suppliers are in X": those that supply something
                steps = [
                    s.steps[0] for s in senses if len(s.steps) == 1 and self._schema.overlaps(s.steps[0], match.node)
                ]
                if not (steps and by_role) or noun.stems in self._schema.type_nouns.values():
                    return
                found, match = of_role(self._schema, steps, noun.text), match.plus(2 * STRETCH)
            match = replace(match, filters=(*match.filters, (len(match.path), found)))
        yield match

    def _spatial(self, node: Node) -> Iterator[tuple[int, bool]]:
        """The steps to the place that the node is in, and, marked True, those to the places in it."""
        for step in self._vocabulary.containing:
            for own in node.steps.intersection((step, self._schema.inverse(step))):
                if all("place" in self._schema.end(end).categories for end in (step, own)):
                    yield own, own != step

    def _moved(self, match: Match, steps: Steps, cost: float) -> Match:
        return replace(match, node=self._schema.end(steps[-1]), path=match.path + steps, cost=match.cost + cost)

    def _bridged(self, match: Match, step: int) -> Match:
        return replace(self._moved(match, (step,), BRIDGE), is_bridged=True)


def _suits(entity: int, match: Match) -> bool:
    """Whether the entity is what the question calls it."""
    return all(filter_.keeps(np.array([entity]))[0] for place, filter_ in match.filters if place == 0)
