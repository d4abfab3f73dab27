"""General English, from english.toml: nouns for kinds of things, and the ways of saying common relations."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from engine.answering.wording import LOCATIVES, PREPOSITIONS, Words, is_participle, stems

LYING = {(), *(stems([verb]) for verb in ("located", "situated", "lie", "sit", "stand"))}


class Kind(NamedTuple):
    """A group of synonymous nouns."""

    name: str
    category: str
    is_general: bool  # it stands for the whole category, as "place" does


class Phrase(NamedTuple):
    """One way to say a relation: a verb with its preposition, a preposition alone, or a noun."""

    stems: Words
    is_noun: bool
    backwards: bool  # the verb's subject is the tail, or the noun names the head
    preposition: str = ""
    is_participle: bool = False  # as "located in" is
    is_loose: bool = False  # it may ask for the relation, but does not name it

    @classmethod
    def verb(cls, words: Words, backwards: bool = False, is_loose: bool = False) -> "Phrase":
        preposition = words[-1] if words[-1] in PREPOSITIONS else ""
        verb = words[:-1] if preposition else words
        return cls(stems(verb), False, backwards, preposition, bool(verb) and is_participle(verb[0]), is_loose)

    @classmethod
    def noun(cls, words: Words, backwards: bool = False, is_loose: bool = False) -> "Phrase":
        return cls(stems(words), True, backwards, is_loose=is_loose)

    @property
    def key(self) -> tuple[Words, bool, str]:
        return self.stems, self.is_noun, min(same_prepositions(self.stems, self.preposition))


@dataclass(frozen=True, eq=False)
class Frame:
    """A relation in all the ways of saying it. english.toml explains the fields."""

    phrases: tuple[Phrase, ...]
    heads: frozenset[Kind]  # empty if anything may stand there
    tails: frozenset[Kind]
    peers: tuple[Phrase, ...]  # for heads with the same tail
    symmetric: bool = False
    within: bool = False
    regional: bool = False


class Lexicon:
    def __init__(self, entries: dict[str, Any]) -> None:
        self.kinds: dict[Words, set[Kind]] = {}  # by a noun's stems
        self._named: dict[str, Kind] = {}
        for category, groups in entries["kinds"].items():
            for group in groups:
                kind = self._named[group.split(",")[0]] = Kind(group.split(",")[0], category, group == groups[0])
                for noun in _listed(group):
                    self.kinds.setdefault(stems(noun.split()), set()).add(kind)
        self.names = {kind: _listed(text) for kind, text in entries["names"].items()}  # in lower case, by their kind
        self.frames = [self._frame(**entry) for entry in entries["relations"]]
        self.location = self.frames[0]
        self._frames: dict[tuple[Words, bool, str], list[tuple[Frame, bool]]] = defaultdict(list)
        for frame in self.frames:
            for phrase in frame.phrases:
                if not phrase.is_loose:
                    self._frames[phrase.key].append((frame, phrase.backwards))

    def frames_named(self, phrase: Phrase) -> list[tuple[Frame, bool]]:
        """The frames of a relation with this name, each with whether the relation runs from its tail to its head."""
        return [(frame, backwards != phrase.backwards) for frame, backwards in self._frames.get(phrase.key, ())]

    def is_location_verb(self, verb: Words) -> bool:
        """Whether it says no more than "is", as in "is found in"."""
        return any(
            phrase.stems == verb and not phrase.is_noun and not phrase.backwards for phrase in self.location.phrases
        )

    def kinds_named(self, noun: Words) -> set[Kind]:
        """By the noun's stems, or else by its last one: a "sports team" is a team."""
        return self.kinds.get(noun) or self.kinds.get(noun[-1:], set())

    def _frame(self, heads: str = "", tails: str = "", peers: str = "", **entry: Any) -> Frame:
        lists = (
            ("forwards", Phrase.verb, False), ("backwards", Phrase.verb, True),
            ("tail_nouns", Phrase.noun, False), ("head_nouns", Phrase.noun, True),
        )  # fmt: skip
        phrases = tuple(
            make(tuple(text.lstrip("~").split()), backwards, text.startswith("~"))
            for field, make, backwards in lists
            for text in _listed(entry.pop(field, ""))
        )
        mutual = [tuple(text.split()) for text in _listed(peers)]
        nouns = tuple(Phrase.verb(words) if words[-1] in PREPOSITIONS else Phrase.noun(words) for words in mutual)
        return Frame(phrases, self.expanded(_listed(heads)), self.expanded(_listed(tails)), nouns, **entry)

    def expanded(self, names: Iterable[str]) -> frozenset[Kind]:
        """A category stands for each of its kinds. But a person need be no doctor, nor an organisation a bank."""
        listed = {self._named[name] for name in names}
        listed |= {self._named["company"]} if self._named["organisation"] in listed else set()
        categories = {kind.category for kind in listed if kind.is_general} - {"person", "organisation"}
        return frozenset(listed | {kind for kind in self._named.values() if kind.category in categories})


def same_prepositions(verb: Words, preposition: str) -> set[str]:
    """One works in or at a company, but working on it is something else. Where a thing lies, all are alike."""
    alike = LOCATIVES if verb in LYING else LOCATIVES - {"on"}
    return alike if preposition in alike else {preposition}


@cache
def english() -> Lexicon:
    return Lexicon(tomllib.loads(Path(__file__).with_name("english.toml").read_text("utf-8")))


def _listed(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]
