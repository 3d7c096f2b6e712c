"""What the verdict says holds of the curves, and of the alerts beside it."""

import math
import random
import re
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mla_watch.verdict import schedule
from tests.support import cli
from tests.support.logs import (
    ENTROPY,
    LESSON,
    REWARD,
    VALUE_LOSS,
    collapsed,
    curriculum,
    flat,
    healthy,
    learning,
    line,
    noisy,
    ppo,
    scalar,
    write_run,
)

ELO = "Self-play/ELO"


def answer(index, *arguments):
    return cli.behavior("r", *arguments)["verdict"]["answers"][index]


def geometric(*corners):
    """Sixty points through these."""
    size = 60 // (len(corners) - 1)
    return [math.exp(v) for a, b in zip(corners, corners[1:]) for v in line(math.log(a), math.log(b), size)]  # noqa: B905, RUF007


@pytest.mark.parametrize(
    ("loss", "reply", "trend", "said"),
    [
        ([0.2, 19, 289, 1225], "no", "rising", "rising, from 0.2 to 1,225"),
        ([0.05, 0.2, 0.8, 1, 0.8, 0.15], "yes", "falling", "falling, from 1 to 0.15"),
        (geometric(5, 0.1, 0.1, 0.1), "yes", "steady", "settled at 0.1"),
        (geometric(0.01, 0.4, 0.4, 0.4), "no", "steady", "stays there"),
        (geometric(1, 0.01, 0.01, 0.4), "no", "rising", "rising again"),
    ],
)
def test_value_loss_gets_its_true_phase(loss, reply, trend, said):
    write_run("r", {REWARD: [0.1] * len(loss), VALUE_LOSS: loss}, ppo(1000 * len(loss)))
    found = answer(1)
    assert (found["answer"], found["trend"]) == (reply, trend)
    assert said in found["detail"]


@pytest.mark.parametrize(
    ("ending", "said"),
    [([0.5, 0.9, 1.3, 1.3, 0.9, 0.5] * 5, "swinging between 0.500 and 1.300"), ([0.89, 0.91] * 15, "steady")],
)
def test_entropy_is_steady_only_if_it_does_not_swing(ending, said):
    write_run("r", healthy() | {ENTROPY: line(1.4, 0.9, 30) + ending})
    assert answer(2)["detail"].endswith(f"{said} lately")


def test_a_second_explosion_is_seen():
    write_run("r", healthy(200) | {VALUE_LOSS: ([0.01] * 60 + [50] * 10) * 2 + [0.01] * 60}, ppo(200_000))
    assert cli.warned("r").count("value-loss-spike") == 2


def test_an_open_alert_follows_the_run():
    write_run("r", healthy(top=8))
    (note,) = cli.alerts("r", rule="reward-range")
    assert note["fired_step"] < 10_000
    assert re.search(r"is (8|7\.9\d|8\.0\d),", note["message"])


def test_a_bad_start_hides_no_later_gain():
    write_run("r", healthy() | {REWARD: noisy(line(-117, -20, 12) + line(-20, -9, 48), 0.2)})
    assert answer(0)["trend"] == "rising"
    assert cli.behavior("r")["verdict"]["changes"] == [{"key": "max_steps", "from": 60_000, "to": 120_000}]


def test_a_fall_at_a_resume_is_not_blamed_on_the_learning_rate():
    curves = collapsed()
    write_run("r", {tag: values[:40] for tag, values in curves.items()})
    write_run("r", {tag: values[40:] for tag, values in curves.items()}, launch=2, first=41)
    verdict = cli.behavior("r")["verdict"]
    assert (verdict["cause"], verdict["changes"]) == ("reward-collapse", [])
    assert "resume at step 41,000" in verdict["next_step"]


def test_a_flat_run_is_given_time_early_in_a_long_budget_and_none_once_it_has_ended():
    with write_run("r", flat(), ppo(10**7)).open("ab") as file:
        file.write(scalar(REWARD, 61_000, 0.1, time.time()))
    assert (cli.warned("r"), answer(0)["answer"]) == ([], "too early")
    Path("results/r/run_logs/timers.json").touch()
    assert (cli.warned("r"), answer(0)["answer"]) == (["reward-flat"], "no")


def test_stuck_entropy_does_not_lead_a_flat_run():
    write_run("r", flat() | {ENTROPY: [1.4] * 60})
    verdict = cli.behavior("r")["verdict"]
    assert (verdict["cause"], verdict["changes"]) == ("reward-flat", [])


