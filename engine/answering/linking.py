"""Which entities a question may be about."""

import re
from dataclasses import dataclass

import polars as pl

from engine.answering.wording import FILLERS, MASK, Words, words_of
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
        for length in range(min(LONGEST_NAME, len(words)), 0, -1):
            for start in range(len(words) - length + 1):
                name = words[start : start + length]
                for entity, label in self._named(name):
                    is_verbatim = label in question
                    stands_out = not label.islower() and label in question[1:]  # "Who directed It?"
                    if stands_out or not FILLERS.issuperset(name):
                        wording = (*words[:start], MASK, *words[start + length :])
                        found.append(Mention(entity, wording, length, is_verbatim))
        if marked and not any(mention.length > len(marked[2].split()) for mention in found):
            raise self.unknown(marked[2])
        return found

    def unknown(self, name: str) -> LacunaError:
        near = dict.fromkeys(f"“{self._graph.entities.name(n)}”" for n in self._graph.entity_finder.search(name, 3))
        return LacunaError(f"No entity is called “{name}”.{did_you_mean(list(near))}")

    def _named(self, words: list[str]) -> list[tuple[int, str]]:
        """Entities with their labels, the best-connected first."""
        return [self._labels.row(row) for row in self._by_words.rows(" ".join(words))[:MOST_NAMESAKES]]

    def _bracketed(self, text: str, words: list[str]) -> list[int]:
        entities = self._graph.entity_finder.matches(text) or [e for e, _ in self._named(words)]
        return sorted(entities, key=lambda entity: -self._graph.facts.degrees[entity])[:MOST_NAMESAKES]
