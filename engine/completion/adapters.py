"""Low-rank adapters (Hu et al., 2021): a small correction to a frozen encoder, so that only it need be stored."""

import hashlib
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from engine.errors import LacunaError
from engine.text.encoder import EncoderUnavailable, load_encoder, named_encoder


class LowRank(nn.Module):
    """A matrix's correction. It starts at nothing."""

    def __init__(self, outputs: int, inputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, weight: Tensor) -> Tensor:
        return weight + self.up @ self.down


def with_adapters(encoder: Any, rank: int) -> Any:
    """Its matrices are frozen, and each linear layer gets an adapter. Biases and norms still learn."""
    for parameter in encoder.parameters():
        parameter.requires_grad_(parameter.dim() == 1)
    for layer in [module for module in encoder.modules() if isinstance(module, nn.Linear)]:
        parametrize.register_parametrization(layer, "weight", LowRank(layer.out_features, layer.in_features, rank))
    return encoder


def merge_adapters(module: nn.Module) -> None:
    """Into their matrices, so that they cost nothing when it answers."""
    for layer in list(filter(parametrize.is_parametrized, module.modules())):
        parametrize.remove_parametrizations(layer, "weight")


def digest(encoder: Any) -> str:
    """Of its token vectors, which differ between any two trained encoders."""
    return hashlib.sha256(encoder.get_input_embeddings().weight.detach().numpy()).hexdigest()[:20]


def base_encoder(name: str, wanted: str) -> Any:
    """The very encoder that adapters were trained on. LACUNA_ENCODER may name a copy of it."""
    try:
        for source in dict.fromkeys(filter(None, (named_encoder(), name))):
            if digest(encoder := load_encoder(source)[1]) == wanted:
                return encoder
    except EncoderUnavailable as error:
        raise EncoderUnavailable(f"This model waits for the pretrained encoder that it adapts. {error}") from error
    raise LacunaError(f"The encoder {name} is no longer the one that this model was trained on. Train it again.")
