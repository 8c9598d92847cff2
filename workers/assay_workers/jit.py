"""How Assay compiles its CPU kernels."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that units run in parallel.

    Without `fastmath` the compiler keeps the order of sums, so every worker gets the same numbers.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


class _Cache(FunctionCache):  # type: ignore[misc]
    """What `cache=True` gives, less setting up the whole compiler, a tenth of a small run.

    Machine code from the disk needs only numba's allocator. A miss still sets up the rest.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)
