"""The trainer listens on every network interface. This keeps it to this computer."""

from __future__ import annotations

from typing import Any

from .hook import TRAINER, WORKER, Hook, Settings


def listen_on_loopback(settings: Settings) -> None:
    import grpc

    make_server = grpc.server

    def make_local_server(*args: Any, **kwargs: Any) -> Any:
        server = make_server(*args, **kwargs)
        bind = server.add_insecure_port
        server.add_insecure_port = lambda address: bind("127.0.0.1:" + address.rpartition(":")[2])
        return server

    grpc.server = make_local_server


HOOK = Hook(
    "loopback",
    purpose="Listens on this computer only, for the practice game or with MLA_WATCH_LOOPBACK",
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
