"""The one place that chooses the device and its precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import torch

from engine.errors import LacunaError
from engine.scopes import set_within


@dataclass(frozen=True)
class Device:
    where: torch.device
    bfloat16: bool

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(self.where.type, torch.bfloat16, enabled=self.bfloat16)


_in_use: ContextVar[Device | None] = ContextVar("device", default=None)


@contextmanager
def using(device: Device) -> Iterator[None]:
    """Inside, `auto` means this device, so that a model is tested where it is trained."""
    try:
        with set_within(_in_use, device):
            yield
    except torch.OutOfMemoryError as error:
        raise LacunaError(
            f"The memory of {device.where} has run out. Close other programs that use it, or choose a smaller "
            "preset, a smaller --batch-size or --device cpu."
        ) from error


def choose_device(name: str = "auto") -> Device:
    """`auto`, `cpu`, `cuda` or `cuda:N`. bfloat16 is used only where the hardware has it natively."""
    if name == "auto" and (device := _in_use.get()):
        return device
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        has = torch.cpu.get_capabilities()
        return Device(torch.device("cpu"), bool(has.get("avx512_bf16") or has.get("amx_bf16")))
    gpus = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    where = "cuda:0" if name == "cuda" else name
    if where not in gpus:
        raise LacunaError(f"This machine has no device “{name}”. Use {' or '.join(['auto', 'cpu', *gpus])}.")
    return Device(torch.device(where), torch.cuda.get_device_capability(where) >= (8, 0))
