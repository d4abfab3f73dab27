"""What a training will take, roughly, before it starts. Each script's `cost` says it for the reference machine."""

from dataclasses import dataclass
from typing import Any

from engine.device import Device, choose_device
from engine.errors import LacunaError
from engine.graph.graph import Graph
from engine.kernels import CORES
from engine.memory import SETTING, free_memory
from engine.text.words import has_text
from train.shared.scripts import preset_of, script_of
from train.shared.task import Cost

STARTING_SECONDS, BASE_GIGABYTES = 6, 0.7
GIGABYTES_A_FACT = 2e-7  # for the graph and its indexes
KEPT_OF_A_PART = 0.25  # of its peak, a trained part stays in memory
WITHOUT_BFLOAT16 = 3


@dataclass(frozen=True)
class Estimate:
    seconds: float
    gigabytes: float
    free_gigabytes: float
    has_gpu: bool

    def check(self, device: Device | None = None) -> None:
        """The memory of a GPU is not foreseen."""
        if self.gigabytes > self.free_gigabytes and not (device.where.type == "cuda" if device else self.has_gpu):
            raise LacunaError(
                f"This training needs about {self.gigabytes:.1f} GB of memory, and {self.free_gigabytes:.1f} GB are "
                f"free. Choose a smaller preset, leave the text out of a blend, or close other programs. "
                f"To try anyway, set {SETTING} higher."
            )

    def __str__(self) -> str:
        units = (
            ("seconds", 1, 90),
            ("minutes", 60, 90 * 60),
            ("hours", 3600, 48 * 3600),
            ("days", 86400, float("inf")),
        )
        unit, size = next((unit, size) for unit, size, most in units if self.seconds < most)
        amount = self.seconds / size
        time = f"{round(amount, -1 if amount > 20 else 0):,.0f} {unit}"
        where = " on this computer's processor, and less on its GPU," if self.has_gpu else ""
        return (
            f"About {time}{where} and {self.gigabytes:.1f} GB of memory, of {self.free_gigabytes:.0f} GB that are free."
        )


def estimate(graphs: list[Graph], kind: str, preset: str, config: Any = None) -> Estimate:
    """From scratch. A training that starts warm, or finds its parts trained, takes less."""
    costs = _costs(graphs, kind, config or preset_of(kind, preset), preset)
    facts, sizes = sum(len(graph.train) for graph in graphs), [cost.gigabytes for cost in costs]
    pace = (2 / min(CORES, 8)) ** 0.7 * (1 if choose_device("cpu").bfloat16 else WITHOUT_BFLOAT16)
    return Estimate(
        STARTING_SECONDS + pace * sum(cost.seconds for cost in costs),
        BASE_GIGABYTES + facts * GIGABYTES_A_FACT + max(sizes) + KEPT_OF_A_PART * (sum(sizes) - max(sizes)),
        free_memory() / 1e9,
        choose_device().where.type == "cuda",
    )


def _costs(graphs: list[Graph], kind: str, config: Any, preset: str) -> list[Cost]:
    script, costs = script_of(kind), []
    for parent in script.parents(*graphs, config) if hasattr(script, "parents") else ():
        if has_text(graphs[0].entities) or not getattr(script_of(parent), "NEEDS_TEXT", False):
            costs += _costs(graphs, parent, preset_of(parent, preset), preset)
    return [*costs, script.cost(*graphs, config)]
