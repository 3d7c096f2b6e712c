import json
from dataclasses import replace
from pathlib import Path

import pytest

from mla_watch.launch.install import installed
from mla_watch.model.errors import MlaWatchError
from mla_watch.runs.models.best_record import BestRecord, read_best_record, write_best_record
from mla_watch.runs.records.launch import read_launches, refuse_later_launches, write_launch
from tests.support.logs import ROOT

RUN = Path("r")
LAUNCH = json.loads((ROOT / "tests/fixtures/format-1/launch-0001.json").read_text())


def store(path, record):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record))
    return path


def test_a_launch_of_a_later_format_is_neither_read_nor_overwritten():
    store(RUN / "mla_watch/launch-0001.json", LAUNCH)
    refuse_later_launches(RUN)
    later = store(RUN / "mla_watch/launch-0002.json", LAUNCH | {"format": 2})
    (first,) = read_launches(RUN)
    write_launch(RUN, third := replace(first, arguments=["a name that is not Unicode: \udcff"]))
    assert read_launches(RUN) == [first, third]
    assert json.loads(later.read_text())["format"] == 2
    with pytest.raises(MlaWatchError, match="Update mla-watch"):
        refuse_later_launches(RUN)


@pytest.mark.parametrize("damage", [{"started": "soon"}, {"problems": [1]}, {"options": {"file": {"rules": [1]}}}])
def test_a_damaged_launch_is_left_out(damage):
    store(RUN / "mla_watch/launch-0001.json", LAUNCH | damage)
    assert read_launches(RUN) == []


def test_a_best_record_of_a_later_format_is_not_read():
    write_best_record(Path(), note := BestRecord(1000, 0, "reward", 0.5, 1.0))
    assert read_best_record(Path()) == note
    store(path := Path("best.json"), json.loads(path.read_text()) | {"format": 2})
    assert read_best_record(Path()) is None


def test_a_trainer_that_a_later_release_built_asks_for_an_update():
    store(installed.NEWEST.folder / installed.READY_FILE, {"format": 2})
    with pytest.raises(MlaWatchError, match="Update mla-watch"):
        installed.default_release()
