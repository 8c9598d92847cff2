"""Python's search for reference cycles, in a process that does one job and ends."""

import atexit
import gc
import sys


def collect_seldom() -> None:
    """Most objects are the libraries' own and live to the end. Searching them for cycles, while
    they are imported and again at exit, would take a fifth of a small run."""
    gc.set_threshold(500_000)
    atexit.register(_skip_the_last_search)


def _skip_the_last_search() -> None:
    # Triton, which torch imports, would print its objects as leaks.
    if "triton" not in sys.modules:
        gc.freeze()
