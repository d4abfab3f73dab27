"""Between torch modules and the plain arrays that checkpoints hold."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

RISKY_SETTING = re.compile("^_|implementation|kernels|auto_map|quantization|path")


def learned(module: torch.nn.Module) -> dict[str, torch.nn.Parameter]:
    """Its parameters, except for the frozen ones."""
    return {name: value for name, value in module.named_parameters() if value.requires_grad}


def tensors_of(module: torch.nn.Module, prefix: str = "", dtype: type = np.float32) -> dict[str, NDArray[Any]]:
    return {prefix + name: value.detach().cpu().numpy().astype(dtype) for name, value in learned(module).items()}


def load_tensors(module: torch.nn.Module, tensors: Mapping[str, NDArray[Any]], prefix: str = "") -> None:
    """Fill what the module learns, and ready it for answering."""
    with torch.no_grad():
        for name, value in learned(module).items():
            value.copy_(torch.from_numpy(tensors[prefix + name]))
    module.eval().requires_grad_(False)


def plain_settings(architecture: Mapping[str, Any]) -> dict[str, Any]:
    """A checkpoint's architecture, less any setting by which transformers would fetch or run other code."""
    return {name: value for name, value in architecture.items() if not RISKY_SETTING.search(name)}
