"""The trainer listens on every network interface. This keeps it to this computer, and the address of --listen."""

from __future__ import annotations

import errno
import socket
import sys
from typing import Any

from .hook import TRAINER, WORKER, Hook, Settings


def listen_on_loopback(settings: Settings) -> None:
    """Patch gRPC so that its servers listen only on the loopback addresses and the address of --listen."""
    import grpc

    make_server = grpc.server

    def make_local_server(*args: Any, **kwargs: Any) -> Any:
        server = make_server(*args, **kwargs)
        bind = server.add_insecure_port

        def bind_locally(address: str) -> int:
            """Listen on the port of `address`, on the allowed hosts only, and return that port.

            The trainer reports any exception as a port in use.
            """
            port = int(address.rpartition(":")[2])
            for host in free_hosts(port, settings.get("listen")):
                # An old gRPC answers 0 where a new one raises.
                if not bind(f"[{host}]:{port}" if ":" in host else f"{host}:{port}"):
                    raise OSError(f"Cannot listen on port {port} of {host}")
            return port

        server.add_insecure_port = bind_locally
        return server

    grpc.server = make_local_server


def free_hosts(port: int, added: str | None) -> list[str]:
    """The addresses to listen on: the loopback ones and `added`. Raises OSError if the port is in use on any.

    The game connects to `localhost`, which is either loopback address. gRPC would share a port that is in use.
    """
    hosts = []
    for host in dict.fromkeys(filter(None, ("127.0.0.1", "::1", added))):
        try:
            _try_port(host, port)
        except OSError as error:
            has_no_ipv6 = host == "::1" and error.errno not in (errno.EADDRINUSE, errno.EACCES)
            if not has_no_ipv6:
                raise
        else:
            hosts.append(host)
    return hosts


def _try_port(host: str, port: int) -> None:
    """Raise OSError if this port of the host cannot be bound."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        if sys.platform != "win32":
            # Or a port that was closed a moment ago would count as in use.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((host, port))


HOOK = Hook(
    "loopback",
    purpose="Listens on this computer only, and on the address of --listen",
    loss="Other computers could reach the trainer's port.",
    attach=listen_on_loopback,
    targets=(
        "mlagents_envs.environment:RpcCommunicator.create_server",
        # The caller must look it up in its module, or it would keep the original.
        "mlagents_envs.rpc_communicator:grpc.server",
        "grpc:Server.add_insecure_port",
    ),
    runs_in=(TRAINER, WORKER),
    setting="loopback",
    is_required=True,
)