def test_a_threshold_is_suggested_between_untrained_play_and_what_is_held():
    write_run("r", healthy() | {LESSON: [0] * 60}, config=curriculum(1.2))
    (change,) = cli.behavior("r")["verdict"]["changes"]
    assert change["key"] == "environment_parameters.size.curriculum.0.completion_criteria.threshold"
    assert 0.7 < change["to"] < 0.9


def test_elo_is_no_progress_between_unlike_behaviors_nor_for_a_policy_that_has_not_changed():
    write_run("r", flat() | {ELO: line(1200, 1500), ENTROPY: [1.4] * 60})
    assert answer(0)["answer"] == "no"
    for name, end in (("Seeker", 1500), ("Hider", 900)):
        write_run("two", flat() | {ELO: line(1200, end)}, behavior=name)
    done = cli.run("check", "two", "--json")
    firsts = [behavior["verdict"]["answers"][0] for behavior in done.json["runs"][0]["behaviors"]]
    assert (done.code, [first["answer"] for first in firsts]) == (0, ["not applicable"] * 2)
    assert all("ELO went from" in first["detail"] and "reward went from" in first["detail"] for first in firsts)


@pytest.mark.parametrize("tail", [200, 60])
def test_a_collapse_at_the_end_of_a_long_run_is_reported(tail):
    write_run("r", {REWARD: noisy(learning(5000)[:-tail] + [0.1] * tail)}, ppo(10**7))
    done = cli.run("check", "r", "--json")
    (behavior,) = done.json["runs"][0]["behaviors"]
    assert done.code == 1
    assert [alert["rule"] for alert in behavior["alerts"] if alert["severity"] != "note"] == ["reward-collapse"]


def test_a_users_rule_sees_every_short_breach_and_says_when_its_tag_is_misspelt():
    write_run("r", {REWARD: learning(3000), "Game/Crashes": ([0] * 97 + [9] * 3) * 30}, ppo(3 * 10**6))
    Path("mla-watch.yaml").write_text(
        "rules: [{id: a, tag: Game/Crashes, above: 5}, {id: b, tag: Game/Crashs, above: 5}]"
    )
    alerts = cli.alerts("r")
    assert [alert["rule"] for alert in alerts].count("a") == 30
    (missing,) = [alert for alert in alerts if alert["rule"] == "tag-missing"]
    assert (missing["severity"], missing["subject"]) == ("warning", "Game/Crashs")
    assert "'Game/Crashes'" in missing["advice"]


def test_a_curve_on_a_threshold_does_not_flap():
    write_run("r", {REWARD: noisy([0.955] * 2000)}, ppo(10**7))
    assert 1 <= len(cli.alerts("r", rule="reward-range")) <= 4


def test_a_crashed_rule_is_not_health(monkeypatch, caplog):
    write_run("r", healthy())
    monkeypatch.setattr("mla_watch.rules.curves.reward.may_have_fallen", None)
    done = cli.run("check", "r", "--json")
    (behavior,) = done.json["runs"][0]["behaviors"]
    assert (done.code, behavior["failed_rules"]) == (1, ["reward-collapse"])
    assert behavior["verdict"]["answers"][0]["answer"] != "yes"
    assert "may_have_fallen" in Path(re.search(r"Details are in (.*)", caplog.text)[1]).read_text("utf-8")
    caplog.clear()


