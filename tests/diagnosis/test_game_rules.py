"""Each rule on the game has a mistake that it names, and a sound game of the same look that it leaves alone."""

import numpy as np
import pytest

from mla_watch.catalog import all_rules
from mla_watch.diagnosis.rule import Question
from mla_watch.in_trainer.inspection.sample import SensorSpec
from tests.support import cli
from tests.support.inspection import Roller, records_of, write_inspected_run
from tests.support.logs import ENTROPY, flat, healthy, line, ppo, write_run

PADDED = {"kind": "padded", "text": "Fewer observations", "made": 4, "expected": 6, "count": 900}


class Padded(Roller):
    sensors = (SensorSpec("Vector", (6,)),)

    def observe(self):
        return [np.concatenate([self.place, self.target, [0, 0]])]


class Frozen(Roller):
    def observe(self):
        return [np.concatenate([[0, 0], self.target])]


class BlankCamera(Roller):
    sensors = (SensorSpec("Camera", (3, 20, 20)),)

    def observe(self):
        return [np.zeros((3, 20, 20))]


class Camera(BlankCamera):
    def observe(self):
        picture = np.zeros((3, 20, 20))
        for channel, place in enumerate((self.place, self.target)):
            picture[channel][tuple((10 + 8 * place).clip(0, 19).astype(int))] = 1
        return [picture]


class WorldCoordinates(Roller):
    def observe(self):
        return [300 + 50 * super().observe()[0]]


class Noise(Roller):
    def observe(self):
        return [self.rng.uniform(-1, 1, 4)]


class NoTarget(Roller):
    sensors = (SensorSpec("Vector", (2,)),)

    def reset(self):
        super().reset()
        self.shift = self.rng.uniform(-2, 2, 2)

    def observe(self):
        return [self.place + self.shift]


class Drifting(Roller):
    def move(self, action):
        super().move(self.rng.normal(size=2).clip(-1, 1))


class OneActionUnused(Roller):
    def move(self, action):
        super().move(np.array([action[0], self.rng.normal()]))


class Stuck(Roller):
    def act(self, step):
        return np.array([1.0, self.rng.normal()])


class NoReward(Roller):
    max_step = 10

    def outcome(self):
        return 0, False


class RareHugeReward(Roller):
    def outcome(self):
        reward, is_ended = super().outcome()
        return 2000 if is_ended else reward, is_ended


class NoReset(Roller):
    def outcome(self):
        return -1, True


class OneMove(Roller):
    def outcome(self):
        return float(self.place[0] * self.target[0] > 0), True


class Homing(Roller):
    """It learns to go straight to the target."""

    def act(self, step):
        return (super().act(step) + (step >= 5000) * 5 * (self.target - self.place)).clip(-1, 1)


class OnlyTheGoalEnds(Homing):
    def outcome(self):
        return -0.1, super().outcome()[1]


class NoisyRewards(Homing):
    """From some step on, noise hides the reward for the goal."""

    max_step = 25

    def act(self, step):
        self.noise = 0.5 * (step >= 9000)
        return super().act(step)

    def outcome(self):
        reward, is_ended = super().outcome()
        return reward + self.rng.normal(0, self.noise), is_ended


class Jumping(Roller):
    """It learns to leave the platform."""

    step_reward = -0.1

    def act(self, step):
        return super().act(step) if step < 5000 else (-np.sign(self.target) + self.rng.normal(size=2) / 3)

    def outcome(self):
        return (-0.3, True) if abs(self.place).max() > 1 else super().outcome()


class Loitering(Roller):
    step_reward = 0.1

    def act(self, step):
        return super().act(step) / (1 if step < 5000 else 20)


class Grouped(Roller):
    group_reward = 0.01


def game_warnings(game, curves=None, decisions=8100, settings=None, teams=None, **record):
    records = [each | record for each in records_of(game(), decisions, teams)]
    write_inspected_run("r", curves or healthy(), records, settings)
    on_game = [alert for alert in cli.alerts("r") if all_rules()[alert["rule"]].question is Question.GAME]
    return [alert for alert in on_game if alert["severity"] != "note"]


# With a healthy reward curve, unless the mistake is only a suspect.
MISTAKES = [
    (Padded, {"unity_log": [PADDED]}, "observation-constant", "Observations 4 and 5 of Vector are always 0"),
    (Frozen, {}, "observation-constant", "within an episode"),
    (BlankCamera, {}, "observation-constant", "blank picture"),
    (WorldCoordinates, {}, "observation-scale", "Observations 0 to 3 of Vector"),
    (Noise, {}, "observation-uninformative", "noise"),
    (NoTarget, {"curves": flat()}, "observation-uninformative", "predicts its reward"),
    (Drifting, {}, "action-no-effect", "No action"),
    (OneActionUnused, {"decisions": 21_000}, "action-no-effect", "ContinuousActions[1]"),
    (Stuck, {"curves": flat()}, "action-stuck", "ContinuousActions[0] is 1"),
    (NoReward, {}, "reward-never-found", "the same reward, 0"),
    (RareHugeReward, {}, "reward-range", "a reward of 2,000"),
    (NoReset, {"curves": flat()}, "episodes-instant", "after 1 decision"),
    (Jumping, {"decisions": 21_000}, "quitting-pays", "learning to fail early"),
    (Loitering, {"decisions": 21_000}, "loitering-pays", "run out of time earn 4"),
    (Grouped, {}, "teams", "which PPO ignores"),
    (Roller, {"teams": {"0": [0, 0, 0]}}, "teams", "one team"),
]


