"""A real S3-compatible server, SeaweedFS, that listens on one address and reports to nobody."""

import json
import os
import signal
import uuid
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from socket import create_server

import s3fs

from assay.fleet.processes import Processes

SECRET = "s3-secret-hunter2"
_BUCKET = "assay"
_RIGHTS = {
    "owner-key": ["Admin", "Read", "List", "Write"],
    "writer-key": ["Read", "List", "Write"],
    "reader-key": ["Read", "List"],
}


@dataclass
class S3:
    endpoint: str

    def settings(self, key):
        """With these, botocore has no reason to look for credentials anywhere else."""
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ENDPOINT_URL_S3": self.endpoint,
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def client(self):
        return s3fs.S3FileSystem(
            endpoint_url=self.endpoint,
            key="owner-key",
            secret=SECRET,
            client_kwargs={"region_name": "us-east-1"},
            use_listings_cache=False,
        )

    def new_store(self):
        return f"s3://{_BUCKET}/{uuid.uuid4().hex}"

    def is_ready(self):
        """Even then, it holds back further writes until it is 15 seconds old."""
        with suppress(Exception):  # It makes a bucket for an owner who writes to one.
            return self.client().pipe_file(f"{_BUCKET}/ready", b"ready")


@contextmanager
def running_s3(weed, folder, address):
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": SECRET}], "actions": actions}
        for key, actions in _RIGHTS.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    with ExitStack() as held:
        ports = {
            f"{part}.port{kind}": held.enter_context(create_server((address, 0))).getsockname()[1]
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
    options = ports | {
        "dir": folder,
        "ip": address,
        "ip.bind": address,
        "master.telemetry": "false",
        "master.peers": "none",  # Or it would spend seconds on electing itself.
        "master.volumeSizeLimitMB": 256,
        "volume.max": 100,
        "volume.minFreeSpace": 0,
        "volume.preStopSeconds": 0,
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
    }
    server, processes = S3(f"http://{address}:{ports['s3.port']}"), Processes(folder)
    flags = [f"-{name}={value}" for name, value in options.items()]
    try:
        processes.start("s3", [weed, "server", *flags], cwd=folder)
        processes.wait_until(server.is_ready, "s3")
        yield server
    finally:
        kill_all(folder)  # Asked to stop, it would wait for its own streams to end.
        for port in ports.values():
            for socket in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                socket.unlink()


def kill_all(folder):
    """The processes that were started from a folder, with their children."""
    for pid, _ in json.loads((folder / "processes.json").read_text()).values():
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
