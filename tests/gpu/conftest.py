import pytest

from assay_workers.devices import visible_gpus


@pytest.fixture(scope="session")
def card():
    if not visible_gpus():
        pytest.skip("needs an NVIDIA GPU")
    return "cuda:0"
