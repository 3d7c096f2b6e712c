"""Where the trainer listens, as the operating system tells it."""

import errno
import ipaddress
import socket
import sys
from pathlib import Path

import psutil
import pytest

from mla_watch.in_trainer.hooks import loopback
from mla_watch.launch.process import listening
from mla_watch.system.ports import free_ports
from tests.support import cli
from tests.support.session import practice_config, wait_until


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


LOOPBACK = {"127.0.0.1", "::1"} if has_ipv6() else {"127.0.0.1"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="It needs a shell script, or 127.0.0.2.")


def addresses_of(session):
    found = set()
    for process in session.family():
        for connection in process.net_connections():
            if connection.status == psutil.CONN_LISTEN:
                address = ipaddress.ip_address(connection.laddr.ip)
                found.add(str(getattr(address, "ipv4_mapped", None) or address))
    return found


def idle_game():
    """A build that never connects, so that the trainer goes on listening."""
    path = Path("idle.x86_64").absolute()
    path.write_text("#!/bin/sh\ntouch started\nexec sleep 100\n")
    path.chmod(0o755)
    return f"--env={path}", f"--base-port={free_ports(1)}"


def addresses_while_waiting(start, *command):
    session = start(*command, *idle_game())
    wait_until(lambda: Path("started").exists() or session.process.poll() is not None, "the game's start")
    assert session.process.poll() is None, session.output
    return addresses_of(session)


@linux_only
@pytest.mark.trainer
def test_the_trainer_listens_on_this_computer_only(start, each_trainer):
    assert addresses_while_waiting(start, "train", practice_config(), f"--trainer={each_trainer.python}") == LOOPBACK


@linux_only
@pytest.mark.trainer
def test_listen_adds_its_address(start):
    """The grid test in sweep/test_sweep.py shows it for a training."""
    assert addresses_while_waiting(start, "playtest", "--listen", "127.0.0.2") == {*LOOPBACK, "127.0.0.2"}


@pytest.mark.parametrize("host", sorted(LOOPBACK))
def test_a_port_in_use_on_either_address_is_not_shared(host):
    port = free_ports(1)
    assert set(loopback.free_hosts(port, None)) == LOOPBACK
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family), pytest.raises(OSError):
        loopback.free_hosts(port, None)


def test_a_computer_without_ipv6_listens_on_the_other_address(monkeypatch):
    plain = socket.socket

    def without_ipv6(family=socket.AF_INET):
        if family == socket.AF_INET6:
            raise OSError(errno.EAFNOSUPPORT, "Address family not supported by protocol")
        return plain(family)

    port = free_ports(1)
    monkeypatch.setattr(socket, "socket", without_ipv6)
    assert loopback.free_hosts(port, None) == ["127.0.0.1"]


@linux_only
def test_a_wrapper_starts_only_if_it_may_listen_everywhere():
    wrapper = Path("learn")
    wrapper.write_text('#!/bin/sh\necho "$@" > seen\n')
    wrapper.chmod(0o755)
    command = ("train", practice_config(), "--trainer=./learn")
    for flags in ((), ("--listen=127.0.0.2",)):
        done = cli.run(*command, *flags)
        assert (done.code, "--listen" in done.err, Path("seen").exists()) == (2, True, False)
    assert cli.run(*command, "--listen=0.0.0.0").code == 0
    assert Path("seen").read_text().split() == ["game.yaml"]


@pytest.mark.parametrize("address", ["127.0.0.1:5004", "yes", ""])
def test_listen_takes_only_an_address(address):
    done = cli.run("train", practice_config(), f"--trainer={sys.executable}", f"--listen={address}")
    assert (done.code, "IP address" in " ".join(done.err.split())) == (2, True)


def test_listen_is_named_only_where_unity_may_be_elsewhere(monkeypatch):
    monkeypatch.setattr(listening, "CONTAINER_FILES", ())
    for variable in listening.REMOTE_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    assert not listening.listen_hint(None)
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    assert "--listen" in listening.listen_hint(None)
    assert not listening.listen_hint("127.0.0.2")
