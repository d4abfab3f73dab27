"""What the `lacuna` command and `python -m train` share: progress on the terminal, and one-line errors."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from engine.errors import LacunaError, explained
from engine.progress import Step, reported_to

USER_MISTAKE = 2
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM


@contextmanager
def errors_as_one_line() -> Iterator[None]:
    try:
        yield
    except LacunaError as error:
        fail(str(error))
    except BrokenPipeError:
        sys.exit(0)  # the reader, such as `head`, has seen enough
    except (OSError, MemoryError) as error:
        fail(explained(error))
    except KeyboardInterrupt:
        sys.exit(130)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl+C, or a scheduler's SIGTERM, takes effect only at the end of the block."""
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    received: list[int] = []
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        raise KeyboardInterrupt


def fail(message: str) -> NoReturn:
    say(f"Error: {message}")
    sys.exit(USER_MISTAKE)


def say(message: str) -> None:
    """One line on standard error."""
    print(printable(message), file=sys.stderr)


def printable(text: str) -> str:
    """Names come from files, so the control characters that would steer a terminal are spelled out."""
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c < "\xa0" else c for c in text)


@contextmanager
def progress_shown() -> Iterator[None]:
    """A live bar on a terminal. In a log, a line every few seconds of a long step."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console, logged = Console(stderr=True), time.monotonic()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[left]}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None, left="")

        def show(step: Step) -> None:
            nonlocal logged
            bar.update(task, description=step.label, completed=step.done, total=step.total, left=step.time_left)
            if not console.is_terminal and step.done and time.monotonic() - logged > 5:
                logged = time.monotonic()
                say(f"{step.label} {step.done / step.total:.0%}, {step.time_left}")

        with reported_to(show):
            yield
