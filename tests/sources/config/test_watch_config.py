from pathlib import Path

import pytest
import yaml

from tests.support import cli
from tests.support.logs import LESSON, ROOT, collapsed, curriculum, flat, healthy, write_run


def settings(text, path="mla-watch.yaml", encoding="utf-8"):
    Path(path).write_text(text, encoding=encoding)


def test_a_rule_is_ignored_for_one_call():
    write_run("r", collapsed())
    assert cli.run("check", "r").code == 1
    assert cli.run("check", "r", "--ignore", "reward-collapse").code == 0
    assert cli.run("check", "r", "--ignore=reward-*").code == 0
    assert "Did you mean 'reward-collapse'" in cli.run("check", "r", "--ignore=reward-colapse").err


@pytest.mark.parametrize(
    ("text", "warned"),
    [
        ("# nothing yet\nignore:\n", ["reward-collapse"]),
        ("ignore: reward-collapse", []),
        ("severities: {reward-collapse: note}", []),
        ("thresholds: {reward-collapse: {drop: 2}}\nignore: [reward-flat]", []),
        ("goal: survive", ["episode-length", "reward-collapse"]),
        ("behaviors: {Hider: {ignore: [reward-collapse]}}", ["reward-collapse"]),
        ("goal: survive\nbehaviors: {Seeker: {goal: reach, ignore: [reward-collapse]}}", []),
    ],
)
def test_the_file_applies_to_all_behaviors_or_one(text, warned):
    write_run("r", collapsed())
    settings(text)
    assert cli.warned("r") == warned


def test_a_flag_beats_the_file_and_a_named_file_beats_the_one_here():
    write_run("r", healthy())
    settings("goal: survive")
    settings("goal: reach", "other.yaml", "utf-16")
    assert cli.warned("r") == ["episode-length"]
    assert cli.warned("r", "--goal=reach") == cli.warned("r", "--settings=other.yaml") == []


def test_a_threshold_sets_how_long_a_flat_run_is_given():
    write_run("r", flat())
    usual = cli.alerts("r", rule="reward-flat")[0]["fired_step"]
    settings("thresholds:\n  reward-flat:\n    budget_share: 0.2\n")
    assert cli.alerts("r", rule="reward-flat")[0]["fired_step"] == usual - 12_000


def test_a_custom_rule_watches_the_games_own_tag():
    write_run("r", healthy() | {"Game/Crashes": [9] * 5 + [1] * 20 + [9, 1] + [9] * 10 + [1] * 23})
    settings("rules:\n- {id: crashes, tag: Game/Crashes, above: 5, after_step: 10000, advice: Widen the road.}")
    (alert,) = cli.alerts("r")
    assert (alert["rule"], alert["fired_step"], alert["resolved_step"]) == ("crashes", 30_000, 40_000)
    assert alert["advice"] == "Widen the road."
    assert cli.alerts("r", "--ignore=crashes") == []


@pytest.mark.parametrize("rule", ["game-errors", "teams", "update-size", "config-demo-path"])
def test_a_custom_rule_keeps_working_when_a_release_takes_its_id(rule):
    write_run("r", healthy() | {"Game/Errors": [1] * 20 + [9] * 10 + [1] * 30})
    settings(f"rules:\n- {{id: {rule}, tag: Game/Errors, above: 5}}")
    assert [(alert["rule"], alert["resolved_step"]) for alert in cli.alerts("r")] == [(rule, 33_000)]


def test_config_gives_the_thresholds_that_a_run_has_not_on_file():
    write_run("r", healthy() | {LESSON: [0] * 60})
    settings(yaml.safe_dump(curriculum(2)), "game.yaml")
    assert (cli.warned("r"), cli.warned("r", "--config=game.yaml")) == ([], ["lesson-stuck"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("goal: reach\nignor: []", ":2: `ignor` is not a setting. Did you mean 'ignore'?"),
        ("behaviors:\n  A:\n    gaol: reach", ":3: `gaol` is not a setting. Did you mean 'goal'?"),
        ("ignore:\n- stalled\n- reward-flt", ":3: There is no rule 'reward-flt'. Did you mean 'reward-flat'?"),
        ("thresholds:\n  stalled:\n    second: 5", ":3: stalled has no threshold `second`. Did you mean 'seconds'?"),
        ("rules:\n- id: a\n  tag: b\n  abov: 1", ":4: `abov` is not a setting. Did you mean 'above'?"),
        ("rules:\n- {id: a, tag: b}", "give `above`, `below` or both"),
        ("rules:\n- {id: stalled, tag: b, above: 1}", "already is a rule"),
        ("rules:\n- {id: a, tag: b, above: 1}\n- {id: a, tag: c, above: 1}", ":3: There already is a rule"),
        ("goal: win", "'reach' or 'survive'"),
        ("goal: reach\ngoal: survive", "also on line 1"),
        ("- goal", "must hold `key: value` lines"),
        ("behaviors:\n\tA: {}", ":2: The line has a tab"),
    ],
)
def test_a_mistake_gets_its_line_and_the_nearest_name(text, said):
    write_run("r", healthy())
    settings(text)
    done = cli.run("check", "r")
    assert done.code == 2
    assert said in done.err


def test_the_example_in_the_docs_is_valid():
    write_run("r", healthy())
    settings((ROOT / "docs/diagnosis.md").read_text(encoding="utf-8").split("```yaml")[1].split("```")[0])
    done = cli.run("check", "r")
    assert (done.code, done.err) == (0, "")
