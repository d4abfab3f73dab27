"""Compiled loops, and how they use the cores.

Kernels release the GIL and run under a thread pool. numba's own parallel mode is avoided, since its
fallback threading layer aborts when two visitors enter it at once.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba

from engine.arrays import slices

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
OPTIONS: dict[str, Any] = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
_pool = ThreadPoolExecutor(CORES)


def kernel(function: Function) -> Function:
    """Compile on first use and keep the result on disk. Sums may be reordered, to use vector units."""
    return cast(Function, numba.njit(**OPTIONS)(function))


def inner_kernel(function: Function) -> Function:
    """One that makes no array. It counts no references to its arguments, which would take longer than its work."""
    return cast(Function, numba.njit(**dict[str, Any](OPTIONS, _nrt=False))(function))


def across_cores(work: Callable[[slice], Result], count: int) -> list[Result]:
    """Run `work` on consecutive parts of `count` rows; the results come back in order."""
    return in_parallel(work, slices(count, -(-count // (2 * CORES))) if count else [slice(0, 0)])


def in_parallel(work: Callable[[slice], Result], parts: Iterable[slice]) -> list[Result]:
    parts = list(parts)
    return list((_pool.map if len(parts) > 1 and CORES > 1 else map)(work, parts))
