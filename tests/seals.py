"""Altering a sealed folder as a forger would, who can compute its hashes."""

import json

from assay.seals.folder import CHECKSUM, SEAL, Binding


def reseal(files):
    seal = json.loads(files[SEAL])
    seal["files"] = {name: Binding.of(files[name]).model_dump() for name in seal["files"]}
    return with_checksum(files | {SEAL: json.dumps(seal).encode()})


def with_checksum(files):
    return files | {CHECKSUM: f"{Binding.of(files[SEAL]).sha256}  {SEAL}\n".encode()}


def lay_out(files, folder):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return folder


def read(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
