"""Runs of one behavior name, whose sensors or actions differ."""

import copy
import functools
from pathlib import Path

import pytest

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.runs.records.launch import LaunchRecord, write_launch
from mla_watch.runs.records.project import record_project, write_project_record
from mla_watch.sources.project.reader import read_project
from tests.runs.comparison.helpers import compared, facts
from tests.support import cli
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import healthy
from tests.support.unity import GameObject, UnityProject, agent_source, behavior


@functools.cache
def roller_records():
    return records_of(Roller(), 2100)


def write_game(run_id, top, observations=4, actions=2, retry_of="", agent=None):
    records = copy.deepcopy(roller_records())
    for record in records:
        record["sensors"][0]["shape"] = [observations]
        record["actions"] = record["actions"][:actions]
    write_inspected_run(run_id, healthy(15, top=top), records)
    (run := Path("results", run_id)).joinpath("mla_watch").mkdir()
    write_launch(run, LaunchRecord({}, [], WatchConfig(), 1.6e9, retry_of=retry_of))
    if agent:
        project = UnityProject(run_id)
        script = (project.script(agent_source().replace("CarAgent", agent), name=agent), "")
        project.asset("Scenes/Main.unity", GameObject("Car", behavior(name="Seeker", size=observations), script))
        write_project_record(run, record_project(read_project(Path(run_id)), 1.6e9))


def test_a_run_of_another_game_is_listed_and_not_ranked():
    for run_id, top in {"a": 0.5, "b": 0.9, "c": 0.7, "d": 0.6}.items():
        write_game(run_id, top)
    write_game("other", 90, observations=3, actions=1)
    (found,) = compared("*")
    assert (facts(found, "rank"), facts(found, "other_game")) == ([4, 1, 2, 3, None], [False] * 4 + [True])
    assert found["target"] < 1 < facts(found, "final")[-1]
    assert "other game" in cli.run("compare", "*").out
    assert cli.run("report", "*").code == 0


@pytest.mark.parametrize(
    ("first", "second", "ranks"),
    [
        ({}, {"observations": 3}, [2, 1]),
        ({}, {"observations": 3, "actions": 1}, [None, None]),
        ({}, {"observations": 3, "actions": 1, "retry_of": "../a"}, [2, 1]),
        ({"agent": "CarAgent"}, {"observations": 3, "actions": 1, "agent": "CarAgent"}, [2, 1]),
        ({"agent": "CarAgent"}, {"observations": 3, "agent": "BirdAgent"}, [None, None]),
    ],
)
def test_an_edited_game_is_still_the_same_game(first, second, ranks):
    write_game("a", 0.5, **first)
    write_game("b", 0.9, **second)
    assert facts(compared("*")[0], "rank") == ranks
    assert facts(compared("--group=old=a", "--group=new=b")[0], "rank") == [2, 1]
