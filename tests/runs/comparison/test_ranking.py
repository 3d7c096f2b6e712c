import re
import shlex

import pytest

from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.model.wording import number
from mla_watch.runs.comparison.outcome import reward_changes
from mla_watch.runs.comparison.track import tracks_of
from mla_watch.runs.diagnose import replay
from mla_watch.runs.lookup import RunFinder
from tests.runs.comparison.helpers import NO_RULES, compared, facts
from tests.support import cli
from tests.support.logs import (
    ENTROPY,
    LESSON,
    REWARD,
    collapsed,
    curriculum,
    flat,
    healthy,
    line,
    noisy,
    ppo,
    write_run,
)


@pytest.mark.parametrize("brief", [[13, 15.4], [15.4] * 8])
def test_a_short_run_is_named_and_sets_no_step_for_the_rest(brief):
    write_run("brief", {REWARD: brief})
    for name, top in (("low", 14), ("best", 52), ("next", 40)):
        write_run(name, {REWARD: noisy([top] * 20)}, every=10_000)
    (behavior,) = compared("brief", "low", "best", "next")
    assert (facts(behavior, "rank"), facts(behavior, "too_short")) == ([4, 3, 1, 2], [True, False, False, False])
    assert (behavior["common_step"], facts(behavior, "at_common_step")[0]) == (200_000, None)
    assert behavior["conclusion"].startswith("best ends best of 3 runs")
    assert "Too short to judge: brief" in behavior["remarks"][0]


def test_a_long_run_is_short_for_its_few_summaries_and_not_for_lacking_a_reward():
    write_run("sparse", {REWARD: [1, 2, 3]}, every=50_000)
    write_run("endless", {ENTROPY: line(1.4, 1)})
    for name in "ab":
        write_run(name, healthy())
    (behavior,) = compared("a", "b", "sparse", "endless")
    assert (facts(behavior, "too_short"), facts(behavior, "rank")[3]) == ([False, False, True, False], None)
    assert behavior["remarks"][0] == "Too short to judge: sparse (3 summaries)."


def test_a_short_run_that_is_ahead_of_every_long_one_is_judged():
    write_run("quick", {REWARD: noisy([9] * 8)})
    for name in "ab":
        write_run(name, {REWARD: noisy([1] * 20)}, every=10_000)
    (behavior,) = compared("a", "b", "quick")
    assert (facts(behavior, "rank")[2], any(facts(behavior, "too_short"))) == (1, False)


def test_one_long_run_is_not_called_better_than_short_ones_that_are_ahead():
    write_run("long", {REWARD: [1] * 20})
    for name in "ab":
        write_run(name, {REWARD: [50, 52]})
    (behavior,) = compared("a", "b", "long")
    assert behavior["conclusion"] == "Only long is long enough to judge. It ends with 1 in reward."
    assert behavior["common_step"] == 20_000


@pytest.mark.parametrize("form", [[], ["--markdown"]])
def test_a_table_of_groups_names_its_metric_and_step(form):
    for name, length in (("a1", 20), ("a2", 30), ("b1", 30), ("b2", 30)):
        write_run(name, {REWARD: line(0, 1, length)})
    assert "summaries up to step 20,000" in cli.run("compare", "--group=a=a*", "--group=b=b*", *form, NO_RULES).out


def test_a_run_that_led_when_it_stopped_is_mentioned():
    write_run("stopped", {REWARD: noisy(line(0, 1, 20))})
    write_run("long", {REWARD: noisy(line(0, 2, 100))})
    write_run("weak", {REWARD: noisy(line(0, 0.5, 100))})
    said = compared("stopped", "long", "weak")[0]["conclusion"]
    assert said.startswith("long ends best")
    assert "stopped trained for fewer steps, and was ahead at step 20,000" in said


def test_a_later_lesson_ranks_first():
    for name, reward, lesson in (("easy", 0.9, 0), ("hard", 0.2, 2), ("between", 0.5, 1)):
        write_run(name, {REWARD: [reward] * 30, LESSON: [0] * 10 + [lesson] * 20}, config=curriculum(0.8, 0.8))
    (behavior,) = compared("easy", "hard", "between")
    assert facts(behavior, "rank") == [3, 1, 2]
    assert behavior["conclusion"].startswith("hard ended in lesson 2 and between in lesson 1")


