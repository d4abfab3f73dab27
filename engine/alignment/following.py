"""An alignment that follows the decision log in a thread of its own, so that no click waits for it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from engine.alignment.aligner import Aligner
from engine.alignment.alignment import Alignment
from engine.alignment.decisions import known_from
from engine.progress import Step, reported_to
from engine.workspace.decisions import DecisionLog


@dataclass(frozen=True)
class Snapshot:
    aligner: Aligner
    alignment: Alignment
    version: int  # of the log


class Follower:
    """It starts with the first of its aligners, and moves on to each later one as soon as that has been made."""

    def __init__(self, log: DecisionLog, *makers: Callable[[], Aligner | None]) -> None:
        self.latest: Snapshot | None = None
        self.step: Step | None = None
        self.error: Exception | None = None
        self.is_preparing = True
        self._log, self._lock = log, threading.Lock()
        self._aligner: Aligner | None = None
        self._worker: threading.Thread | None = None
        self._attempted: tuple[Aligner | None, int] = None, 0
        threading.Thread(target=self._guarded, args=[lambda: self._prepare(makers)], daemon=True).start()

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
        try:
            for make in makers:
                self._aligner = make() or self._aligner
                self.catch_up()
                if (worker := self._worker) and make is not makers[-1]:
                    worker.join()
        finally:
            self.is_preparing = False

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
        for alignment in aligner.refine(known_from(standing.decisions, *aligner.pairing.graphs), earlier):
            self.latest, self.error = Snapshot(aligner, alignment, standing.version), None
            if self._attempted != self._wanted():
                return

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            with reported_to(lambda step: setattr(self, "step", step)):
                work()
        except Exception as error:  # raised again by whoever shows the alignment
            self.error = error