@pytest.mark.parametrize(("game", "more", "rule", "says"), MISTAKES)
def test_a_mistake_in_the_game_is_the_cause(game, more, rule, says):
    named = [alert for alert in game_warnings(game, **more) if alert["rule"] == rule]
    assert says in " ".join(alert["message"] for alert in named)
    verdict = cli.behavior("r")["verdict"]
    assert (verdict["cause"], verdict["answers"][5]["answer"]) == (rule, "no")


def test_every_rule_on_the_game_has_a_mistake():
    on_game = {rule.id for rule in all_rules().values() if rule.question is Question.GAME and rule.check}
    assert on_game - {"game-errors"} == {rule for _, _, rule, _ in MISTAKES}


@pytest.mark.parametrize(
    ("game", "more"),
    [
        (Roller, {"curves": flat()}),
        (Homing, {"decisions": 21_000}),
        (OnlyTheGoalEnds, {"decisions": 21_000}),
        (NoisyRewards, {"decisions": 21_000}),
        (Camera, {}),
        (OneMove, {}),
        # Suspects, in a run that learns.
        (Padded, {}),
        (NoTarget, {}),
        (Stuck, {}),
        (WorldCoordinates, {"settings": ppo(network_settings={"normalize": True})}),
        (Grouped, {"settings": ppo(trainer_type="poca")}),
    ],
)
def test_a_game_that_is_sound_or_learns_gets_no_warning(game, more):
    assert game_warnings(game, **more) == []


@pytest.mark.parametrize(("auc", "stays"), [(0.77, True), (0.95, False)])
def test_only_a_clear_prediction_ends_the_warning_on_noise(auc, stays):
    *earlier, last = records_of(Noise())
    write_inspected_run("r", healthy(), [*earlier, last | {"reward_auc": auc}])
    (alert,) = cli.alerts("r", rule="observation-uninformative")
    assert (alert["resolved_step"] is None) == stays


def test_the_cause_leads_with_its_change_and_the_symptom_gives_no_advice_of_its_own():
    game_warnings(WorldCoordinates, flat())
    assert cli.behavior("r")["verdict"]["changes"] == [{"key": "network_settings.normalize", "from": False, "to": True}]
    (symptom,) = cli.alerts("r", rule="reward-flat")
    assert (symptom["symptom_of"], symptom["changes"]) == ("observation-scale", [])
    shown = cli.run("check", "r").out
    assert shown.index("Is the game sound?") < shown.index("Is reward going up?") < shown.index("symptom reward-flat")


def test_flat_reward_in_a_sound_game_says_what_was_ruled_out():
    game_warnings(Roller, flat())
    (alert,) = cli.alerts("r", rule="reward-flat")
    assert "observations change, observations predict the reward, every action has an effect" in alert["advice"]


def test_a_run_with_no_inspection_says_so():
    write_run("r", healthy())
    assert "not inspected" in cli.behavior("r")["verdict"]["answers"][5]["detail"]


@pytest.mark.parametrize("damage", [{"format": 99}, {"sensors": "many"}, {"rewards": None}])
def test_a_record_of_a_later_format_or_a_damaged_one_is_passed_over(damage):
    assert game_warnings(Frozen, decisions=2100, **damage) == []
    assert cli.behavior("r")["failed_rules"] == []


@pytest.mark.parametrize(
    ("kl", "rate", "curves", "to"),
    [(0.9, 0.3, flat(), 3e-4), (1e-8, 1e-7, flat(), 3e-4), (0.01, 3e-4, flat(), None), (0.3, 3e-4, healthy(), None)],
)
def test_the_size_of_updates_justifies_advice_on_the_learning_rate(kl, rate, curves, to):
    curves = curves | {"Watch/Approx KL": [kl] * 60, ENTROPY: healthy()[ENTROPY]}
    write_run("r", curves, ppo(tuning={"learning_rate": rate}))
    warnings = [alert for alert in cli.alerts("r", rule="update-size") if alert["severity"] == "warning"]
    assert [alert["changes"][0]["to"] for alert in warnings] == [to] * bool(to)


def test_what_too_large_updates_cause_is_listed_under_them_and_is_no_fault_of_the_game():
    curves = flat() | {"Watch/Approx KL": [0.9] * 60, ENTROPY: [0.5] + [-1e-7] * 59}
    game_warnings(Stuck, curves, settings=ppo(tuning={"learning_rate": 0.3}))
    symptoms = {alert["rule"] for alert in cli.alerts("r") if alert["symptom_of"] == "update-size"}
    assert symptoms == {"action-stuck", "entropy-collapse", "reward-flat"}
    assert cli.behavior("r")["verdict"]["answers"][5]["answer"] != "no"
    assert "-0.000" not in cli.run("check", "r").out


@pytest.mark.parametrize(("beta", "keys"), [(1.0, ["hyperparameters.beta"]), (0.005, [])])
def test_an_extreme_bonus_is_named_even_where_entropy_falls_a_little(beta, keys):
    write_run("r", healthy() | {ENTROPY: line(1.386, 1.3)}, ppo(tuning={"beta": beta}))
    assert [change["key"] for change in cli.behavior("r")["verdict"]["changes"]] == keys


def test_frozen_observations_do_not_make_the_actions_suspects():
    write_inspected_run("r", flat(), records_of(Frozen(), 9000))
    assert cli.alerts("r", rule="action-no-effect") == []
    (constant,) = cli.alerts("r", rule="observation-constant")
    assert constant["message"].endswith("so the agent sees only how the episode began.")
    assert cli.behavior("r")["verdict"]["answers"][5]["detail"].startswith("see observation-constant; ")
