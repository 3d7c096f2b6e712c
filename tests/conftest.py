import logging
import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from mla_watch.launch.install.installed import release_named
from mla_watch.launch.install.trainer import FROM_SETUP, find_trainer

from .support.cli import run
from .support.inbox import open_inbox
from .support.session import Session, practice_config
from .support.shared import do_once
from .support.startup import QUICK_START, first_on_path

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="Also run the tests marked `slow`.")


def pytest_configure():
    # The arrays are tiny, and tests run side by side. Set this early, it also holds for numpy in xdist's workers.
    os.environ["OMP_NUM_THREADS"] = "1"
    if str(QUICK_START) not in os.environ.get("PYTHONPATH", ""):
        os.environ["PYTHONPATH"] = first_on_path(QUICK_START)


@pytest.fixture(scope="session")
def real_trainer():
    """Raises if there is none: `python bootstrap.py test` builds it."""
    trainer = find_trainer()
    return find_trainer("1.1.0") if trainer.origin == FROM_SETUP else trainer


@pytest.fixture(scope="session")
def old_trainer(pytestconfig):
    """ML-Agents 0.30.0 on Python 3.9, which `bootstrap.py test --slow` builds. Give its `.python` to --trainer."""
    assert pytestconfig.getoption("--slow"), "Mark this test `slow`: the plain command does not build the old trainer."
    if sys.platform == "win32" and not release_named("0.30.0").built_python:
        pytest.skip("The Wine script builds only the current trainer.")
    return find_trainer("0.30.0")


@pytest.fixture(scope="session", params=["real_trainer", pytest.param("old_trainer", marks=pytest.mark.slow)])
def each_trainer(request):
    """Of the session, so that it is looked for before the test gets its own empty cache."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def share(real_trainer, tmp_path_factory):
    """`share(work)` calls the function `work` once for all tests and workers, and gives a `Shared`.

    What `work` returns must pickle. Call it from a fixture with the scope `module` or `session`.
    """
    root = tmp_path_factory.getbasetemp()
    if os.environ.get("PYTEST_XDIST_WORKER"):
        root = root.parent

    def once(work):
        return do_once(work, root / "shared" / f"{work.__module__}.{work.__name__}", real_trainer)

    return once


@pytest.fixture(scope="session")
def finished_run(share):
    """`summaries/first`, trained to its end from `game.yaml` on the practice game. Its value is the command's `Done`.

    It has 1,500 steps, a summary each 250, and a checkpoint each 500. Call `.copy()` to have it in a test's folder.
    """

    def train_first():
        config = practice_config(max_steps=1500, summary_freq=250, checkpoint_interval=500)
        done = run("train", config, "--practice", "--run-id=first", "--seed=1")
        assert done.code == 0, done.out + done.err
        return done

    return share(train_first)


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """For fixtures that outlive a test, which would write to the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLA_WATCH_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def own_folder(request, tmp_path, monkeypatch, caplog):
    """Each test has its own working folder, cache and data folder, and fails if a rule raised."""
    if request.node.get_closest_marker("trainer"):
        monkeypatch.setenv("MLA_WATCH_TRAINER", str(request.getfixturevalue("real_trainer").python))
    else:
        monkeypatch.delenv("MLA_WATCH_TRAINER", raising=False)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("MLA_WATCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("MLA_WATCH_DATA", str(tmp_path / "data"))
    for name in ("NO_COLOR", "COLUMNS", "LINES"):
        monkeypatch.delenv(name, raising=False)
    yield
    records = caplog.get_records("call")
    assert not [r.getMessage() for r in records if r.name == "mla_watch" and r.levelno >= logging.WARNING]


@pytest.fixture
def inbox(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with open_inbox() as opened:
        yield opened


@pytest.fixture
def start():
    sessions = []

    def begin(*arguments, **more):
        sessions.append(Session(*arguments, **more))
        return sessions[-1]

    yield begin
    for session in sessions:
        session.close()


def pytest_collection_modifyitems(config, items):
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("--slow"):
            item.add_marker(pytest.mark.skip(reason="slow: add --slow"))
    # The long ones go first, so that parallel workers end together.
    if os.environ.get("PYTEST_XDIST_WORKER"):
        items.sort(key=lambda item: not item.get_closest_marker("trainer"))
