"""An alignment that follows the decision log in a thread of its own, so that no click waits for it."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from engine.alignment.aligner import Aligner
from engine.alignment.alignment import Alignment
from engine.alignment.decisions import known_from
from engine.progress import Step, reported_to
from engine.text.encoder import EncoderUnavailable
from engine.workspace.decisions import DecisionLog

REGROWTH = 1.5  # with this many times the seeds, it starts afresh, to fit its weights again


@dataclass(frozen=True)
class Snapshot:
    aligner: Aligner
    alignment: Alignment
    version: int  # of the log


class _Overtaken(Exception):
    """There is something newer to follow."""


class Follower:
    """It starts with the first of its aligners, and moves on to each later one as soon as that has been made."""

    def __init__(self, log: DecisionLog, *makers: Callable[[], Aligner | None]) -> None:
        self.latest: Snapshot | None = None
        self.step: Step | None = None
        self.error: Exception | None = None
        self.is_preparing, self.waiting = True, ""  # `waiting` says why a later aligner could not be had
        self._log, self._lock = log, threading.Lock()
        self._aligner: Aligner | None = None
        self._worker: threading.Thread | None = None
        self._attempted: tuple[Aligner | None, int] = None, 0
        self._seeds_at_start = 0
        threading.Thread(target=self._prepare, args=[makers], daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self.is_preparing or self._worker is not None

    def catch_up(self) -> None:
        """Returns at once."""
        with self._lock:
            if self._worker is None and self._aligner and self._attempted != self._wanted():
                self._worker = threading.Thread(target=self._work, daemon=True)
                self._worker.start()

    def _wanted(self) -> tuple[Aligner | None, int]:
        return self._aligner, self._log.standing().version

    def _prepare(self, makers: tuple[Callable[[], Aligner | None], ...]) -> None:
        for make in makers:
            self._guarded(partial(self._take_up, make))
        self.is_preparing = False

    def _take_up(self, make: Callable[[], Aligner | None]) -> None:
        self._aligner = make() or self._aligner
        self.catch_up()
        with self._lock:
            worker = self._worker
        if worker:
            worker.join()

    def _work(self) -> None:
        try:
            self._guarded(self._follow)
        finally:
            self._worker = None
        self.catch_up()

    def _follow(self) -> None:
        """Until the alignment has settled, or there is something newer to follow."""
        aligner, standing = self._aligner, self._log.standing()
        assert aligner
        self._attempted = aligner, standing.version
        earlier = self.latest.alignment if self.latest and self.latest.aligner is aligner else None
        known = known_from(standing, *aligner.pairing.graphs)
        if not earlier:
            self._seeds_at_start = known.checked_count
        with suppress(_Overtaken):
            self._publish(aligner, aligner.refine(known, earlier), standing.version)
            if known.checked_count > REGROWTH * self._seeds_at_start + 10:
                with reported_to(lambda _: self._give_way()):
                    self._publish(aligner, aligner.refine(known), standing.version)
                self._seeds_at_start = known.checked_count

    def _publish(self, aligner: Aligner, alignments: Iterable[Alignment], version: int) -> None:
        for alignment in alignments:
            self.latest, self.error = Snapshot(aligner, alignment, version), None
            self._give_way()

    def _give_way(self) -> None:
        if self._attempted != self._wanted():
            raise _Overtaken

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            with reported_to(lambda step: setattr(self, "step", step)):
                work()
        except EncoderUnavailable as error:
            self.waiting = str(error)
        except Exception as error:  # raised again by whoever shows the alignment
            self.error = error
