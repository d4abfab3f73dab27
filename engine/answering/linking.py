"""Which entities a question may be about."""

import re
from dataclasses import dataclass

import polars as pl

from engine.answering.wording import FILLERS, MASK, Words, ends_in_s, words_of
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.graph.text_index import TextIndex
from engine.text.words import readable_names
from engine.wording import did_you_mean

LONGEST_NAME, MOST_NAMESAKES = 20, 8
BRACKETS = re.compile(r"(.*?)\[(.+)\](.*)", re.DOTALL)


@dataclass(frozen=True)
class Mention:
    entity: int
    wording: Words
    length: int  # in words
    is_verbatim: bool  # spelled as the graph has it, letter case included
    is_description: bool = False  # an alias such as "capital of France", which the facts can answer themselves


class Linker:
    def __init__(self, graph: Graph) -> None:
        self._graph, entities = graph, graph.entities
        rows = entities.table.select(label=pl.concat_list(readable_names(entities), "aliases"))
        labels = rows.with_row_index("entity").with_columns(degree=graph.facts.degrees).explode("label")
        self._labels = labels.sort("degree", descending=True, maintain_order=True).select("entity", "label").rechunk()
        self._by_words = TextIndex(words_of(self._labels["label"]).list.join(" "))

    def mentions(self, question: str) -> list[Mention]:
        """What square brackets name, or else every run of words that is a name or an alias. Longest first."""
        if marked := BRACKETS.fullmatch(question):
            before, name, after = words_of(pl.Series(marked.groups())).to_list()
            if entities := self._bracketed(marked[2].strip(), name):
                return [Mention(entity, (*before, MASK, *after), len(name), True) for entity in entities]
        words, found = words_of(pl.Series([question])).to_list()[0], []
        proper_names: list[range] = []  # "Mexico City" does not mention Mexico
        for length in range(min(LONGEST_NAME, len(words)), 0, -1):
            for start in range(len(words) - length + 1):
                name, stop = words[start : start + length], start + length
                if any(start in own and stop - 1 in own for own in proper_names):
                    continue
                for entity, label, is_exact in self._named_loosely(name):
                    stands_out = is_exact and not label.islower() and label in question[1:]  # "Who directed It?"
                    if stands_out or not FILLERS.issuperset(name):
                        is_verbatim = is_exact and label in question
                        is_description = label[0].islower() and " of " in label and not label.islower()
                        found.append(
                            Mention(entity, (*words[:start], MASK, *words[stop:]), length, is_verbatim, is_description)
                        )
                    if stands_out and label[0].isupper():
                        proper_names.append(range(start, stop))
        if marked and not any(mention.length > len(marked[2].split()) for mention in found):
            raise self.unknown(marked[2])
        return sorted(found, key=lambda mention: (mention.is_description, -mention.length, not mention.is_verbatim))

    def unknown(self, name: str) -> LacunaError:
        near = dict.fromkeys(f"“{self._graph.entities.name(n)}”" for n in self._graph.entity_finder.search(name, 3))
        return LacunaError(f"No entity is called “{name}”.{did_you_mean(list(near))}")

    def _named(self, words: list[str]) -> list[tuple[int, str]]:
        """Entities with their labels, the best-connected first."""
        return [self._labels.row(row) for row in self._by_words.rows(" ".join(words))[:MOST_NAMESAKES]]

    def _named_loosely(self, words: list[str]) -> list[tuple[int, str, bool]]:
        """Each with whether the words are its label. If they are nobody's, they may lack its "the", or be a plural."""
        if exact := self._named(words):
            return [(*found, True) for found in exact]
        variants = [["the", *words]] + ([[*words[:-1], words[-1][:-1]]] if ends_in_s(words[-1]) else [])
        return [(*found, False) for variant in variants for found in self._named(variant)]

    def _bracketed(self, text: str, words: list[str]) -> list[int]:
        entities = self._graph.entity_finder.matches(text) or [e for e, _ in self._named(words)]
        return sorted(entities, key=lambda entity: -self._graph.facts.degrees[entity])[:MOST_NAMESAKES]
