"""What `train` does with the Unity project."""

import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from mla_watch.launch.failures.explain import explain
from mla_watch.launch.failures.game_log import GameLog
from mla_watch.launch.flags import Flags
from mla_watch.launch.install.versions import unfit_package
from mla_watch.launch.plan import make_plan
from mla_watch.launch.train.callbacks import project as callback
from mla_watch.launch.train.callbacks.base import Poll
from mla_watch.model.events import Message
from mla_watch.runs.records.project import read_project_record
from mla_watch.runs.watch_config import read_watch_config
from mla_watch.sources.config.run_options import CommandLine
from tests.support.session import wait_until
from tests.support.trainer_output import TIMED_OUT, output_of
from tests.support.unity import UnityProject, agent_source

POSITION = agent_source("sensor.AddObservation(transform.position);")


class Waiting:
    """The callback, beside a trainer that waits for the Editor."""

    def __init__(self, behavior="Car", check=True, practice=False, **options):
        Path("c.yaml").write_text(f"behaviors:\n  {behavior}:\n    trainer_type: ppo\n")
        flags = Flags(no_lint=not check, practice=practice)
        self.plan = make_plan(CommandLine.parse(["c.yaml"]), flags, read_watch_config(**options))
        self.output = output_of("[INFO] Listening on port 5004.")
        self.events = []
        folder = SimpleNamespace(is_adopted=True, path=Path("run"))
        Path("run/mla_watch").mkdir(parents=True, exist_ok=True)
        self.callback = callback.ReadProject(
            self.plan, 1.0, folder, self.output, {"mlagents": "1.1.0"}, set(), self.events.append
        )

    def poll(self, has_ended=False):
        poll = Poll(has_ended, is_stopping=False)
        self.callback.on_poll(poll)
        return poll

    def end(self):
        self.poll(has_ended=True)
        return self

    @property
    def rules(self):
        return [finding.rule for event in self.events for finding in getattr(event, "findings", ())]

    @property
    def text(self):
        return " ".join(event.text for event in self.events if isinstance(event, Message))


@pytest.mark.parametrize(
    ("options", "rules"),
    [
        ({}, ["project-space-size"]),
        ({"behavior": "Other"}, ["project-space-size", "project-behavior-name"]),
        ({"behavior": "Other", "ignore": ["project-space-size"]}, ["project-behavior-name"]),
        ({"behavior": "Other", "check": False}, []),
    ],
)
def test_the_project_is_stored_and_its_warnings_are_shown(options, rules):
    UnityProject("Game").agent(POSITION, size=1)
    assert Waiting(**options).end().rules == rules
    assert "AddObservation" in read_project_record(Path("run"), 1.0).sources["Assets/Scripts/CarAgent.cs"]


def test_the_practice_game_has_only_a_named_project():
    UnityProject().agent(POSITION)
    assert Waiting(practice=True).plan.project is None
    assert Waiting(practice=True, project=Path()).plan.project == Path().resolve()


@pytest.mark.parametrize(
    ("options", "why"), [({"project": Path("gone")}, "is not a folder"), ({"scenes": ["Mian"]}, "Mian"), ({}, "Oops")]
)
def test_a_project_that_cannot_be_read_costs_one_line(monkeypatch, options, why):
    UnityProject().agent(POSITION)
    if not options:
        monkeypatch.setattr("mla_watch.sources.project.reader.parse_project", lambda *_: {}["Oops"])
    text = Waiting(**options).end().text
    assert why in text
    assert text.endswith("Training goes on.")


def test_a_slow_reading_holds_up_no_poll(monkeypatch):
    UnityProject().agent(POSITION)
    release = threading.Event()
    monkeypatch.setattr("mla_watch.launch.project_reading._read", lambda *_: release.wait())
    monkeypatch.setattr(callback, "LONGEST_SECONDS", -1)
    waiting = Waiting()
    assert waiting.poll().awaits_project
    assert not waiting.events
    waiting.output.has_connected = True
    assert not waiting.poll().awaits_project
    release.set()
    assert "It took too long" in waiting.text


def test_what_is_mended_before_play_is_what_is_stored():
    project = UnityProject().agent(POSITION, size=1)
    waiting = Waiting()
    wait_until(lambda: waiting.poll() and waiting.rules, "the warning")
    project.agent(POSITION, size=3)
    waiting.output.has_connected = True
    waiting.end()
    assert read_project_record(Path("run"), 1.0).project.agents[0].behavior.space_size == 3


def test_when_nothing_connects_the_object_and_its_scene_are_named(monkeypatch):
    UnityProject().agent(POSITION, kind=2)
    waiting = Waiting()
    wait_until(lambda: waiting.poll() and waiting.callback.reading.record, "the reading")
    assert not waiting.rules
    monkeypatch.setattr(callback, "NOTHING_CONNECTS_SECONDS", 0)
    waiting.poll()
    waiting.poll()
    assert waiting.rules == ["project-no-decisions"]
    options = waiting.plan.options
    failure = explain(options, output_of(TIMED_OUT), GameLog(options, None), 1, False, waiting.callback.reading)
    assert "`Car` in Assets/Scenes/Main.unity has Behavior Type Inference Only" in failure.cause
    assert failure.fix.startswith("Set Behavior Type to Default")


@pytest.mark.parametrize(
    ("package", "trainer", "images", "fix"),
    [
        ("2.0.1", "1.1.0", False, None),
        ("2.0.1", "1.1.0", True, "--trainer 0.30.0"),
        ("2.3.0-exp.3", "0.30.0", True, None),
        ("3.0.0-exp.1", "0.30.0", True, "--trainer 1.1.0"),
        ("4.0.0", "1.1.0", True, None),
        ("0.15.1-preview", "1.1.0", False, "Upgrade the package"),
        (None, "1.1.0", True, None),
        ("2.0.1", "", True, None),
    ],
)
def test_a_package_needs_another_trainer_only_for_images_or_its_protocol(package, trainer, images, fix):
    unfit = unfit_package(package, {"mlagents": trainer}, images)
    assert fix in unfit.fix if fix else unfit is None


def test_a_package_that_is_too_old_is_warned_of():
    UnityProject(package="0.15.1").agent(POSITION)
    assert "refuses a package before 1.0" in Waiting().end().text


@pytest.mark.parametrize(("other_ending", "is_withheld"), [("-1f", False), ("0.1f", True)])
def test_the_trainer_logs_no_success_rate_where_an_ending_pays_and_is_no_goal(other_ending, is_withheld):
    endings = (
        'void OnTriggerEnter(Collider other) { if (other.CompareTag("Goal")) { AddReward(1f); EndEpisode(); }\n'
        f'if (other.CompareTag("Wall")) {{ AddReward({other_ending}); EndEpisode(); }} }}'
    )
    UnityProject().agent(agent_source("sensor.AddObservation(transform.position);", members=endings))
    waiting = Waiting().end()
    callback.WithholdRateGraph(waiting.callback, Path("no-rate")).on_poll(waiting.poll())
    assert Path("no-rate").exists() == is_withheld
