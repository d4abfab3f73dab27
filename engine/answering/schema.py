"""What stands at the ends of a graph's relations: which steps may follow which, and what sort of thing each leads to.

A step is a relation or its inverse. An end is the set of entities that a step leads to.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.answering.lexicon import Frame, Kind, english
from engine.answering.naming import Name, analyse
from engine.answering.walking import Steps
from engine.answering.wording import Words, name_words, stems, words_of
from engine.arrays import Bools, Floats, Ints, int_rows, sample
from engine.graph.graph import Graph

LEAST_OVERLAP = 0.1  # of the smaller of two ends, for them to hold the same sort of thing
SAME_END = 0.5  # the share of an end that another must hold, for what is known of that to hold for this
MIRRORED = 0.75  # of a relation's facts, the share whose reverse is stored if it is symmetric or has an inverse
SAMPLED = 200


@dataclass(frozen=True, eq=False)
class Node:
    """The question's entity, or the end of a step."""

    members: Ints
    types: frozenset[str]
    steps: frozenset[int]  # those that may be taken from it
    kinds: frozenset[Kind]  # what it may be: by its types, or else by the relations that it has
    nouns: frozenset[Words] = frozenset()  # stems of what relations' names, or its entities' own text, call it
    is_open: bool = False  # the name of the step to it does not say what it is

    @property
    def categories(self) -> set[str]:
        return {kind.category for kind in self.kinds}


