"""Small sweeps, in a folder of the test's own."""

import yaml

from assay.sweeps import running
from tests.suites import write_suite


def write_sweep(folder, parameters, **base):
    write_suite(folder, **base)
    content = {"sweep": "trial", "base": "suite.yaml", "parameters": parameters}
    (folder / "sweep.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return folder / "sweep.yaml"


def sweep(folder, parameters, **base):
    path = write_sweep(folder, parameters, **base)
    return running.sweep(path, output=folder / "out", overwrite=True).results
