"""LASS (Shen et al., 2022): the mean vectors of a triple's three spans should satisfy h + r = t."""

from torch import Tensor

from engine.completion.cross_encoder import CrossEncoder, Reader

MARGIN = 7.0


class Translation(Reader):
    def logits(self, hidden: Tensor, parts: Tensor) -> Tensor:
        spans = ((parts == part)[..., None] for part in range(3))
        head, relation, tail = ((hidden * span).sum(1) / span.sum(1).clamp(min=1) for span in spans)
        return MARGIN - (head + relation - tail).square().sum(1, keepdim=True) / (2 * hidden.shape[-1] ** 0.5)


class Lass(CrossEncoder):
    reader = Translation
