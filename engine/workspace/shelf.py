"""Loaded models within a memory budget, shared by everyone who asks."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from engine.errors import LacunaError
from engine.memory import SETTING

Item = TypeVar("Item")


class Shelf(Generic[Item]):
    """What has gone unused for longest makes room. One item loads at a time, and what is there is served meanwhile."""

    def __init__(self, budget: Callable[[], float], most: int) -> None:
        self._budget, self._most = budget, most
        self._items: OrderedDict[Hashable, tuple[Item, float]] = OrderedDict()
        self._looking, self._loading = threading.Lock(), threading.Lock()

    def get(self, key: Hashable, size: Callable[[], float], load: Callable[[], Item]) -> Item:
        """`size` is in bytes."""
        if found := self._found(key):
            return found[0]
        with self._loading:
            if found := self._found(key):
                return found[0]
            self._make_room(needed := size())
            item = load()
            with self._looking:
                self._items[key] = item, needed
            return item

    def _found(self, key: Hashable) -> tuple[Item, float] | None:
        with self._looking:
            if key in self._items:
                self._items.move_to_end(key)
            return self._items.get(key)

    def _make_room(self, needed: float) -> None:
        if needed > (budget := self._budget()):
            raise LacunaError(
                f"This model needs about {needed / 1e9:.1f} GB of memory, and models may take {budget / 1e9:.1f} GB. "
                f"Choose a smaller one, or raise {SETTING}."
            )
        with self._looking:
            while len(self._items) >= self._most or sum(size for _, size in self._items.values()) + needed > budget:
                self._items.popitem(last=False)
