"""`train`, `check`, `evaluate` and `playtest` give the same rows for the same episodes."""

import importlib
import json
import random
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from mla_watch import in_trainer
from mla_watch.in_trainer.hooks.episode_counter import EpisodeCounter
from mla_watch.launch.evaluate import evaluate
from mla_watch.launch.evaluate.playing import Played
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.playtest import HeldAction, MeasuredBehavior, Measures, PlainPlay
from mla_watch.runs.diagnose import replay
from mla_watch.runs.lookup import RunFinder
from mla_watch.runs.records.project import read_project_record
from mla_watch.system.stored import parse_record
from mla_watch.verdict.monitor import ResolvedConfig
from mla_watch.verdict.playtest import judge
from mla_watch.views.formats.json_output import breakdown_as_data
from tests.support import cli
from tests.support.checkpoints import checkpoint
from tests.support.logs import ppo, write_run
from tests.support.parking import write_parking_run
from tests.support.streams import ACTION, SEEN, Trainer, experience, trajectory_of

ENDINGS = ["goal"] * 48 + ["wall"] * 9 + ["Max Step"] * 3


def episodes_of(shaping):
    """Sixty episodes, each as its rewards and whether Max Step ended it."""
    chance = random.Random(0)
    episodes = []
    for ending in chance.sample(ENDINGS, len(ENDINGS)):
        rewards = [-0.005 + chance.gauss(0, shaping) for _ in range(chance.randint(10, 20))]
        rewards[-1] += {"goal": 1, "wall": -0.5, "Max Step": 0}[ending]
        episodes.append((rewards, ending == "Max Step"))
    return episodes


def trained(episodes, **settings):
    """The curves that a training logs, and the record of its last inspection."""
    trainer = Trainer(**settings)
    for rewards, by_max_step in episodes:
        steps = [*map(experience, rewards[:-1]), experience(rewards[-1], True, by_max_step)]
        trainer.take(trajectory_of("agent", steps))
    trainer.summarise()
    return trainer.curves(), trainer.observer._behaviors["Car"].inspector.finish(trainer.get_step)


def evaluated(episodes, monkeypatch, *flags):
    def step(reward, interrupted=False):
        return SimpleNamespace(agent_id=0, reward=reward, group_reward=0, group_id=0, interrupted=interrupted)

    played, counter = Played(), EpisodeCounter(100)
    counter.count(len(episodes), lambda record: played.take(json.dumps(record | {"round": 0, "behavior": "Car"})))
    for rewards, by_max_step in episodes:
        for reward in (0, *rewards[:-1]):
            counter.add("game", [step(reward)], [])
        counter.add("game", [], [step(rewards[-1], by_max_step)])
    monkeypatch.setattr(evaluate, "play", lambda *arguments: played)
    return cli.run("evaluate", "r", "--only", "final", "--trainer", sys.executable, *flags)


def playtested(episodes, monkeypatch, agents):
    # In the trainer, `playtest` and `inspection` are top-level packages.
    monkeypatch.syspath_prepend(Path(in_trainer.__file__).parent)
    game = importlib.import_module("playtest.game")
    sensors = game.sensors_of(Trainer().policy.behavior_spec)
    recorder = importlib.import_module("playtest.plain_play").PlainPlayRecorder(game.Behavior("Car", sensors, 2, ()))
    view = game.View(SEEN, SEEN[0], None)
    # A playtest leaves out each agent's first episode, which may be part of one.
    for rewards, by_max_step in [episodes[0], *episodes]:
        for left, reward in zip(reversed(range(len(rewards))), rewards, strict=True):
            recorder.add(game.Decision(("Car", 0), view, ACTION, view, reward, 0, not left, by_max_step and not left))
    play = parse_record(PlainPlay, json.loads(json.dumps(recorder.describe())))
    measured = MeasuredBehavior(
        name="Car",
        agents=1,
        decisions=play.decisions,
        sensors={"VectorSensor_size4": (4,)},
        continuous=2,
        branches=(),
        actions=(HeldAction(tries=0),) * 2,
        random=play,
        idle=play,
        time_scales=(),
    )
    return judge(measured, Measures("finished"), ResolvedConfig(agents=agents), ()).random.breakdown


def nearly(row):
    """The log keeps 32 bits of each number."""
    return {key: pytest.approx(value, rel=1e-5) if isinstance(value, float) else value for key, value in row.items()}


@pytest.mark.parametrize("shaping", [0, 0.05])
@pytest.mark.parametrize("has_project", [True, False])
def test_every_command_gives_the_same_rows(monkeypatch, has_project, shaping):
    episodes = episodes_of(shaping)
    curves, record = trained(episodes)
    if has_project:
        write_parking_run("r", curves)
    else:
        write_run("r", curves, behavior="Car")
    Path("results/r/configuration.yaml").write_text(yaml.safe_dump({"behaviors": {"Car": ppo()}}))
    checkpoint(1000, listed=True, behavior="Car")

    checked = cli.behavior("r")
    assert [row["share"] for row in checked["endings"]] == pytest.approx([0.8, 0.15, 0.05])
    assert [row["name"] == "Goal" for row in checked["endings"]] == [has_project, False, False]
    assert curves["Watch/Success Rate"] == pytest.approx([checked["success_rate"]]) == [0.8]
    kinds = Counter({ending["kind"]: ending["count"] for ending in record["endings"]})
    assert kinds == {"reward": 48, "penalty": 9, "max step": 3}

    watch = replay(RunFinder().find("r")[0], WatchConfig())
    live = watch.behaviors[0].curves.breakdown
    (model,) = evaluated(episodes, monkeypatch, "--json").json["behaviors"][0]["models"]
    stored = read_project_record(Path("results/r"), started=1.5)
    at_random = playtested(episodes, monkeypatch, stored.candidates if stored else ())
    for data in (breakdown_as_data(live), model, breakdown_as_data(at_random)):
        assert data["success_rate"] == pytest.approx(0.8)
        assert data["endings"] == [nearly(row) for row in checked["endings"]]

    def table(text):
        lines = [line.split() for line in text.splitlines()]
        head = next(
            index for index, line in enumerate(lines) if line[:3] == ["Episodes", "end", "by"] and "return" in line
        )
        return lines[head : head + 4]

    assert table(evaluated(episodes, monkeypatch).out) == table(cli.run("check", "r", "--details").out)


def test_the_graph_has_no_rate_where_only_the_source_can_tell_success():
    assert "Watch/Success Rate" in trained(episodes_of(0), no_rate_file="no-rate")[0]
    Path("no-rate").touch()
    assert "Watch/Success Rate" not in trained(episodes_of(0), no_rate_file="no-rate")[0]
