"""How much memory Lacuna may count on, in bytes."""

import math
import os
from pathlib import Path

import psutil

from engine.errors import LacunaError

SETTING = "LACUNA_MEMORY_GB"
CONTAINER = Path("/sys/fs/cgroup")


def total_memory() -> float:
    return _stated() or min(psutil.virtual_memory().total, _container_limit())


def free_memory() -> float:
    free = psutil.virtual_memory().available
    if (limit := _container_limit()) < math.inf:
        counts = dict(line.split() for line in (CONTAINER / "memory.stat").read_text().splitlines())
        free = min(free, limit - int(counts["anon"]))
    return _stated() or free


def _stated() -> float:
    try:
        return max(float(os.environ.get(SETTING) or 0), 0) * 1e9
    except ValueError as error:
        raise LacunaError(f"{SETTING} is “{os.environ[SETTING]}”. Make it a number, such as 16.") from error


def _container_limit() -> float:
    file = CONTAINER / "memory.max"
    return int(limit) if file.exists() and (limit := file.read_text().strip()) != "max" else math.inf
