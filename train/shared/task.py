"""What a training script is given, and what it hands back."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from engine.completion.scorer import Scorer, Weights
from engine.device import Device
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.text.encoder import chosen_encoder
from train.shared.bookmarks import Bookmarks
from train.shared.team import Team
from train.shared.warmth import WarmStart


def setting(default: Any, least: float = 0, most: float = math.inf) -> Any:
    """A field of a `Config` with bounds of its own. Otherwise a positive count is at least 1, and any number 0."""
    return field(default=default, metadata={"bounds": (least, most)})


def has_same_encoder(earlier: Weights, graph: Graph, config: Any) -> bool:
    """Whether training would now read text as it did for these weights."""
    return earlier.details["encoder"] == (chosen_encoder(config.encoder, graph.entities))


class NotApplicable(LacunaError):
    """The graph lacks what this model needs."""


@dataclass(frozen=True)
class Task:
    graph: Graph  # without its test facts
    device: Device
    seed: int
    cache: Path  # for whatever is slow to make and safe to lose
    parents: Mapping[str, Scorer] = field(default_factory=dict)  # bound to the training facts
    examples: Sequence[tuple[str, Sequence[str]]] = ()  # taught questions, with their answers' ids
    bookmarks: Bookmarks = field(default_factory=Bookmarks)
    warm: WarmStart | None = None  # only for a script that has `can_start_from`
    kind: str = ""
    team: Team = field(default_factory=Team)  # of several only for a script that has `SHARES_WORK`

    @property
    def can_validate(self) -> bool:
        return len(self.graph.valid) > 0

    @property
    def effort(self) -> float:
        return self.warm.effort if self.warm else 1


@dataclass(frozen=True)
class Trained:
    weights: Weights
    # For a model that was fitted on validation facts: from its scorer to one that has not seen the query it answers.
    out_of_fold: Callable[[Any], Scorer] | None = None


class Cost(NamedTuple):
    """Of one script's run, calibration and test included, on two cores with bfloat16 instructions."""

    seconds: float
    gigabytes: float
