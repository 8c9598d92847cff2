"""How Assay compiles its CPU kernels."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that units run in parallel.

    Without `fastmath` the compiler keeps the order of sums, so every worker gets the same numbers.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
