"""Just enough of WordNet's noun file to find the gloss of a place, a language or a currency."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

KIND_OF, PART_OF = ("@", "@i"), ("#p",)


@dataclass(frozen=True)
class Sense:
    words: list[str]
    links: list[tuple[str, str]]  # a pointer's symbol, and the sense that it leads to
    gloss: str


class Nouns:
    def __init__(self, folder: Path) -> None:
        self._senses: dict[str, Sense] = {}
        self._by_word: dict[str, list[Sense]] = defaultdict(list)
        for line in (folder / "data.noun").read_text().splitlines():
            if line.startswith(" "):  # the licence
                continue
            data, gloss = line.split(" | ", 1)
            offset, _, _, word_count, *rest = data.split()
            cut = 2 * int(word_count, 16)
            words, pointers = [word.replace("_", " ") for word in rest[:cut:2]], rest[cut + 1 :]
            links = list(zip(pointers[::4], pointers[1::4], strict=True))
            self._senses[offset] = sense = Sense(words, links, gloss.split(";")[0].strip())
            for word in words:
                self._by_word[word.lower()].append(sense)

    def find(self, names: Iterable[str], kinds: Iterable[str], within: Iterable[str] = ()) -> Sense | None:
        """The one sense with one of these names that is of one of these kinds, and lies within such a place."""
        kinds, within = set(kinds), set(within)
        for name in names:
            senses = [sense for sense in self._by_word[name.lower()] if kinds & self._above(sense, KIND_OF)]
            if within:
                senses = [s for s in senses if within & self._above(s, PART_OF) or any(w in s.gloss for w in within)]
            if len(senses) == 1:
                return senses[0]
        return None

    def _above(self, sense: Sense, symbols: tuple[str, ...]) -> set[str]:
        """The words of all senses that such pointers lead to."""
        words: set[str] = set()
        for symbol, offset in sense.links:
            if symbol in symbols and offset in self._senses:
                words |= {*self._senses[offset].words, *self._above(self._senses[offset], symbols)}
        return words
