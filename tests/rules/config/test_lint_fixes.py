"""One slip gives one finding."""

import re
from pathlib import Path

import pytest
import yaml

from mla_watch.launch.lint import config as config_lint
from mla_watch.sources.config.yaml_file import read_yaml
from tests.rules.config.configs import BEHAVIORS, FULL, GOOD, lint
from tests.support import cli

DEMOS = {
    "gail": "    reward_signals: {extrinsic: {}, gail: {strength: 0.1, demo_path: Demos}}\n",
    "cloning": "    behavioral_cloning: {demo_path: Demos/Park.demo}\n",
}


def slips():
    """Each line moved one level in or out: with its block, with the rest of its section, or its block alone."""
    lines = FULL.splitlines(keepends=True)
    depths = [len(line) - len(line.lstrip()) for line in lines]

    def end(start, least):
        return next((index for index in range(start + 1, len(lines)) if depths[index] < least), len(lines))

    for start, depth in enumerate(depths):
        for stop in {end(start, depth + 1), end(start, depth)}:
            moves = [[f"  {line}" for line in lines[start:stop]]]
            if depth:
                moves.append([line[2:] for line in lines[start:stop]])
            yield from ("".join([*lines[:start], *moved, *lines[stop:]]) for moved in moves)


def meaning(text):
    try:
        return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except yaml.YAMLError:
        return None


def test_any_one_wrong_indent_gives_one_finding():
    assert lint(FULL) == []
    meant = meaning(FULL)
    texts = {text: data for text in slips() if (data := meaning(text)) != meant}
    assert sum(data is not None for data in texts.values()) > 20
    for text in texts:
        findings = lint(text)
        assert len(findings) == 1, (text, findings)
        assert "elete it" not in findings[0].fix, (text, findings)


@pytest.mark.parametrize(
    "left_out",
    [
        "  Seeker:\n",
        "    hyperparameters:\n",
        "    network_settings:\n",
        "    reward_signals:\n",
        "      extrinsic:\n",
        "      memory:\n",
        "    self_play:\n",
        "    sampler_parameters:\n",
        "        completion_criteria:\n",
        "engine_settings:\n",
    ],
)
def test_a_missing_level_is_named(left_out):
    before, _, after = FULL.replace("behavior: Seeker", "behavior: YourBehaviorName").partition(left_out)
    depth = len(left_out) - len(left_out.lstrip())
    block = re.match(rf"( {{{depth + 1},}}.*\n)*", after)[0]
    text = before + re.sub(r"(?m)^  ", "", block) + after[len(block) :]
    (finding,) = lint(text.replace("Seeker", "YourBehaviorName"))
    assert left_out.strip(" :\n").replace("Seeker", "Behavior Name") in finding.fix


def test_a_slip_does_not_hide_another_mistake():
    findings = lint(GOOD.replace("behaviors:\n  Seeker", "Seeker").replace("5.0e5", "500,000"))
    assert [(finding.rule, finding.line) for finding in findings] == [
        ("config-indent", 1),
        ("config-bad-value", 9),
    ]


def test_mappo_is_checked_like_ppo():
    findings = lint(GOOD.replace("ppo", "mappo").replace("128", "4096"))
    assert [finding.rule for finding in findings] == ["config-unknown-key", "config-no-updates"]


def test_defaults_pass_on_the_games_reward():
    text = BEHAVIORS + "    reward_signals: {curiosity: {strength: 0.02}}\n"
    assert lint(text + "default_settings: {summary_freq: 5000, checkpoint_interval: 50000}\n") == []


@pytest.mark.parametrize("use", DEMOS)
def test_a_missing_demonstration_blocks_a_launch_here_only(use):
    (finding,) = lint(BEHAVIORS + DEMOS[use])
    assert (finding.rule, finding.severity, finding.line) == ("config-demo-path", "critical", 13)
    assert "cannot work" in cli.run("train", "c.yaml", "--trainer=no/such/python").err
    assert not config_lint.lint(read_yaml(Path("c.yaml")), runs_here=False)
    other = "  Other: {max_steps: 9000000, summary_freq: 10000}\n"
    assert [finding.severity for finding in lint(BEHAVIORS + DEMOS[use] + other)] == ["warning"]
    Path("Demos").mkdir()
    Path("Demos/Park.demo").touch()
    assert lint(BEHAVIORS + DEMOS[use]) == []
