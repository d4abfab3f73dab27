"""How long work says where it stands. The terminal and jobs each listen in their own way."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from engine.scopes import set_within

Item = TypeVar("Item")


@dataclass(frozen=True)
class Step:
    label: str
    done: int
    total: int
    seconds_left: float | None

    @property
    def time_left(self) -> str:
        if self.seconds_left is None:
            return ""
        seconds = max(1, round(self.seconds_left))
        return f"{seconds} s left" if seconds < 120 else f"{round(seconds / 60)} min left"

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.label, self.time_left)))


class Measure(NamedTuple):
    """A point of a training curve."""

    part: str
    name: str
    step: int
    value: float


Listener = Callable[[Step], None]
_listener: ContextVar[Listener] = ContextVar("listener", default=lambda step: None)
_subject: ContextVar[str] = ContextVar("subject", default="")
_recorder: ContextVar[Callable[[Measure], None]] = ContextVar("recorder", default=lambda measure: None)


def reported_to(listener: Listener) -> AbstractContextManager[None]:
    return set_within(_listener, listener)


def measured_for(recorder: Callable[[Measure], None]) -> AbstractContextManager[None]:
    return set_within(_recorder, recorder)


def record(measure: Measure) -> None:
    _recorder.get()(measure)


def about(subject: str) -> AbstractContextManager[None]:
    """Put `subject` before the label of every step inside."""
    return set_within(_subject, f"{subject}: ")


def tell(step: Step) -> None:
    """Pass on a step of work that is done elsewhere."""
    _listener.get()(step)


def announce(label: str) -> None:
    """Report a step whose length is not known."""
    tell(Step(_subject.get() + label, 0, 1, None))


def track(items: Sequence[Item], label: str) -> Iterator[Item]:
    """Yield the items, reporting how many are done and how long the rest should take."""
    listener, label, started = _listener.get(), _subject.get() + label, time.monotonic()
    for done, item in enumerate(items):
        left = (time.monotonic() - started) / done * (len(items) - done) if done else None
        listener(Step(label, done, len(items), left))
        yield item
