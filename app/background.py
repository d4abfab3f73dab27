"""Work that takes longer than a click, each piece in a thread of its own. Visitors share it, and none waits."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import streamlit as st

from engine.progress import Step, reported_to

POLL_SECONDS = 0.4
FORGOTTEN_AFTER_SECONDS = 3  # without a page that asks for it

Result = TypeVar("Result")

_queues = defaultdict[str, threading.Lock](threading.Lock)


class Work(Generic[Result]):
    """The pieces of one queue run one at a time."""

    def __init__(self, queue: str, compute: Callable[[], Result], only_if_wanted: bool) -> None:
        self.step = Step("Waiting for other work", 0, 1, None)
        self.result: Result | None = None
        self.error: Exception | None = None
        self.was_dropped = False
        self._only_if_wanted, self._wanted_at = only_if_wanted, time.monotonic()
        threading.Thread(target=self._run, args=[_queues[queue], compute], daemon=True).start()

    def is_done(self) -> bool:
        """Asking also shows that the work is still wanted."""
        self._wanted_at = time.monotonic()
        return self.result is not None or self.error is not None or self.was_dropped

    def _run(self, turn: threading.Lock, compute: Callable[[], Result]) -> None:
        try:
            with turn, reported_to(lambda step: setattr(self, "step", step)):
                if self._only_if_wanted and time.monotonic() - self._wanted_at > FORGOTTEN_AFTER_SECONDS:
                    self.was_dropped = True
                    return
                self.step = Step("Loading the model", 0, 1, None)
                self.result = compute()
        except Exception as error:  # raised or shown by whoever wants the result
            self.error = error


def started(queue: str, key: Hashable, compute: Callable[[], Result], only_if_wanted: bool = False) -> Work[Result]:
    """The work of that key, begun now unless it has been. A failure is returned once, and then tried anew."""
    work = _work(queue, repr(key), compute, only_if_wanted)
    if work.was_dropped or work.error:
        _work.clear(queue, repr(key), compute, only_if_wanted)
    return _work(queue, repr(key), compute, only_if_wanted) if work.was_dropped else work


@st.cache_resource(max_entries=64, show_spinner=False)
def _work(queue: str, key: str, _compute: Callable[[], Any], only_if_wanted: bool) -> Work[Any]:
    return Work(queue, _compute, only_if_wanted)


@st.fragment(run_every=POLL_SECONDS)
def follow(work: Work[Any], label: Callable[[Step], str] | None = None) -> None:
    """Draws the page again once the work is done. With a `label`, a progress bar is shown until then."""
    if work.is_done():
        st.rerun()
    if label:
        st.progress(work.step.done / work.step.total, label(work.step))
