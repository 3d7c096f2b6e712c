"""What a sweep leaves in its folder. Each resume sums it up again."""

import io
from pathlib import Path
from types import SimpleNamespace

import pytest

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.sources.config.trainer_config import TrainerConfig
from mla_watch.views.console.terminal import Terminal
from tests.support.logs import healthy, ppo, write_run

sweeping = pytest.importorskip("mla_watch.cli.sweeping")
FOLDER = Path("results/s.sweep")


def sum_up():
    config = TrainerConfig({"behaviors": {"Seeker": ppo()}})
    job = SimpleNamespace(options=SimpleNamespace(results_dir=FOLDER.parent), watch_config=WatchConfig())
    spec = SimpleNamespace(job=job, folder=FOLDER, by_success=False, written=config)
    trial = sweeping.Trial(run_id="s-01-s1", setting_number=1, setting={}, seed=1, state="finished")
    assert sweeping._sum_up(Terminal(io.StringIO()), spec, [trial], as_json=False)


def test_an_edited_result_is_set_aside_and_an_unchanged_one_replaced():
    write_run("s-01-s1", healthy())
    FOLDER.mkdir()
    sum_up()
    written = (FOLDER / "best.yaml").read_text()
    (FOLDER / "best.yaml").write_text(written + "# mine\n")
    sum_up()
    assert (FOLDER / "best.yaml").read_text() == written
    aside = {path.name: path.read_text() for path in FOLDER.glob("mla_watch/replaced-*/*")}
    assert aside == {"best.yaml": written + "# mine\n"}
