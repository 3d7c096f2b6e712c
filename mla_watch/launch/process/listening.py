"""Where the trainer listens for the game. Its port has no password, so that is this computer unless --listen says."""

import ipaddress
import os
import socket

from mla_watch.launch.install.trainer import Trainer
from mla_watch.model.errors import MlaWatchError

CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv")
REMOTE_VARIABLES = {
    "WSL_DISTRO_NAME": "in WSL",
    "container": "in a container",
    "KUBERNETES_SERVICE_HOST": "in a container",
    "SSH_CONNECTION": "over SSH",
}


def listen_settings(address: str | None, trainer: Trainer) -> dict[str, object]:
    """The settings that tell the hook `loopback` where the trainer may listen.

    `address` is the value of --listen. If it asks for every interface, the hook is turned off.
    """
    own_address = None if address is None else _own_address(address)
    if own_address and own_address.is_unspecified:
        return {"loopback": False, "listen": None}
    if trainer.python is None:
        raise MlaWatchError(
            f"The trainer {trainer} is a wrapper that hides its Python, so it cannot be kept from listening on every "
            "network interface, with no password. Give its Python to --trainer, or allow that with --listen 0.0.0.0."
        )
    return {"loopback": True, "listen": str(own_address) if own_address else None}


def listen_hint(address: str | None) -> str:
    """What to try after a wait for Play has timed out, if Unity may be on another computer. Else it is empty."""
    places = [place for variable, place in REMOTE_VARIABLES.items() if os.environ.get(variable)]
    if any(map(os.path.exists, CONTAINER_FILES)):
        places.append("in a container")
    if address or not places:
        return ""
    return (
        f"The trainer runs {places[0]}, and listens only there. If Unity runs elsewhere, add --listen ADDRESS "
        "with an address of the trainer's computer, or 0.0.0.0 for all of them."
    )


def _own_address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    """Reads the value of --listen. Raises unless this computer can listen there."""
    try:
        address = ipaddress.ip_address("127.0.0.1" if text == "localhost" else text.strip("[]"))
    except ValueError:
        raise MlaWatchError(
            f"--listen takes an IP address with no port, such as 192.168.1.5 or 0.0.0.0, and {text!r} is not one."
        ) from None
    if address.is_unspecified:
        return address
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        with socket.socket(family) as probe:
            probe.bind((str(address), 0))
    except OSError:
        raise MlaWatchError(
            f"This computer has no address {address}. --listen takes one of the trainer's computer, not the game's."
        ) from None
    return address
