"""`train`, `model` and `evaluate` agree on the best model, and on how an episode ended."""

import math
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from mla_watch.in_trainer.hooks.episode_counter import EpisodeCounter
from mla_watch.in_trainer.inspection.endings.ledger import kind_of
from mla_watch.in_trainer.inspection.episodes import Episodes, describe_episodes
from mla_watch.launch.evaluate import evaluate
from mla_watch.launch.evaluate.endings import break_down_episodes
from mla_watch.launch.evaluate.models import best_model
from mla_watch.launch.evaluate.playing import Played
from mla_watch.launch.play import replay_whole
from mla_watch.launch.train.checkpoints.best_model import BestKeeper
from mla_watch.measures.scores import Episode
from mla_watch.measures.tracing import Sources
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.runs.lookup import RunFinder
from mla_watch.runs.models.best_record import BestRecord, write_best_record
from tests.support import cli
from tests.support.checkpoints import DURING_THE_RUN, checkpoint
from tests.support.logs import VALUE_LOSS, collapsed, healthy, ppo, write_run

RUN = Path("results/r")


def broken_at_45_000(*steps):
    """Reward goes on rising, so by reward alone the last checkpoint is the best."""
    curves = healthy()
    curves[VALUE_LOSS][45:] = [math.nan] * 15
    write_run("r", curves)
    for step in steps:
        checkpoint(step, listed=True)
    return replay_whole(RunFinder().find("r")[0]).behaviors[0]


def chosen_steps(watch):
    return best_model(watch).step, cli.run("model", "r", "--json").json["behaviors"][0]["step"]


def test_no_command_takes_a_model_saved_after_a_nan_for_the_best():
    watch = broken_at_45_000(5000, 10_000, 60_000)
    assert chosen_steps(watch) == (10_000, 10_000)
    keeper = BestKeeper(watch, RUN / "mla_watch")
    keeper.poll(has_ended=True)
    assert keeper.result().merit.step == 10_000
    assert chosen_steps(watch) == (10_000, 10_000)


def test_a_kept_model_from_after_a_nan_is_passed_over_too():
    watch = broken_at_45_000(10_000, 60_000)
    (home := RUN / "mla_watch/best/Seeker").mkdir(parents=True)
    (home / "checkpoint.pt").write_bytes((RUN / "Seeker/Seeker-60000.pt").read_bytes())
    (home / "Seeker.onnx").write_bytes((RUN / "Seeker/Seeker-60000.onnx").read_bytes())
    write_best_record(home, BestRecord(60_000, 0, "reward", 0.9, DURING_THE_RUN))
    assert chosen_steps(watch) == (10_000, 10_000)


def evaluated(monkeypatch, final, best, *flags):
    """`evaluate`, with episodes of about these rewards in place of a game."""
    played = Played()
    for round_, mean in enumerate((final, best)):
        played.episodes[round_, "Seeker"] = {n: Episode(mean + n % 2 / 10, 0, 9, "game", None) for n in range(20)}
    monkeypatch.setattr(evaluate, "play", lambda *arguments: played)
    assert cli.run("evaluate", "r", "--trainer", sys.executable, *flags).code == 0
    return cli.run("model", "r", "--json").json["behaviors"][0]


def with_two_models(curves):
    write_run("r", curves, config={"behaviors": {"Seeker": ppo()}})
    for step in (30_000, 60_000):
        checkpoint(step, listed=True)


def test_model_heeds_evaluate_over_the_curve_until_the_weights_change(monkeypatch):
    with_two_models(collapsed())
    assert evaluated(monkeypatch, 0.5, 0.5)["step"] == 30_000
    choice = evaluated(monkeypatch, 0.9, 0.2)
    assert (choice["step"], "0.95 against 0.25" in choice["reason"]) == (60_000, True)
    assert evaluated(monkeypatch, 0.5, 0.5)["step"] == 60_000
    checkpoint(60_500, listed=True)
    assert cli.run("model", "r", "--json").json["behaviors"][0]["step"] == 30_000


def test_model_takes_the_kept_best_where_only_evaluate_shows_that_it_is_better(monkeypatch):
    with_two_models(healthy())
    (RUN / "Seeker.onnx").write_bytes((RUN / "Seeker/Seeker-60000.onnx").read_bytes())
    (home := RUN / "mla_watch/best/Seeker").mkdir(parents=True)
    (home / "checkpoint.pt").write_bytes((RUN / "Seeker/Seeker-30000.pt").read_bytes())
    (home / "Seeker.onnx").write_bytes((RUN / "Seeker/Seeker-30000.onnx").read_bytes())
    write_best_record(home, BestRecord(30_000, 0, "reward", 0.9, DURING_THE_RUN))
    assert evaluated(monkeypatch, 0.5, 0.5)["step"] == 60_000
    assert evaluated(monkeypatch, 0.2, 0.9)["kind"] == "best"
    assert cli.behavior("r")["models"]["best"] in cli.run("check", "r", "--details").out.partition("(use this one)")[2]


def test_model_warns_of_one_that_played_worse_at_normal_speed(monkeypatch):
    with_two_models(healthy())
    (warning,) = evaluated(monkeypatch, 0.1, 0.1, "--time-scale=1")["warnings"]
    assert "worse at normal speed" in warning
    assert evaluated(monkeypatch, 0.85, 0.85, "--time-scale=1")["warnings"] == []


def test_evaluate_says_why_a_broken_run_has_no_best_model():
    broken_at_45_000(60_000)
    assert "`non-finite` broke the network" in " ".join(cli.run("evaluate", "r", "--only=best").err.split())


def step(reward, group_reward=0.0):
    return SimpleNamespace(agent_id=0, reward=reward, group_reward=group_reward, group_id=0, interrupted=False)


def in_evaluation(rewards, last_group_reward=0.0, **options):
    tally, ended = EpisodeCounter(100, **options), []
    tally.count(1, ended.append)
    for reward in (0, *rewards[:-1]):
        tally.add("game", [step(reward)], [])
    tally.add("game", [], [step(rewards[-1], last_group_reward)])
    (label,) = break_down_episodes(
        [played(ended[0])], SimpleNamespace(tallies=None, reward_sources=Sources()), BehaviorWatchConfig()
    ).tally.shares
    return kind_of(label)


def played(record):
    return Episode(**{key: value for key, value in record.items() if key != "order"})


def in_training(rewards):
    episodes = Episodes()
    episodes.add("agent", rewards, is_done=True, by_max_step=False)
    table = SimpleNamespace(rewards=np.array(rewards), stretch=np.zeros(len(rewards)))
    table.whole_rewards = table.rewards
    return describe_episodes(episodes, table)["endings"][0]["kind"]


@pytest.mark.parametrize(
    ("rewards", "kind"),
    [
        ([-0.01] * 20, "plain"),
        ([-0.01] * 20 + [-0.004], "plain"),
        ([0.1] * 20, "plain"),
        ([-0.01] * 20 + [-1.0], "penalty"),
        ([-0.01] * 20 + [1.0], "reward"),
        ([1.0], "reward"),
    ],
    ids=["step cost", "part of it", "reward for lasting", "penalty", "reward", "one decision"],
)
def test_an_ending_is_the_same_in_training_and_in_evaluation(rewards, kind):
    assert (in_training(rewards), in_evaluation(rewards)) == (kind, kind)


@pytest.mark.parametrize(("counts", "ending"), [(True, "reward"), (False, "plain")])
def test_a_group_reward_makes_an_ending_only_where_the_trainer_learns_from_it(counts, ending):
    assert in_evaluation([0.0] * 5, 1.0, counts_group_reward=counts) == ending
