"""What `lint` said of an agent comes back from its record."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.project.facts import Linted
from mla_watch.model.project.names import record_again
from mla_watch.model.words import in_full, quoted
from mla_watch.runs.records.project import (
    project_record_paths,
    read_project_record,
    record_project,
    write_project_record,
)
from mla_watch.sources.project.reader import read_project
from tests.support.unity import UnityProject, agent_source

RUN = Path("run")
WARNING = Finding(
    "critical",
    "It drops " + quoted("`secretSpeed`", stand_in="one value"),
    "Keep " + quoted("`secretSpeed`", stand_in="it"),
    about=Subject("agent", "CarAgent"),
    rule="project-example",
)


@pytest.fixture
def record_file():
    UnityProject().agent(agent_source())
    project = read_project(Path())
    agent = replace(project.agents[0], linted=Linted(warnings=(WARNING,)))
    (RUN / "mla_watch").mkdir(parents=True)
    write_project_record(RUN, record_project(replace(project, agents=(agent,)), started=1))
    return project_record_paths(RUN)[0]


def stored_agent():
    return read_project_record(RUN, started=1).project.agents[0]


def test_only_the_user_who_trained_gets_the_source_of_a_warning(record_file, monkeypatch, tmp_path):
    assert "secretSpeed" not in record_file.read_text()
    assert stored_agent().linted.warnings == (WARNING,)
    assert in_full(stored_agent().linted.warnings) == (in_full(WARNING),)
    monkeypatch.setenv("MLA_WATCH_DATA", str(tmp_path / "of another user"))
    assert in_full(stored_agent().linted.warnings) == (WARNING,)


def replace_linted(record_file, linted):
    stored = json.loads(record_file.read_text())
    del stored["private_key"], stored["project"]["agents"][0]["recordings"]
    stored["project"]["agents"][0]["linted"] = linted
    record_file.write_text(json.dumps(stored))


@pytest.mark.parametrize(
    "sentence",
    [
        "",
        " Then record Laps, again.demo again, as it has the old shape.",
        " Then record A.demo, B.DEMO, C.demo and 2 more again, as they have the old shape.",
    ],
)
def test_the_recordings_that_an_earlier_release_stored_as_a_sentence(record_file, sentence):
    replace_linted(record_file, {"stale": sentence})
    assert record_again(stored_agent().recordings) == sentence


def test_a_damaged_warning_makes_the_record_unreadable(record_file):
    replace_linted(record_file, {"warnings": [{"rule": 3}]})
    assert read_project_record(RUN, started=1) is None
