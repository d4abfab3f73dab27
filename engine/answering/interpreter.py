"""From a question to its likeliest readings, each an entity and a path of relations."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl
import regex

from engine.answering.glossary import Glossary
from engine.answering.lessons import Lessons
from engine.answering.linking import Linker, Mention
from engine.answering.walking import Steps, follow
from engine.answering.wording import FILLERS, Words, content, stem, words_of
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.wording import did_you_mean

LONGEST_QUESTION = 500
MOST_MENTIONS, MOST_READINGS = 24, 4
CONVINCING = 0.3  # below this score, the text encoder is asked as well
CONDITIONS = {"not", "no", "never", "except", "without", "didn", "doesn", "don", "isn", "aren", "wasn", *"不没最"}
CONDITIONS |= {"both", "most", "least", "best", "worst", "largest", "biggest", "smallest", "oldest", "newest", "latest"}
CONDITIONS |= {"highest", "lowest", "longest", "shortest", "nearest", "closest", "youngest", "earliest", "than"}
CAPITALISED = regex.compile(r"(?<=\s)(?:\p{Lu}\w*[ -]?)+\d*")  # a run of such words, after the first word


@dataclass(frozen=True)
class Reading:
    entity: int
    path: Steps
    wording: Words
    score: float  # orders the readings of one question
    example: str = ""  # the taught question that this one resembles
    unused: tuple[str, ...] = ()  # words that played no part
    is_guess: bool = False  # no word names the relation; only the meaning is near


class Interpreter:
    def __init__(self, graph: Graph, lessons: pl.DataFrame) -> None:
        self.graph, self.lessons = graph, Lessons(graph, lessons)
        self._linker, self._glossary = Linker(graph), Glossary(graph)

    @cached_property
    def examples(self) -> list[str]:
        """Questions to start from: taught ones, and some put together from the graph's own names."""
        graph, made = self.graph, []
        for entity, relation in graph.profile.likely_gaps(3).tolist():
            made.append(self._glossary.question_for(graph.entities.name(entity), relation))
        return self.lessons.examples[:: len(self.lessons.examples) // 2 + 1] + made

    def readings(self, question: str) -> list[Reading]:
        """At least one, the best first."""
        if len(question) > LONGEST_QUESTION:
            raise LacunaError(f"The question is over the limit of {LONGEST_QUESTION} characters. Shorten it.")
        mentions = self._linker.mentions(question)[:MOST_MENTIONS]
        found = [reading for mention in mentions for reading in self._by_words(mention)]
        if not any(reading.score >= CONVINCING or self._names_a_relation(reading) for reading in found):
            found += [reading for mention in mentions for reading in self._by_meaning(mention)]
        best = sorted(found, key=lambda reading: -reading.score)[: 3 * MOST_READINGS]
        best = sorted(map(self._with_facts_counted, best), key=lambda reading: -reading.score)
        self._check_names(question, best[0] if best else None, mentions)
        if not best:
            raise self._not_understood(question, mentions)
        self._check_conditions(best[0])
        self._check_single_entity(best)
        distinct: dict[tuple[int, Steps], Reading] = {}
        for reading in best:
            if reading.score >= 0.6 * best[0].score:
                distinct.setdefault((reading.entity, reading.path), reading)
        return list(distinct.values())[:MOST_READINGS]

    def _by_words(self, mention: Mention) -> Iterator[Reading]:
        entity, wording = mention.entity, mention.wording
        fits = self.graph.profile.fit_of_all(entity)
        for path, score, example in self.lessons.paths_for(wording):
            unused = tuple(w for w in self._glossary.unused(wording, path) if stem(w) not in self.lessons.stems[path])
            if not unused or content(unused) < content(wording):  # or else only its small words resemble the example's
                suits = 0.7 + 0.3 * min(10 * float(fits[path[0]]), 1)
                yield Reading(entity, path, wording, score * suits * _trust(mention), example, unused)
        for path, score in self._glossary.by_words(entity, wording).items():
            unused = tuple(self._glossary.unused(wording, path))
            yield Reading(entity, path, wording, score * _trust(mention), unused=unused)

    def _by_meaning(self, mention: Mention) -> Iterator[Reading]:
        for path, score in self._glossary.by_meaning(mention.entity, mention.wording).items():
            yield Reading(mention.entity, path, mention.wording, score * _trust(mention), is_guess=True)

    def _names_a_relation(self, reading: Reading) -> bool:
        return not reading.example and self._glossary.names_any(reading.wording, reading.path)

    def _with_facts_counted(self, reading: Reading) -> Reading:
        """Having answers settles a close call, and no more: the answer may be the very fact that is missing."""
        has_answers = len(follow(self.graph.facts, reading.entity, reading.path)[-1].entities) > 0
        return replace(reading, score=reading.score * (1.02 if has_answers else 1))

    def _check_names(self, question: str, best: Reading | None, mentions: list[Mention]) -> None:
        """A question on New Guinea must not be answered for Guinea, nor one on an unknown film for a tag "film"."""
        if "[" in question or question.istitle() or question.isupper():
            return
        own_name = self.graph.entities.name(best.entity) if best else ""
        for name in map(str.strip, CAPITALISED.findall(question)):
            words = set(words_of(pl.Series([name]))[0]) - FILLERS
            if not words or name in own_name:
                continue
            if best is None:
                is_unknown = not any(words.isdisjoint(mention.wording) for mention in mentions)
            else:
                is_cut = not words <= set(best.wording)
                is_left_over = not words.isdisjoint(best.unused or self._glossary.unused(best.wording, best.path))
                is_unknown = is_left_over and (is_cut or own_name.islower())
                if is_left_over and best.unused and not is_cut and self.graph.entity_finder.matches(name):
                    raise _two_entities(name, own_name)
            if is_unknown:
                raise self._linker.unknown(name)

    def _check_single_entity(self, readings: list[Reading]) -> None:
        """Names in lower case do not stand out, but then two readings are as good, and each ignores the other's."""
        best, name = readings[0], self.graph.entities.name

        def ignores(reading: Reading, other: Reading) -> bool:
            return bool(reading.unused) and set(words_of(pl.Series([name(other.entity)]))[0]) <= set(reading.unused)

        for other in readings[1:]:
            if other.score >= 0.9 * best.score and ignores(best, other) and ignores(other, best):
                raise _two_entities(name(other.entity), name(best.entity))

    def _check_conditions(self, reading: Reading) -> None:
        """An answer that ignored "not" or "largest" would look right and be wrong."""
        known = self._glossary.words_naming(reading.path) | set(words_of(pl.Series([reading.example]))[0])
        if conditions := CONDITIONS.intersection(reading.wording) - known:
            raise LacunaError(f"Ask cannot take “{min(conditions)}” into account. Leave it out to see all answers.")

    def _not_understood(self, question: str, mentions: list[Mention]) -> LacunaError:
        if not mentions:
            words = [word for word in words_of(pl.Series([question]))[0] if word not in FILLERS and len(word) > 3]
            near = dict.fromkeys(
                entity for word in words[::-1][:4] for entity in self.graph.entity_finder.search(word, 1)
            )
            advice = did_you_mean([f"“{self.graph.entities.name(entity)}”" for entity in near][:2])
            return LacunaError(f"The question names no entity of the graph.{advice or ' Check the spelling.'}")
        entity, relations = mentions[0].entity, self.graph.relations
        own = dict.fromkeys(f"“{relations.name(r % len(relations))}”" for r in self.graph.facts.edges_of(entity)[0])
        advice = f"Ask about {', '.join(list(own)[:6])}, or teach it this question." if own else "It has no facts."
        return LacunaError(f"No relation of “{self.graph.entities.name(entity)}” fits the question. {advice}")


def _two_entities(one: str, other: str) -> LacunaError:
    return LacunaError(
        f"Ask takes one entity at a time. Leave out “{one}” or “{other}”, or check a fact with Classify."
    )


def _trust(mention: Mention) -> float:
    return 1 - 0.04 * (not mention.is_verbatim) - 0.04 / max(mention.length, 1)
