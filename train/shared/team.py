"""Several processes that train one model under torchrun.

The first is the leader: it alone reads the workspace, validates and writes. It tells the others what to fit and
each batch. All take their share of the batch and add up their gradients, so the model is that of one process.
"""

import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed

from engine.device import choose_device
from engine.errors import LacunaError
from engine.terminal import STOP_SIGNALS

PATIENCE = timedelta(days=7)  # the others wait while the leader validates, or trains a parent


@dataclass(frozen=True)
class Team:
    """By default a single process, for which nothing here has any effect."""

    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def told(self, message: Any = None) -> Any:
        """The leader's message, in every process."""
        box = [message]
        try:
            if self.size > 1:
                distributed.broadcast_object_list(box, src=0, device=torch.device("cpu"))
        except RuntimeError as error:
            raise LacunaError("Another process has ended, so this one does too.") from error
        return box[0]

    def copy_from_leader(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors if self.size > 1 else ():
            distributed.broadcast(tensor.detach(), src=0)

    def share(self, count: int) -> slice:
        """This process's rows of a batch."""
        if count < self.size:
            raise LacunaError(f"A batch of {count} cannot be shared among {self.size} processes. Start fewer.")
        return slice(self.rank, None, self.size)

    def total(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            distributed.all_reduce(tensor := tensor.detach().clone())
        return tensor

    def add_gradients_for(self, optimiser: torch.optim.Optimizer) -> None:
        """Before each of its steps, and before any hook that is registered later."""

        def add(*_: Any) -> None:
            own = [p.grad for group in optimiser.param_groups for p in group["params"] if p.grad is not None]
            for work in [distributed.all_reduce(gradient, async_op=True) for gradient in own]:
                work.wait()

        if self.size > 1:
            optimiser.register_step_pre_hook(add)


@contextmanager
def assembled(device: str) -> Iterator[tuple[Team, str]]:
    """The processes that torchrun has started, and this one's device."""
    if os.environ.get("WORLD_SIZE", "1") == "1":
        yield Team(), device
        return
    has_gpus = choose_device(device).where.type == "cuda"
    if has_gpus:
        torch.cuda.set_device(choose_device(device := f"cuda:{os.environ['LOCAL_RANK']}").where)
    distributed.init_process_group("cpu:gloo,cuda:nccl" if has_gpus else "gloo", timeout=PATIENCE)
    team = Team(distributed.get_rank(), distributed.get_world_size())
    for number in () if team.leads else STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # they end with the leader, which first leaves its bookmark
    try:
        yield team, device
    finally:
        distributed.destroy_process_group()