def random_run(seed, count):
    """Each curve is a few straight stretches, with noise."""
    rng = random.Random(seed)

    def stretches(*choices):
        corners = [rng.choice(choices) for _ in range(5)]
        return [value for n in range(4) for value in line(corners[n], corners[n + 1], count // 4)]

    curves = {
        REWARD: noisy(stretches(0, 0, 0.9, 0.9, -5, 40), rng.choice([0.01, 0.1]), seed),
        VALUE_LOSS: [10**value for value in noisy(stretches(-2, -2, -1, 2), 0.03, seed)],
        ENTROPY: noisy(stretches(1.4, 1.4, 0.7, 0.01), 0.002, seed),
    }
    tuning = {"learning_rate": rng.choice([1e-7, 3e-4, 0.1]), "beta": rng.choice([0, 0.005, 0.3])}
    write_run("r", curves, ppo(1000 * count * rng.choice([1, 3]), tuning=tuning))


@given(st.integers(0, 10_000))
@settings(max_examples=5)
def test_thinning_the_checks_changes_no_rule_that_fires(seed):
    """But for a trend so brief that it fits between a few checks."""

    two_checks = 2 * 1000 * schedule.interval(400, often=False)

    def outcome():
        alerts = cli.alerts("r")
        still_open = {(alert["rule"], alert["severity"]) for alert in alerts if alert["resolved_step"] is None}
        lasting = {a["rule"] for a in alerts if (a["resolved_step"] or math.inf) - a["fired_step"] > two_checks}
        return {alert["rule"] for alert in alerts}, lasting, still_open

    random_run(seed, 400)
    fired, lasting, still_open = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedule, "interval", lambda count, often: 1)
        all_fired, all_lasting, all_open = outcome()
    assert (all_lasting <= fired, lasting <= all_fired, all_open) == (True, True, still_open)


@given(st.integers(0, 10_000), st.sampled_from([12, 40, 120]))
@settings(max_examples=40)
def test_the_verdict_and_its_alerts_agree(seed, count):
    random_run(seed, count)
    behavior = cli.behavior("r")
    answers, still_open = behavior["verdict"]["answers"], [a for a in behavior["alerts"] if a["resolved_step"] is None]
    warnings = [alert for alert in still_open if alert["severity"] != "note"]

    advised = {
        (verb.lower(), key) for a in warnings for verb, key in re.findall(r"(?i)(raise|lower) `(\w+)`", a["advice"])
    }
    assert len(advised) == len({key for _, key in advised})
    status = behavior["verdict"]["status"]
    assert answers[0]["answer"] != "no" or warnings
    assert answers[0]["answer"] != "no" or answers[0]["trend"] != "rising" or status in ("stuck", "worse")
    assert answers[0]["answer"] != "yes" or status not in ("stuck", "worse", "unknown")
    assert all(answer["answer"] != "no" or still_open for answer in answers)
    assert "still rising" not in behavior["verdict"]["next_step"] or answers[0]["trend"] == "rising"

    def numbers(text):
        return set(re.findall(r"-?\d[\d,]*(?:\.\d+)?(?:e-\d+)?(?<!,)", text))

    about = {"reward-flat": 0, "reward-collapse": 0, "value-loss-shape": 1, "entropy-stuck": 2, "entropy-rising": 2}
    for alert in (alert for alert in still_open if alert["rule"] in about):
        assert numbers(answers[about[alert["rule"]]]["detail"]) <= numbers(alert["message"]), (alert, answers)


def test_reward_that_takes_off_at_the_very_end_is_not_flat_and_gets_more_steps():
    write_run("r", {REWARD: [0.39, 0.16, 0.2, 0.24, 0.11, 0.27, 0.16, 0.27, 0.32, 0.46]}, ppo(max_steps=10_000))
    verdict = cli.behavior("r")["verdict"]
    assert (verdict["cause"], verdict["answers"][0]["answer"]) == (None, "too early")
    assert verdict["answers"][0]["detail"].endswith("rising lately")
    assert [change["key"] for change in verdict["changes"]] == ["max_steps"]


def test_a_rise_within_the_noise_is_no_yes():
    write_run("r", {REWARD: [0.3, 0.16, 0.4, 0.24, 0.11, 0.37, 0.06, 0.15, 0.24, 0.33]}, ppo(max_steps=10_000))
    verdict = cli.behavior("r")["verdict"]
    assert (verdict["cause"], verdict["answers"][0]["answer"]) == ("reward-flat", "no")


def test_a_long_slide_early_in_a_large_budget_is_warned_of():
    write_run("r", healthy(52) | {REWARD: noisy(line(801, 106, 52), 5)}, ppo(10**8))
    assert answer(0)["answer"] == "no"


def test_a_short_slide_is_not_called_one_beside_too_early():
    write_run("r", healthy(12) | {REWARD: noisy(line(801, 106, 12), 5)}, ppo(10**8))
    found = answer(0)
    assert (found["answer"], "no fair baseline" in found["detail"]) == ("too early", True)


def test_a_learning_rate_of_0_is_raised_to_the_usual_one():
    write_run("r", flat() | {"Policy/Learning Rate": [0] * 60}, ppo(tuning={"learning_rate": 0}))
    assert cli.behavior("r")["verdict"]["changes"] == [{"key": "hyperparameters.learning_rate", "from": 0, "to": 3e-4}]


@pytest.mark.parametrize("entropy", [[1.42] * 30 + line(1.42, 1.414, 30), line(1.4, 1.6, 30) + line(1.6, 1.4, 30)])
def test_entropy_is_not_both_falling_and_stuck(entropy):
    write_run("r", flat() | {ENTROPY: entropy})
    is_stuck = any(alert["resolved_step"] is None for alert in cli.alerts("r", rule="entropy-stuck"))
    assert is_stuck != (answer(2)["trend"] == "falling")
