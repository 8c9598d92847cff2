"""Serve SmolLM2 with llama.cpp on loopback, run suites against it, and stop it.

    python -m tests.local_models [--threads N] [SUITE ...]

The model is too small to judge anything. It shows that requests and replies work on a real server.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import snapshot_download

from assay.fleet.processes import LOOPBACK, Processes, free_port
from assay_shared.errors import AssayError, ServiceError
from tests.suites import ROOT

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PORT = 8080  # As the suites have it.
SUITES = [ROOT / f"suites/{name}.yaml" for name in ("audit", "mcq", "fluency-models")]
DOWNLOADS = ROOT / ".models"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.local_models")
    parser.add_argument("suites", nargs="*", type=Path, default=SUITES)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped.
    DOWNLOADS.mkdir(exist_ok=True)
    (DOWNLOADS / ".gitignore").write_text("*\n")
    with serving(llama_server(), model_file(), arguments.threads):
        return max([submit(suite) for suite in arguments.suites])


def llama_server():
    installed = DOWNLOADS / "llama.cpp"
    found = shutil.which("llama-server") or shutil.which("llama-server", path=installed / "bin")
    if found:
        return found
    if not shutil.which("micromamba"):
        raise ServiceError("Put llama.cpp's llama-server on the PATH, or micromamba to fetch it.")
    source = ["--override-channels", "--channel", "conda-forge", "llama.cpp"]
    subprocess.run(["micromamba", "create", "--yes", "--prefix", installed, *source], check=True)
    return installed / "bin/llama-server"


def model_file():
    target = DOWNLOADS / f"{Path(MODEL).name}.gguf"
    if not target.exists():
        from tests.local_models.convert import convert

        wanted = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        partial = target.with_suffix(".partial")
        convert(Path(snapshot_download(MODEL, allow_patterns=wanted)), partial)
        partial.rename(target)
    return target


@contextmanager
def serving(program, model, threads):
    if free_port(PORT) != PORT:  # Or the suites would send their rows to whatever is there.
        raise ServiceError(f"The suites need port {PORT}, which another program is using.")
    options = f"--host {LOOPBACK} --port {PORT} --threads {threads} --parallel 1 --offline"
    # conda-forge's build has no instructions for half precision, and is slow to attend in it.
    options += " --cache-type-k f32 --cache-type-v f32 --flash-attn off"
    processes = Processes(DOWNLOADS)
    try:
        processes.start("llama-server", [program, "--model", model, *options.split()])
        processes.wait_for_line("server is listening", "llama-server")
        yield
    finally:
        processes.stop()


def submit(suite):
    """Here, and from an empty store, where no stored reply can stand in for the server's."""
    output = ROOT / "assay-output" / f"local-{suite.stem}"
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ASSAY_")}
    with tempfile.TemporaryDirectory() as home:
        command = [
            sys.executable,
            "-m",
            "assay",
            "submit",
            suite,
            "--output",
            output,
            "--overwrite",
        ]
        return subprocess.run(command, env=inherited | {"ASSAY_HOME": home}, check=False).returncode


if __name__ == "__main__":
    try:
        sys.exit(main())
    except AssayError as error:
        sys.exit(str(error))
