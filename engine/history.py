"""Steps of decisions, whatever they are about, and which of them have been undone."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

UNDO = "undo"

Decided = TypeVar("Decided")


class Step(NamedTuple, Generic[Decided]):
    """Decisions that were made together, and are undone together."""

    number: int
    at: str
    who: str
    origin: str
    source: str  # the model that proposed them, or the file that held them
    undoes: int | None
    decisions: list[Decided]


class History(Generic[Decided]):
    def __init__(self, steps: Sequence[Step[Decided]] = ()) -> None:
        self.steps, self.undone = steps, {step.undoes for step in steps}

    @property
    def version(self) -> int:
        return self.steps[-1].number if self.steps else 0

    @property
    def live_steps(self) -> list[Step[Decided]]:
        return [step for step in self.steps if step.number not in self.undone]
