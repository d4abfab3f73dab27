"""Loaded models within a memory budget, shared by everyone who asks."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

from engine.errors import LacunaError
from engine.memory import SETTING

Item = TypeVar("Item")


class Shelf(Generic[Item]):
    """What has gone unused for longest makes room. Whoever asks for an item that is being loaded waits for it."""

    def __init__(self, budget: Callable[[], float], most: int) -> None:
        self._budget, self._most, self._lock = budget, most, threading.Lock()
        self._items: OrderedDict[Hashable, tuple[Future[Item], float]] = OrderedDict()

    def get(self, key: Hashable, size: Callable[[], float], load: Callable[[], Item]) -> Item:
        """`size` is in bytes."""
        with self._lock:
            if is_new := key not in self._items:
                self._make_room(needed := size())
                self._items[key] = Future(), needed
            self._items.move_to_end(key)
            item = self._items[key][0]
        if is_new:
            try:
                item.set_result(load())
            except BaseException as error:
                item.set_exception(error)
                with self._lock:
                    self._items.pop(key, None)
        return item.result()

    def _make_room(self, needed: float) -> None:
        if needed > (budget := self._budget()):
            raise LacunaError(
                f"This model needs about {needed / 1e9:.1f} GB of memory, and models may take {budget / 1e9:.1f} GB. "
                f"Choose a smaller one, or raise {SETTING}."
            )
        while len(self._items) >= self._most or sum(size for _, size in self._items.values()) + needed > budget:
            self._items.popitem(last=False)
