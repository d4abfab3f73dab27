"""From a question to its reading, or to a refusal that says what was not understood."""

from contextlib import suppress
from functools import cached_property

import polars as pl

from engine.answering.lessons import Lessons
from engine.answering.linking import Linker, Mention
from engine.answering.matching import Matcher
from engine.answering.new_words import with_taught_words
from engine.answering.reading import Reading, as_question, spelled_out
from engine.answering.refusing import NotUnderstood, Refuser
from engine.answering.schema import Schema
from engine.answering.vocabulary import Vocabulary
from engine.answering.wording import ends_in_s, is_participle, name_words, stems
from engine.errors import LacunaError
from engine.graph.graph import Graph

LONGEST_QUESTION = 500
MOST_MENTIONS, MOST_READINGS, LONGEST_NOUN = 24, 4, 3


class Interpreter:
    def __init__(self, graph: Graph, lessons: pl.DataFrame) -> None:
        self.graph, self.schema, self._linker = graph, Schema(graph), Linker(graph)
        self.lessons = Lessons(self.schema, lessons)
        self._vocabulary = with_taught_words(Vocabulary(self.schema), self.lessons.taught)
        self._matcher = Matcher(self._vocabulary)

    @cached_property
    def examples(self) -> list[str]:
        """Questions to start from: taught ones, and some put together from the graph's own names."""
        taught = [lesson.question for lesson in self.lessons.taught]
        made = [self._question_for(entity, relation) for entity, relation in self.graph.profile.likely_gaps(3).tolist()]
        return taught[:: len(taught) // 2 + 1] + made

    def readings(self, question: str) -> list[Reading]:
        """The reading, and then those of the same words about other entities of that name."""
        if len(question) > LONGEST_QUESTION:
            raise LacunaError(f"The question is over the limit of {LONGEST_QUESTION} characters. Shorten it.")
        if written := spelled_out(self.graph, question):
            return [written]
        mentions = self._linker.mentions(question)[:MOST_MENTIONS]
        for place, mention in enumerate(mentions):
            if len(found := self._readings_of(mention)) > 1:
                raise NotUnderstood(self.graph, "The question can be read in several ways.", found)
            if found:
                namesakes = {other.entity: other for other in mentions[place:] if other.wording == mention.wording}
                others = [self._readings_of(other) for other in list(namesakes.values())[1:]]
                return [*found, *(own[0] for own in others if len(own) == 1)][:MOST_READINGS]
        raise Refuser(self._vocabulary, self._linker).refusal(question, mentions)

    def _readings_of(self, mention: Mention) -> list[Reading]:
        taught = self.lessons.reading_of(mention)
        return [taught] if taught else self._matcher.readings(mention)

    def _question_for(self, entity: int, relation: int) -> str:
        """A plain question that asks for the relation's tail, or else its reading."""
        name, types = self.graph.entities.name(entity), self.schema.end(relation).types
        words = name_words(self.graph.relations.names[relation : relation + 1])[0]
        kind = name_words(pl.Series(list(types)))[0] if len(types) == 1 else ()
        verb = words[: -len(kind)] if kind and words[-len(kind) :] == kind else words
        noun = words[1:] if words[:1] == ("has",) else words
        questions = [" ".join([name, *verb, "which" if kind else "what", *kind]) + "?"] if verb else []
        is_verb = noun == words and any(is_participle(word) or ends_in_s(word) for word in noun)
        if len(noun) <= LONGEST_NOUN and self._vocabulary.term(stems(noun)).nouns and not is_verb:
            questions.insert(0, f"What is the {' '.join(noun)} of {name}?")
        for question in questions:
            with suppress(LacunaError):
                if (read := self.readings(question)[0]).entity == entity and read.path == (relation,):
                    return question
        return as_question(self.graph, Reading(entity, (relation,)))
