"""What the practice game sends, played without a trainer."""

import random
from types import SimpleNamespace

import pytest

from mla_watch.in_trainer.practice import academy
from mla_watch.in_trainer.practice.academy import QuickAcademy
from mla_watch.in_trainer.practice.faults import parse_fault
from mla_watch.in_trainer.practice.game import PracticeGame
from mla_watch.in_trainer.practice.variants import VARIANTS
from tests.support import cli


def game_of(variant, *faults):
    return QuickAcademy([PracticeGame(VARIANTS[variant], 1, list(map(parse_fault, faults)), first_step=0, copies=1)])


def play(game, decisions=100):
    """Each message, under random actions."""
    rng, messages = random.Random(0), [game.reset()]
    for _ in range(decisions):
        actions = {
            report.episode_id: SimpleNamespace(
                continuous_actions=[rng.uniform(-1, 1) for _ in range(report.behavior.continuous)],
                discrete_actions=[rng.randrange(size) for size in report.behavior.branches],
            )
            for report in messages[-1]
            if not report.done
        }
        messages.append(game.step(actions))
    return messages


def reports(messages, done):
    return [report for message in messages for report in message if report.done == done]


def first_decisions(messages):
    return [
        report for message in messages for report in message if not report.done and report.episode_id in ended(message)
    ]


def ended(message):
    return {report.episode_id for report in message if report.done}


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_agent_decides_in_every_message_under_its_own_id(variant):
    messages = play(game_of(variant), 40)
    asking = [[report.episode_id for report in message if not report.done] for message in messages]
    assert asking == [list(range(len(asking[0])))] * len(messages)
    assert reports(messages, done=True)
    for report in messages[-1]:
        sizes = [sensor.shape[0] * sensor.stacked for sensor in report.behavior.sensors]
        assert list(map(len, report.observations)) == sizes


def test_an_episode_ends_between_decisions_and_splits_the_step_cost():
    messages, parts = play(game_of("continuous"), 300), {0, -0.002, -0.004, -0.006, -0.008}
    assert {round(report.reward, 3) for report in first_decisions(messages)} == parts
    assert {round(report.reward - 1, 3) for report in reports(messages, done=True) if report.reward > 0} == parts


def test_a_stack_is_zeroed_when_an_episode_begins():
    messages = play(game_of("rays"), 40)
    assert [sensor.name for sensor in messages[0][0].behavior.sensors] == [
        "RayPerceptionSensor",
        "StackingSensor_size3_VectorSensor_size2",
    ]
    assert {tuple(report.observations[1][:4]) for report in first_decisions(messages)} == {(0, 0, 0, 0)}
    assert messages[2][-1].observations[1][:4] == messages[1][-1].observations[1][2:]


@pytest.mark.parametrize(
    ("faults", "flags"), [([], {(1, 0, 0), (0, 1, 0), (0, 0, 1)}), (["tags-match-nothing"], {(0, 0, 0), (0, 0, 1)})]
)
def test_each_ray_has_its_tags_a_miss_and_a_fraction(faults, flags):
    values = [
        value for report in reports(play(game_of("rays", *faults), 10), False) for value in report.observations[0]
    ]
    rays = list(zip(*[iter(values)] * 4, strict=True))
    assert {ray[:3] for ray in rays} == flags
    assert all((fraction == 1) == bool(missed) and fraction >= 0 for _, _, missed, fraction in rays)


def test_after_a_flag_is_left_set_each_episode_lasts_one_decision():
    messages = play(game_of("discrete", "flag-not-reset"), 200)
    arrived = {report.episode_id for report in reports(messages[:-5], done=True) if report.reward > 0}
    assert len(arrived) > 16
    assert all(arrived <= ended(message) for message in messages[-5:])


@pytest.mark.parametrize(("faults", "is_rewarded"), [([], True), (["group-lost"], False)])
def test_agents_that_leave_their_group_get_no_more_reward(faults, is_rewarded):
    messages = play(game_of("group", *faults), 40)
    assert all(report.group_reward for report in messages[1])
    assert any(report.group_id or report.group_reward for report in messages[-1]) == is_rewarded


def test_observations_run_away_from_their_step_on():
    heights = [abs(message[-1].observations[0][1]) for message in play(game_of("discrete", "runaway@1600"))]
    assert max(heights[:50]) <= 1 < 50 < heights[-1]


@pytest.mark.parametrize(("fault", "line"), [("throws@320", 27), ("lesson-throws", 25)])
def test_an_exception_is_logged_again_and_again_and_nothing_is_sent(monkeypatch, capsys, fault, line):
    waits = iter(range(3))
    monkeypatch.setattr(academy, "time", SimpleNamespace(sleep=lambda _: next(waits)))
    game = game_of("discrete", fault)
    game.set_parameter("goal_distance", 0.4)
    assert len(play(game, 9)) == 10
    game.set_parameter("goal_distance", 0.55)
    with pytest.raises(StopIteration):
        play(game, 1)
    assert capsys.readouterr().err.count(f"WalkerAgent.cs:{line}") == 4


def test_a_fault_names_the_variant_that_it_needs():
    done = cli.run("train", "--practice", "--practice-fault=group-lost")
    assert done.code == 2
    assert "needs --practice-variant=group" in done.err
