"""MTransE (Chen et al., 2017): TransE for each graph without negatives, and a transition from one to the other."""

from dataclasses import dataclass

from torch import Tensor

from engine.errors import one_of
from engine.graph.graph import Graph
from train.shared.joint import Aligning, AlignTask, Joint, Vectors, aligning_cost, energies
from train.shared.task import Cost
from train.shared.transitions import Bridged

VARIANTS = ("linear", "axis", "translation")


@dataclass(frozen=True)
class Config(Aligning):
    epochs: float = 8
    fewest_steps: int = 300
    checks: int = 16
    width: int = 400
    learning_rate: float = 0.01
    layer_pace: float = 1.0
    variant: str = "linear"  # or axis, or translation
    alignment_weight: float = 0.5


PRESETS = {
    "quick": Config(epochs=5, fewest_steps=200, width=200),
    "standard": Config(),
    "full": Config(epochs=200, most_steps=10**7),
}


def cost(left: Graph, right: Graph, config: Config) -> Cost:
    return aligning_cost(left, right, config, 4)


def fit(task: AlignTask, config: Config) -> Vectors:
    joint = Joint(task)
    space = Bridged(joint, config.width, one_of(VARIANTS, config.variant, "variant"))

    def loss_of(edges: Tensor) -> Tensor:
        entities = space.entities()
        facts = energies(entities, space.relations(), edges, edges[:, :0])[0]
        return facts.clamp(min=1e-9).sqrt().mean() + config.alignment_weight * space.gaps(entities, joint.seeds).mean()

    return joint.fit(space, config, loss_of)
