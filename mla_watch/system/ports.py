"""Local ports: which are free, and who holds one."""

import contextlib
import random
import re
import socket

import psutil

from mla_watch.model.errors import MlaWatchError

# Below the ports that systems hand out by themselves.
PORTS = range(10_000, 30_000)
# A proxy can come between Unity and a local port.
PROXY_VARIABLES = ("grpc_proxy", "http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")


def free_ports(count: int) -> int:
    """The first of `count` free ports in a row. Chosen at random, so that launches side by side do not race."""
    for _ in range(100):
        first = random.SystemRandom().choice(PORTS)
        if all(map(is_free, range(first, first + count))):
            return first
    raise MlaWatchError(f"Found no {count} free ports in a row. Lower --num-envs, or give --base-port.")


def is_free(port: int) -> bool:
    try:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
    except (OSError, OverflowError):
        return False
    return True


def holder_of(port: int) -> str | None:
    """The process that listens on a port, in words. None if there is none, or the system will not say."""
    with contextlib.suppress(psutil.Error, OSError):
        for connection in psutil.net_connections("tcp"):
            if connection.pid and connection.status == psutil.CONN_LISTEN and connection.laddr[1:] == (port,):
                return _described(psutil.Process(connection.pid))
    return None


def _described(process: psutil.Process) -> str:
    """A process in words, such as "python (process 4242, run firstRun)"."""
    run_id = re.search(r"--run-id[= ](\S+)", " ".join(process.cmdline()))
    if run_id:
        return f"{process.name()} (process {process.pid}, run {run_id[1]})"
    return f"{process.name()} (process {process.pid})"
