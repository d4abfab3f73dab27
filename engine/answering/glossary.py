"""What a wording means when no example has taught it: the relations that its words name."""

from contextlib import suppress
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from engine.answering.walking import Steps, follow
from engine.answering.wording import FILLERS, MASK, Words, content, stem, words_of
from engine.arrays import Floats
from engine.graph.facts import inverse
from engine.graph.graph import Graph
from engine.text.encoder import EncoderUnavailable, default_encoder, encode
from engine.text.words import EMPTY_WORDS, readable_names

LEAST_FIT = 0.02  # of the entities like this one, the share that must have a relation
LEAST_LIKENESS = 0.3
TYPE_WORTH, DESCRIPTION_WORTH = 0.7, 0.4  # of a word, against one in the relation's name
TWO_STEP_STARTS = 12


class Glossary:
    def __init__(self, graph: Graph) -> None:
        self._graph, relations = graph, graph.relations
        spaced = readable_names(relations).str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
        self._names = words_of(spaced).to_list() * 2
        types, askers = graph.entities.main_types, graph.profile.askers
        by_type = sparse.csr_array((np.ones(len(types)), types.rank("dense").to_numpy(), np.arange(len(types) + 1)))
        usual = (askers @ by_type).argmax(axis=1)[inverse(np.arange(2 * len(relations)), len(relations))]
        answer_types = pl.Series(["", *types.unique().sort()]).gather(usual)
        self._types = words_of(answer_types).to_list()
        aliases = words_of(relations.table["aliases"].list.join(" ")).to_list() * 2
        descriptions = words_of(relations.descriptions).to_list() * 2
        self._worths = [
            dict.fromkeys(content(description), DESCRIPTION_WORTH)
            | dict.fromkeys(content(type_), TYPE_WORTH)
            | dict.fromkeys(content(name + alias), 1.0)
            for name, alias, type_, description in zip(self._names, aliases, self._types, descriptions, strict=True)
        ]

    def by_words(self, entity: int, wording: Words) -> dict[Steps, float]:
        """Paths of one or two steps, each with the share of the wording that it accounts for, or a little less."""
        wanted, fits = content(wording), self._graph.profile.fit_of_all(entity)
        named = [relation for relation, worths in enumerate(self._worths) if wanted & worths.keys()]
        firsts = {
            r: self._suits(entity, wording, r, fits[r]) for r in named if self._may_mean(entity, wording, r, fits[r])
        }
        paths: dict[Steps, float] = {(r,): self.coverage(wording, (r,)) * suits for r, suits in firsts.items()}
        for (first,) in sorted(paths, key=lambda path: -paths[path])[:TWO_STEP_STARTS]:
            reached = follow(self._graph.facts, entity, (first,))[-1].entities
            onward = self._graph.profile.fit_of_all(reached[0]) if len(reached) else np.zeros(len(fits))
            for second in (r for r in named if onward[r] >= LEAST_FIT):
                places = self._own_places(wording, first, second)
                if places and not self._names_the_type(wording, places[1], first, second):
                    is_in_order = abs(places[0] - wording.index(MASK)) <= abs(places[1] - wording.index(MASK))
                    suits = firsts[first] * (0.85 + 0.05 * is_in_order + 0.05 * onward[second])
                    paths[first, second] = self.coverage(wording, (first, second)) * suits
        return paths

    def by_meaning(self, entity: int, wording: Words) -> dict[Steps, float]:
        """Single steps, by the text encoder. Without one there are none."""
        words = [word for word in wording if word not in EMPTY_WORDS and word != MASK]
        if not words or self._vectors is None:
            return {}
        cosines = self._vectors @ self._encoded([*words, " ".join(words)]).T
        cosines = cosines.reshape(2, len(self._names), -1).max(axis=0)
        likeness = (cosines - 0.5 * cosines.mean(axis=0)).max(axis=1)  # "film" is near all relations of a film graph
        fits = self._graph.profile.fit_of_all(entity)
        return {
            (r,): float(likeness[r]) * self._suits(entity, wording, r, fits[r])
            for r in np.flatnonzero(likeness >= LEAST_LIKENESS).tolist()
            if self._may_mean(entity, wording, r, fits[r])
        }

    def question_for(self, name: str, relation: int) -> str:
        """A plain question that asks for the relation's tail."""
        words, kind = self._names[relation], self._types[relation]
        if words[:1] == ["has"] and words[1:]:
            return f"What is the {' '.join(words[1:])} of {name}?"
        if words == kind:
            return f"What is the {' '.join(words)} of {name}?"
        verb = words[: -len(kind)] if kind and words[-len(kind) :] == kind else words
        return " ".join([name, *verb, "which" if kind else "what", *kind]) + "?"

    def coverage(self, wording: Words, path: Steps) -> float:
        wanted = content(wording)
        return sum(max(self._worths[r].get(word, 0) for r in path) for word in wanted) / max(len(wanted), 1)

    def words_naming(self, path: Steps) -> set[str]:
        return {word for relation in path for word in self._names[relation]}

    def names_any(self, wording: Words, path: Steps) -> bool:
        return bool(content(wording) & content(self.words_naming(path)))

    def unused(self, wording: Words, path: Steps) -> list[str]:
        """The words that the path does not account for. It may account for the type of any entity on it."""
        count = len(self._graph.relations)
        known = {word for r in path for end in (r, inverse(np.array(r), count)) for word in self._worths[end]}
        return [word for word in wording if word not in FILLERS and stem(word) not in known]

    def _may_mean(self, entity: int, wording: Words, relation: int, fit: float) -> bool:
        """Where the grammar leaves no doubt, a question is not turned round to suit the graph."""
        name = self._names[relation]
        if _is_plain(wording, name) and _reads_backwards(wording, name) != (relation >= len(self._graph.relations)):
            return self._is_symmetric(relation)
        return fit >= LEAST_FIT or relation in self._graph.facts.edges_of(entity)[0]

    def _is_symmetric(self, relation: int) -> bool:
        facts = self._graph.facts
        edges = np.flatnonzero(facts.relations == relation)[:200]
        sources = np.searchsorted(facts.offsets, edges, "right") - 1
        return 2 * facts.contains(np.column_stack([facts.targets[edges], facts.relations[edges], sources])).sum() > len(
            edges
        )

    def _suits(self, entity: int, wording: Words, relation: int, fit: float) -> float:
        """Up to 1. The graph decides the direction where only one makes sense, and otherwise the grammar."""
        is_backwards = relation >= len(self._graph.relations)
        is_had = relation in self._graph.facts.edges_of(entity)[0]
        name = self._names[relation]
        agrees = _reads_backwards(wording, name) == is_backwards
        said = len(set(map(stem, name)) & set(map(stem, wording))) / max(len(name), 1)
        return float(0.7 + 0.07 * agrees + 0.1 * said + 0.1 * min(4 * max(fit, is_had), 1) + 0.03 * fit)

    def _own_places(self, wording: Words, first: int, second: int) -> tuple[int, int] | None:
        """Where each of two steps has a word that it accounts for better than the other does."""
        places = []
        for own, other in ((first, second), (second, first)):
            gains = [self._worths[own].get(stem(w), 0) - self._worths[other].get(stem(w), 0) for w in wording]
            if max(gains) <= 0 or self._worths[own][stem(wording[np.argmax(gains)])] < TYPE_WORTH:
                return None
            places.append(int(np.argmax(gains)))
        return places[0], places[1]

    def _names_the_type(self, wording: Words, place: int, first: int, second: int) -> bool:
        """Whether the second step rests on part of its name, which is also the type of the first step's answers."""
        is_named_in_full = content(self._names[second]) <= content(wording)
        return not is_named_in_full and stem(wording[place]) in content(self._types[first])

    @cached_property
    def _vectors(self) -> Floats | None:
        """Of each relation's name, and then of each name with the type of its answers."""
        with suppress(EncoderUnavailable):
            typed = [name + type_ for name, type_ in zip(self._names, self._types, strict=True)]
            return self._encoded(list(map(" ".join, self._names + typed)))
        return None

    def _encoded(self, texts: list[str]) -> Floats:
        return encode(texts, default_encoder(self._graph.relations), max_tokens=48)


def _reads_backwards(wording: Words, name: list[str]) -> bool:
    """Whether English grammar makes the entity the tail: "who manages X", but not "the manager of X"."""
    place, own = wording.index(MASK), content(name)
    before = [word for word in wording[:place] if word not in ("the", "a", "an")]
    if before[-1:] == ["of"] and name[-1:] != ["of"]:
        return False
    is_object = bool(own & content(before)) or before[-1:] == name[-1:]
    drops_preposition = name[-1:] in (["of"], ["by"]) and name[-1] not in wording  # "who wrote X", of "written by"
    return is_object != drops_preposition


def _is_plain(wording: Words, name: list[str]) -> bool:
    """Whether the entity directly follows the relation's own verb, or its noun and "of"."""
    before = [word for word in wording[: wording.index(MASK)] if word not in ("the", "a", "an")]
    if name[:1] == ["has"]:
        return before[-2:] == [name[-1], "of"]
    return len(name) == 1 and name[0].endswith("s") and before[-1:] == name
