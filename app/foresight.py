"""While visitors read, what their next click may need is loaded. On a large graph, each part takes seconds."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module

from app import resources
from app.bench import Bench
from engine.errors import LacunaError

QUIET_SECONDS = 1.5
SLOW_IMPORTS = ("pandas", "app.views.compare", "app.views.complete", "train.run")

_latest: threading.Timer | None = None
_one_at_a_time = threading.Lock()


def prepare_for(bench: Bench) -> None:
    """It begins once no page has been drawn for a moment, and gives way at the next one."""
    global _latest
    if _latest:
        _latest.cancel()
    _latest = timer = threading.Timer(QUIET_SECONDS, _work, [bench])
    timer.daemon = True
    timer.start()


def _work(bench: Bench) -> None:
    with _one_at_a_time:
        for step in _steps(bench):
            if _latest is threading.current_thread():
                with suppress(LacunaError):  # the page that needs it will say what is wrong
                    step()


def _steps(bench: Bench) -> Iterator[Callable[[], object]]:
    edition, checkpoint = bench.edition, bench.checkpoint
    yield lambda: bench.graph.entity_finder.prepare()
    if checkpoint:
        yield lambda: resources.predictor_in(checkpoint.folder, edition, False)
    yield lambda: resources.interpreter_of(edition)
    yield lambda: resources.health_in(edition)
    yield lambda: list(map(import_module, SLOW_IMPORTS))