def test_a_seed_that_crashed_early_does_not_decide_for_its_group():
    for seed in range(4):
        write_run(f"base-{seed}", {REWARD: line(0, 1 + seed / 100)})
        write_run(f"lr-{seed}", {REWARD: line(0.1, 0.5 + seed / 100)})
    write_run("base-crashed", {REWARD: [0, 0]})
    (behavior,) = compared("--group=base=base-*", "--group=lr=lr-*")
    assert (behavior["winner"], [group["runs"] for group in behavior["groups"]]) == ("base", [4, 4])


@pytest.mark.parametrize(
    ("rewards", "step"),
    [
        ([51.5] * 60, 1000),
        ([0] * 30 + [52] * 30, 31_000),
        ([0] * 5 + [52] + [0] * 24 + [52] * 30, 31_000),
        ([0] * 30 + [52] + [0] * 29, None),
    ],
)
def test_steps_to_target_is_where_the_run_logged_it_and_stayed(rewards, step):
    write_run("r", {REWARD: rewards})
    assert facts(compared("r", "--target=48.4")[0], "steps_to_target") == [step]


@pytest.mark.parametrize(
    "curves",
    [
        {REWARD: noisy(line(-3000, -1000, 25), 150)},
        {REWARD: noisy([5] * 57 + [-4] * 3, 0.3)},
        {REWARD: [1, 7, 3, 9]},
        {REWARD: noisy([0.9] * 58 + [0.1] * 2), LESSON: [0] * 57 + [1] * 3},
        collapsed(),
        flat(),
    ],
)
def test_every_command_gives_one_final_reward_and_one_list_of_warnings(curves):
    write_run("r", curves, ppo(1000 * len(curves[REWARD])))
    (listed,) = cli.run("runs", "--json").json["runs"][0]["behaviors"]
    (run,) = compared("r", with_rules=True)[0]["runs"]
    tracks = tracks_of(replay(RunFinder(None).everything[0], WatchConfig()), "r")
    assert listed["value"] == run["final"] == run["at_common_step"] == reward_changes(tracks, tracks)[0].after
    assert run["final"] == facts(compared("r", "--metric", REWARD)[0], "final")[0] <= run["best"]
    checked = cli.behavior("r")
    (answer,) = [each for each in checked["verdict"]["answers"] if "reward" in each["question"]]
    assert f" {number(run['final'])}" in answer["detail"]
    warnings = {each["rule"] for each in checked["alerts"] if each["severity"] != "note" and not each["resolved_step"]}
    assert listed["open_warnings"] == run["open_warnings"]
    assert sorted(run["open_warnings"]) == sorted(warnings)


@pytest.mark.parametrize("width", [80, 140])
@pytest.mark.parametrize("more", [0, 40])
def test_fifteen_runs_are_a_ranking_on_one_screen(monkeypatch, width, more):
    monkeypatch.setenv("COLUMNS", str(width))
    for n in range(15):
        tuning = {"beta": 0.5 if n > 12 else 0.001} | {f"extra_{k}": (n + k) % 7 for k in range(more)}
        write_run(f"try{n}", {REWARD: line(0, n, 10)}, ppo(tuning=tuning))
    monkeypatch.setenv("LINES", "45")
    shown = cli.run("compare", "try*", NO_RULES).out
    assert len(shown.splitlines()) <= 45
    assert max(map(len, shown.splitlines())) <= width
    assert re.findall(r"^ ?\d+ .*?try(\d+)", shown, re.M) == [str(n) for n in reversed(range(15))]
    assert ("0.5 in #1-2" in shown, "--all" in shown, "beta" in shown) == (bool(more), bool(more), True)
    if more:
        assert "extra_39:" in cli.run("compare", "try*", "--all", NO_RULES).out
        assert "extra_39" in cli.run("compare", "try*", "--markdown", NO_RULES).out


def test_settings_that_change_no_learning_give_way_to_those_that_do(monkeypatch):
    monkeypatch.setenv("LINES", "45")
    for n in range(15):
        tuning = {f"extra_{k}": n // 14 for k in range(40)}
        write_run(f"try{n}", {REWARD: line(0, 15 - n, 10)}, ppo(tuning=tuning, checkpoint_interval=1000 * (n + 1)))
    shown = cli.run("compare", "try*", NO_RULES).out
    assert ("extra_0:" in shown, "checkpoint_interval:" in shown) == (True, False)


@pytest.mark.parametrize("asked", [["compare"], ["explain"], ["explain", "nonsense"]])
def test_the_commands_that_are_suggested_work(asked):
    for name in ("firstRun", "secondRun"):
        write_run(name, healthy(5))
    done = cli.run(*asked)
    commands = re.findall(r"`mla-watch ([^`]+)`", " ".join((done.out + done.err).split()))
    assert {cli.run(*shlex.split(command)).code for command in commands} == {0}
