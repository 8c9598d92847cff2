import subprocess
import sys

import pytest


def test_a_process_that_has_loaded_triton_ends_in_silence():
    pytest.importorskip("triton", reason="needs torch's CUDA build")
    program = "from assay_shared.garbage import collect_seldom; collect_seldom(); import triton"
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert ended.stderr == b""