class Schema:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.count = graph, len(graph.relations)
        self._has = (graph.profile.usage > 0).astype(np.float32)  # entities by steps
        self._holders, self._together = self._has.T.tocsr(), (self._has.T @ self._has).tocsr()
        self._sizes = self._together.diagonal()
        types = graph.entities.type_names if graph.entities.main_types.n_unique() > 1 else []
        self.type_nouns = dict(zip(types, map(stems, name_words(pl.Series(types, dtype=pl.String))), strict=True))
        labels = graph.relations.table.select(pl.concat_list("name", _main_part("name"), "aliases")).to_series()
        nouns = set(self.type_nouns.values())
        self.names = [[analyse(words, nouns) for words in dict.fromkeys(name_words(own))] for own in labels]
        self.end, self.mirrors = cache(self._end), cache(self._mirrors)
        self.frames, self._types_at = cache(self._frames), cache(self._types_of_end)

    def inverse(self, step: int) -> int:
        return (step + self.count) % (2 * self.count)

    def reversed(self, path: Steps) -> Steps:
        return tuple(map(self.inverse, path[::-1]))

    def canonical(self, path: Steps) -> Steps:
        """The same for all paths that mean the same."""
        return tuple(min(self.mirrors(step)) for step in path)

    def shown_as(self, step: int) -> int:
        """A symmetric relation is shown forwards."""
        return step % self.count if self.is_symmetric(step) else step

    def is_symmetric(self, step: int) -> bool:
        return self.inverse(step) in self.mirrors(step)

    def entity(self, entity: int) -> Node:
        own = np.unique(self.graph.facts.edges_of(entity)[0]).tolist()
        types = frozenset(self.graph.entities.table["types"][entity]).intersection(self.type_nouns)
        arrivals = [self.inverse(step) for step in own]
        steps = self._steps_from(own, {self.graph.entities.main_types[entity]} & types)
        kinds = self.kinds_of_types(types) or frozenset().union(*(self.end(step).kinds for step in arrivals))
        nouns = frozenset().union(*(self.end(step).nouns for step in arrivals))
        return Node(
            np.array([entity]), types, steps if own or types else frozenset(range(2 * self.count)), kinds, nouns
        )

    def joins_likes(self, step: int) -> bool:
        """Whether both ends hold the same sort of thing, so that only grammar can tell the direction."""
        return step in self.end(step).steps

    def overlaps(self, step: int, node: Node) -> bool:
        """Whether what the step leads to may be what the node holds."""
        return self.inverse(step) in node.steps

    def has_any(self, entities: Ints, steps: Sequence[int]) -> Bools:
        return self._has[entities][:, sorted(steps)].sum(axis=1) > 0

    @cached_property
    def listed_kinds(self) -> NDArray[np.object_]:
        """For each entity, "country" or "continent" if the lexicon lists its name as one, or else an empty string."""
        kinds = {name: kind for kind, names in english().names.items() for name in names}
        names = words_of(self.graph.entities.names).list.join(" ").str.strip_prefix("the ")
        return names.replace_strict(kinds, default="").to_numpy()

    def _end(self, step: int) -> Node:
        backs = [self.inverse(mirror) for mirror in self.mirrors(step)]
        main, types = (frozenset().union(*own) for own in zip(*map(self._types_at, self.mirrors(step)), strict=True))
        others, shared = self._shared(back := self.inverse(step))
        alike = list(map(self.inverse, others[shared >= SAME_END * self._sizes[back]].tolist()))
        nouns = {name.tail_noun for other in {step, *alike} for name in self._names_of_tails(other)} - {()}
        kinds = self.kinds_of_types(types)
        if not kinds:
            nouns |= set() if types else self._common_words(step)
            kinds = self._inferred_kinds(step, alike)
        steps = self._steps_from(backs, main)
        return Node(self._members(step), types, steps, kinds, frozenset(nouns), not self.named_kinds(step))

    def _steps_from(self, own: list[int], main_types: Iterable[str]) -> frozenset[int]:
        """Their own steps, and those of entities that have the same type or else mostly the same steps."""
        if main_types := set(main_types):
            others = {s for s in range(2 * self.count) if main_types & self._types_at(self.inverse(s))[0]}
        else:
            votes = Counter(other for step in own for other in self._overlapping(step, LEAST_OVERLAP))
            others = {other for other, count in votes.items() if 2 * count >= len(own)}
            others |= {self.inverse(step) for step in own if self._is_named_symmetric(step)}
        return frozenset(others.union(own))

    def _overlapping(self, step: int, share: float) -> list[int]:
        """The steps that start from the same entities as this one."""
        others, shared = self._shared(step)
        return others[shared >= share * np.minimum(self._sizes[step], self._sizes[others])].tolist()

    def _shared(self, step: int) -> tuple[Ints, Floats]:
        """The steps that some entity has beside this one, and how many have each."""
        row = slice(*self._together.indptr[step : step + 2])
        return self._together.indices[row], self._together.data[row]

    def _members(self, step: int) -> Ints:
        back = self.inverse(step)
        return self._holders.indices[slice(*self._holders.indptr[back : back + 2])]

    def _types_of_end(self, step: int) -> tuple[frozenset[str], frozenset[str]]:
        """The main types, and all types."""
        if not self.type_nouns:
            return frozenset(), frozenset()
        types = self.graph.entities.table["types"].gather(self._members(step))
        return frozenset(types.list.first().drop_nulls().unique()), frozenset(types.explode().drop_nulls().unique())

    def kinds_of_types(self, types: Iterable[str]) -> frozenset[Kind]:
        return frozenset(kind for type_ in types for kind in english().kinds_named(self.type_nouns[type_]))

    def _names_of_tails(self, step: int) -> list[Name]:
        return self.names[step] if step < self.count else []

    def _frames(self, step: int) -> list[tuple[Frame, bool]]:
        """The frames that the step's names call up and its types allow, each with whether the step runs against it."""
        found = [
            (frame, against != (step >= self.count))
            for name in self.names[step % self.count]
            for frame, against in name.frames
        ]
        ends = [self.kinds_of_types(self._types_at(s)[1]) for s in (self.inverse(step), step)]

        def is_allowed(frame: Frame, against: bool) -> bool:
            expected = (frame.tails, frame.heads) if against else (frame.heads, frame.tails)
            return frame is english().location or all(
                not (own and usual) or {kind.category for kind in own} & {kind.category for kind in usual}
                for own, usual in zip(ends, expected, strict=True)
            )

        return [pair for pair in dict.fromkeys(found) if is_allowed(*pair)]

    def named_kinds(self, step: int) -> frozenset[Kind]:
        """What the step leads to, as far as its name tells."""
        if named := {kind for name in self._names_of_tails(step) for kind in english().kinds_named(name.tail_noun)}:
            return frozenset(named)
        ends = [frame.heads if against else frame.tails for frame, against in self.frames(step)]
        return frozenset().union(*ends) if all(ends) else frozenset()

    def _inferred_kinds(self, step: int, alike: list[int]) -> frozenset[Kind]:
        """For an end without known types: the kinds that suit every step that leads to the same entities."""
        names = self.graph.entities.names.gather(sample(self._members(step), SAMPLED))
        if len(names) and names.str.contains(r"^(1\d|20)\d\d(-\d\d-\d\d.*)?$").all():
            return frozenset(english().kinds[("year",)] | english().kinds[stems(["date"])])
        kinds = self.named_kinds(step)
        for other in sorted(alike, key=lambda other: -self._sizes[self.inverse(other)]):
            theirs = self.named_kinds(other)
            kinds = (kinds & theirs or kinds) if kinds else theirs
        times = {kind for kind in kinds if kind.category == "time"}
        if times and times != kinds:  # one is "born in" a place or a year
            kinds = frozenset(times) if 2 * names.str.contains(r"\d{3}").sum() > len(names) else kinds - times
        listed = Counter(self.listed_kinds[self._members(step)].tolist())
        if not kinds and listed[""] < listed.total() / 2:  # any place, until `filters` has looked at the names
            return english().expanded(["place"])
        claimed = {
            kind for kind, other in self._sole_kinds if not self._together[self.inverse(step), self.inverse(other)]
        }
        return kinds - claimed or kinds

    @cached_property
    def _sole_kinds(self) -> list[tuple[Kind, int]]:
        """Where one relation leads to countries, a "place" that is none of them is no country."""
        named = [(self.named_kinds(step), step) for step in range(2 * self.count)]
        return [(kind, step) for kinds, step in named if len(kinds) == 1 for kind in kinds if not kind.is_general]

    def _common_words(self, step: int) -> set[Words]:
        """Those in the id, name or description of most of the end's entities, as "project" is in "Project Apollo"."""
        rows = self.graph.entities.table[sample(self._members(step), SAMPLED)]
        texts = rows.select(pl.concat_str("id", "name", "description", separator=" ")).to_series()
        counts = words_of(texts).list.unique().explode().drop_nulls().to_frame("word").group_by("word").len()
        return {stems([word]) for word, count in counts.rows() if count > max(1, rows.height / 2)}

    def _is_named_symmetric(self, step: int) -> bool:
        ends = self._types_at(step)[0], self._types_at(self.inverse(step))[0]
        return any(frame.symmetric for frame, _ in self.frames(step)) and (not any(ends) or bool(ends[0] & ends[1]))

    def _mirrors(self, step: int) -> tuple[int, ...]:
        """The steps that say the same: itself, its inverse if it is symmetric, and an inverse relation backwards."""
        found = {other for other in self._stored_as(step) if step in self._stored_as(other)}
        if self._is_named_symmetric(step):
            found.add(self.inverse(step))
        elif self.frames(step):  # that most people follow back does not make following mutual
            found.discard(self.inverse(step))
        return step, *sorted(found - {step})

    def _stored_as(self, step: int) -> list[int]:
        """The steps of the other direction under which most of this one's pairs are stored as well."""
        sources = sample(self._members(self.inverse(step)), SAMPLED)
        rows, targets = self.graph.facts.answers(int_rows(np.column_stack([sources, np.full(len(sources), step)]), 2))
        pairs = sample(np.column_stack([sources[rows], targets])[sources[rows] != targets], SAMPLED)
        others = [other for other in self._overlapping(step, MIRRORED) if (other < self.count) != (step < self.count)]
        return [
            other
            for other in others
            if len(pairs) > 3 and self.graph.facts.contains(np.insert(pairs, 1, other, axis=1)).mean() >= MIRRORED
        ]


def _main_part(column: str) -> pl.Expr:
    """The last of a name such as /film/genre or schema:author, and the first of "made, sold or used"."""
    return pl.col(column).str.replace(r"^\S*[/:.](\S+)$", "$1").str.replace(r"(, | or | \().*", "")
