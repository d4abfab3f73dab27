"""Why a question gets no answer, and what could be asked instead."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import regex

from engine.answering.filters import filter_for
from engine.answering.linking import Linker, Mention
from engine.answering.matching import Matcher
from engine.answering.reading import Reading, as_question
from engine.answering.tagging import Tag, Token, tokens_of
from engine.answering.vocabulary import Vocabulary
from engine.answering.wording import CONDITIONS, FILLERS, name_words, stems, words_of
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.wording import did_you_mean

MOST_OFFERS, ENDS_CHECKED = 6, 100
CAPITALISED = regex.compile(r"(?<=\s)(?:\p{Lu}\w*[ -]?)+\d*")  # a run of such words, after the first word
SHOWN_AS = {"t": "not", "many": "how many", "much": "how much"}  # "t" is what is left of "n't"


class NotUnderstood(LacunaError):
    """`reason` says why, and `offers` are readings that may be what was meant."""

    def __init__(self, graph: Graph, reason: str, offers: Sequence[Reading]) -> None:
        self.reason, self.offers = reason, list(offers[:MOST_OFFERS])
        listed = " or ".join(f"“{as_question(graph, offer)}”" for offer in self.offers)
        super().__init__(f"{reason} You can ask {listed}." if offers else reason)


class _Attempt(NamedTuple):
    mention: Mention
    tokens: list[Token]

    @property
    def unknown(self) -> list[str]:
        return [token.text for token in self.tokens if token.tag == Tag.UNKNOWN]


class Refuser:
    def __init__(self, vocabulary: Vocabulary, linker: Linker) -> None:
        self._vocabulary, self._linker, self._matcher = vocabulary, linker, Matcher(vocabulary)
        self._schema, self._graph = vocabulary.schema, vocabulary.schema.graph

    def refusal(self, question: str, mentions: list[Mention]) -> LacunaError:
        """For a question whose mentions have no reading. It speaks of the one that leaves fewest words unknown."""
        attempts = [_Attempt(mention, tokens_of(mention.wording, self._vocabulary)) for mention in mentions]
        attempt = min(attempts, key=lambda own: (own.mention.is_description, len(own.unknown)), default=None)
        if name := self._unknown_name(question, attempt):
            return self._linker.unknown(name)
        if attempt is None:
            return self._no_entity(question)
        reason = self._condition(attempt) or self._second_entity(attempt, mentions) or self._attribute(attempt)
        return NotUnderstood(self._graph, reason or self._unread_words(attempt), self._offers(attempt))

    def _unknown_name(self, question: str, attempt: _Attempt | None) -> str:
        """A question on New Guinea is not one on Guinea, nor is one on an unknown film about the tag "film"."""
        if "[" in question or question.istitle() or question.isupper():
            return ""
        for name in map(str.strip, CAPITALISED.findall(question)):
            if not (words := _words(name) - FILLERS) or self._graph.entity_finder.matches(name):
                continue
            if attempt is None:
                return name
            is_cut = not words <= set(attempt.mention.wording)
            if words & set(attempt.unknown) and (is_cut or self._graph.entities.name(attempt.mention.entity).islower()):
                return name
        return ""

    def _no_entity(self, question: str) -> LacunaError:
        words = [word for word in words_of(pl.Series([question]))[0] if word not in FILLERS and len(word) > 3]
        near = dict.fromkeys(entity for word in words[::-1][:4] for entity in self._graph.entity_finder.search(word, 1))
        advice = did_you_mean([f"“{self._graph.entities.name(entity)}”" for entity in near][:2])
        return LacunaError(f"The question names no entity of the graph.{advice or ' Check the spelling.'}")

    def _condition(self, attempt: _Attempt) -> str:
        for word in attempt.unknown:
            if word in CONDITIONS | SHOWN_AS.keys():
                shown = SHOWN_AS.get(word, word)
                return f"Ask cannot take “{shown}” into account: it does not count, compare or apply conditions."
        return ""

    def _second_entity(self, attempt: _Attempt, mentions: list[Mention]) -> str:
        name = self._graph.entities.name
        for other in mentions:
            words = _words(name(other.entity))
            if (
                other.entity != attempt.mention.entity
                and words <= set(attempt.mention.wording)
                and words & set(attempt.unknown)
            ):
                choice = f"“{name(other.entity)}” or “{name(attempt.mention.entity)}”"
                return f"Ask takes one entity at a time. Leave out {choice}, or check a fact with Classify."
        return ""

    def _attribute(self, attempt: _Attempt) -> str:
        entities, (mention, _) = self._graph.entities, attempt
        keys = entities.table["attributes"][mention.entity].struct.field("key")
        for key, words in zip(keys, name_words(keys), strict=True):
            if words and set(stems(words)) <= set(stems(mention.wording)):
                advice = f"Explore shows those of “{entities.name(mention.entity)}”."
                return f"“{key}” is an attribute. Ask follows relations, and does not read attributes. {advice}"
        return ""

    def _unread_words(self, attempt: _Attempt) -> str:
        if unread := ", ".join(f"“{token.text}”" for token in attempt.tokens if self._is_unread(token)):
            return f"Ask did not understand {unread}: it found no such relation or type in this graph."
        name = self._graph.entities.name(attempt.mention.entity)
        return f"No relation of “{name}” leads to what the question asks for."

    def _is_unread(self, token: Token) -> bool:
        """An unknown word, or a noun of general English for something that the graph shows no sign of."""
        if token.tag != Tag.NOUN or token.stems in self._vocabulary.terms:
            return token.tag == Tag.UNKNOWN
        ends = map(self._schema.end, range(min(2 * self._schema.count, ENDS_CHECKED)))
        is_type = token.stems in self._schema.type_nouns.values()
        return not (is_type or any(filter_for(self._schema, end, token.stems, token.text) for end in ends))

    def _offers(self, attempt: _Attempt) -> list[Reading]:
        """What is left without the words that were not understood, and then the entity's own relations."""
        schema, (mention, tokens) = self._schema, attempt
        left = self._matcher.best(mention.entity, [token for token in tokens if not self._is_unread(token)])
        named = self._matcher.relations_named(mention.wording)
        own = map(schema.shown_as, np.unique(self._graph.facts.edges_of(mention.entity)[0]).tolist())
        steps = sorted(own, key=lambda step: step % schema.count not in named)
        paths = dict.fromkeys([reading.path for reading in left] + [(step,) for step in steps])
        return [Reading(mention.entity, path) for path in paths]


def _words(text: str) -> set[str]:
    return set(words_of(pl.Series([text]))[0])
