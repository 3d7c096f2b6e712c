import pytest

from tests.support.launches import launcher, write_config


@pytest.fixture
def launch(monkeypatch):
    """Runs a command up to the trainer's start, in a folder that has `ppo.yaml`."""
    write_config()
    return launcher(monkeypatch)
