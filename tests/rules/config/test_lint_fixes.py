"""One slip gives one finding, and what `lint` prints to paste is what the trainer accepts."""

import re
from pathlib import Path

import pytest
import yaml

from mla_watch.launch.job import make_job
from mla_watch.model.config.watch_config import WatchConfig
from mla_watch.sources.config.run_options import CommandLine
from tests.rules.config.test_lint import GOOD, accepted, lint
from tests.support import cli

FULL = (
    GOOD.replace(
        "    max_steps",
        """\
      memory:
        memory_size: 32
        sequence_length: 16
    reward_signals:
      extrinsic:
        gamma: 0.99
        strength: 1.0
      curiosity:
        strength: 0.02
    self_play:
      window: 10
      save_steps: 5000
    max_steps""",
    )
    + "  mass:\n    sampler_type: uniform\n    sampler_parameters:\n      min_value: 1\n      max_value: 2\n"
    + "engine_settings:\n  time_scale: 10\n"
)
BEHAVIORS = GOOD.partition("environment_parameters")[0]
CURRICULUM = (
    "Seeker: {measure: reward, thresholds: [0.1, 0.5], min_lesson_length: 50, parameters: {reach: [5, 3, 2e-1]}}\n"
)
SAMPLERS = "resampling-interval: 5000\nmass: {sampler-type: uniform, min_value: 1, max_value: 2}\n"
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
            moves = [
                [f"  {line}" for line in lines[start:stop]],
                *([[line[2:] for line in lines[start:stop]]] if depth else []),
            ]
            yield from ("".join([*lines[:start], *moved, *lines[stop:]]) for moved in moves)


def meaning(text):
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return None


def test_any_one_wrong_indent_gives_one_finding():
    assert lint(FULL) == (0, [])
    texts = [text for text in slips() if meaning(text) != meaning(FULL)]
    assert sum(meaning(text) is not None for text in texts) > 20
    for text in texts:
        _, problems = lint(text)
        assert len(problems) == 1, (text, problems)
        assert "elete it" not in problems[0]["fix"], (text, problems)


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
    _, (problem,) = lint(text.replace("Seeker", "YourBehaviorName"))
    assert left_out.strip(" :\n").replace("Seeker", "Behavior Name") in problem["fix"]


def test_a_slip_does_not_hide_another_mistake():
    _, problems = lint(GOOD.replace("behaviors:\n  Seeker", "Seeker").replace("5.0e5", "500,000"))
    assert [(problem["rule"], problem["line"]) for problem in problems] == [
        ("config-indent", 1),
        ("config-bad-value", 9),
    ]


def test_mappo_is_checked_like_ppo():
    _, problems = lint(GOOD.replace("ppo", "mappo").replace("128", "4096"))
    assert [problem["rule"] for problem in problems] == ["config-unknown-key", "config-no-updates"]


def test_defaults_pass_on_the_games_reward():
    text = BEHAVIORS + "    reward_signals: {curiosity: {strength: 0.02}}\n"
    assert lint(text + "default_settings: {summary_freq: 5000, checkpoint_interval: 50000}\n") == (0, [])


@pytest.mark.parametrize("use", DEMOS)
def test_a_missing_demonstration_blocks_a_launch_here_only(use):
    _, (problem,) = lint(BEHAVIORS + DEMOS[use])
    assert (problem["rule"], problem["severity"], problem["line"]) == ("config-demo-path", "critical", 13)
    assert "cannot work" in cli.run("train", "c.yaml", "--trainer=no/such/python").err
    assert not make_job(CommandLine.parse(["c.yaml"]), WatchConfig(), None, runs_here=False).problems
    other = "  Other: {max_steps: 9000000, summary_freq: 10000}\n"
    assert [problem["severity"] for problem in lint(BEHAVIORS + DEMOS[use] + other)[1]] == ["warning"]
    Path("Demos").mkdir()
    Path("Demos/Park.demo").touch()
    assert lint(BEHAVIORS + DEMOS[use]) == (0, [])


@pytest.mark.trainer
def test_the_real_parser_accepts_each_printed_fix(real_trainer):
    def printed(text):
        _, (problem,) = lint(text)
        return re.findall(r"`(\w+: [^`]+)`", problem["fix"])[-1] + "\n"

    def under(name, text):
        return f"{name}:\n" + re.sub(r"(?m)^(?=.)", "  ", text)

    intervals = "environment_parameters:\n  mass:\n    sampler_type: multirangeuniform\n    sampler_parameters:\n      "
    signals = BEHAVIORS + "    reward_signals:\n      rnd: {strength: 0.01}\n"
    recurrent = GOOD.replace("    max_steps", "      use_recurrent: true\n    max_steps")
    fixed = [
        BEHAVIORS + printed(BEHAVIORS + under("curriculum", CURRICULUM)),
        BEHAVIORS + printed(GOOD + under("curriculum", CURRICULUM) + under("parameter_randomization", SAMPLERS)),
        BEHAVIORS + printed(CURRICULUM),
        BEHAVIORS + printed(SAMPLERS),
        BEHAVIORS + intervals + printed(BEHAVIORS + intervals + "intervals: [10, 7]\n"),
        signals + "      " + printed(signals),
        recurrent.replace("use_recurrent: true\n", printed(recurrent)),
        FULL,
    ]
    assert set(yaml.safe_load(fixed[1])["environment_parameters"]) == {"size", "reach", "mass"}
    paths = [Path(f"{index}.yaml") for index in range(len(fixed))]
    for path, text in zip(paths, fixed, strict=True):
        assert lint(text) == (0, [])
        path.write_text(text)
    assert all(accepted(real_trainer, paths))
