"""From the left graph's space to the right's, as MTransE and IPTransE do it."""

import torch
from torch import Tensor, nn

from train.shared.joint import Joint, Space


class Bridged(Space):
    def __init__(self, joint: Joint, width: int, transition: str) -> None:
        """`transition` is `translation`, `linear`, or anything else for none."""
        super().__init__(joint, width)
        self._split = joint.split
        self.shift = nn.Parameter(torch.zeros(width), requires_grad=transition == "translation")
        self.matrix = nn.Parameter(torch.eye(width), requires_grad=transition == "linear")

    def carried(self, lefts: Tensor) -> Tensor:
        return lefts @ self.matrix + self.shift

    def gaps(self, entities: Tensor, pairs: Tensor) -> Tensor:
        return (self.carried(entities[pairs[:, 0]]) - entities[pairs[:, 1]]).norm(dim=1)

    def aligned(self) -> Tensor:
        entities = self.entities()
        return torch.cat([self.carried(entities[: self._split]), entities[self._split :]])
