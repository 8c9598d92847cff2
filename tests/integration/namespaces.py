"""Hosts of a test's own: network namespaces on a private bridge, which leads nowhere else."""

import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest


@dataclass
class Network:
    ip: str
    bridge: str
    address: str
    """The bridge's own, for the servers."""

    def run(self, *arguments):
        subprocess.run([self.ip, *arguments], capture_output=True, text=True, check=True)

    def name(self, host):
        """Of its namespace, and of the near end of its cable."""
        return f"{self.bridge}{host}"

    def on(self, host):
        return [self.ip, "netns", "exec", self.name(host)]

    def cut_off(self, host):
        """Its link stays up, so packets vanish and neither side is told."""
        self.run("link", "set", self.name(host), "nomaster")

    def connect(self, host):
        self.run("link", "set", self.name(host), "master", self.bridge, "up")


@contextmanager
def private_network(ip, hosts):
    subnet = f"198.18.{secrets.randbelow(256)}"  # Reserved for tests of networks.
    network = Network(ip, f"assay{secrets.token_hex(3)}", f"{subnet}.1")
    with ExitStack() as undo:
        try:
            network.run("link", "add", network.bridge, "type", "bridge")
            undo.callback(network.run, "link", "delete", network.bridge)
            for host in hosts:
                network.run("netns", "add", network.name(host))
                undo.callback(network.run, "netns", "delete", network.name(host))
        except subprocess.CalledProcessError as error:
            pytest.skip(f"needs the right to make network namespaces: {error.stderr.strip()}")
        # Or the bridge would take the hardware address of a cable, and change it with each cut.
        network.run("link", "set", network.bridge, "address", "02:00:00:00:00:01", "up")
        network.run("address", "add", f"{network.address}/24", "dev", network.bridge)
        for number, host in enumerate(hosts, start=2):
            name = network.name(host)
            network.run("link", "add", name, "type", "veth", "peer", "name", "eth0", "netns", name)
            undo.callback(network.run, "link", "delete", name)
            network.run("-netns", name, "address", "add", f"{subnet}.{number}/24", "dev", "eth0")
            for device in ("lo", "eth0"):
                network.run("-netns", name, "link", "set", device, "up")
            network.connect(host)
        yield network
