import subprocess
import sys

KERNELS = """
from assay_workers.jit import kernel
from assay_workers.simd import load, sum_lanes, table

@kernel
def first_row(rows):
    return load(rows, 0)

@kernel
def total(rows):
    return sum_lanes(first_row(rows))

@kernel
def twice(rows):
    return sum_lanes(first_row(rows) * 2)
"""


def test_a_new_kernel_can_call_one_that_another_process_left_on_the_disk(tmp_path):
    """As when a first run is interrupted, or two compile at once."""
    (tmp_path / "kernels.py").write_text(KERNELS)
    programs = (
        f"from kernels import *; print({name}(table(1) + 1))" for name in ("total", "twice")
    )
    sums = [float(subprocess.check_output([sys.executable, "-c", one])) for one in programs]
    assert sums == [64, 128]
