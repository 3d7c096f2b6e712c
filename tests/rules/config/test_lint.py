"""Each mistake in a config gets its rule, its line and its fix."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from mla_watch.launch.lint.config import blocks_sweep, is_about_resume, stays_open, stops_trainer
from tests.rules.config.configs import GOOD, MISTAKES, lint
from tests.support import cli
from tests.support.logs import ROOT

HOPELESS = GOOD.replace("128", "4096")


@pytest.mark.parametrize("mistake", MISTAKES, ids=[mistake.said for mistake in MISTAKES])
def test_each_mistake_gets_its_line_and_fix(mistake):
    (finding,) = lint(mistake.config)
    assert (finding.rule, finding.severity, finding.line) == (f"config-{mistake.rule}", mistake.severity, mistake.line)
    assert mistake.said in f"{finding.message} {finding.fix}"
    assert stops_trainer(finding) == (mistake.severity == "critical" or not mistake.is_accepted)


@pytest.mark.parametrize(
    ("old", "new", "rule", "line", "code"),
    [
        ("3e-4", "0.3", "config-range", 7, 0),
        ("batch_size", "batch_sise", "config-unknown-key", 5, 1),
        ("    max_steps", "\tmax_steps", "config-syntax", 10, 1),
    ],
)
def test_the_command_gives_the_line_and_fails_on_more_than_a_note(old, new, rule, line, code):
    Path("c.yaml").write_text(GOOD.replace(old, new))
    as_json = cli.run("lint", "c.yaml", "--json")
    (finding,) = as_json.json["configs"][0]["problems"]
    assert (as_json.code, finding["rule"], finding["line"]) == (code, rule, line)
    assert f"c.yaml:{line}:" in cli.run("lint", "c.yaml").out


@pytest.mark.parametrize(
    ("old", "new", "consequences"),
    [
        ("3e-4", "0.3", set()),
        ("freq: 10000", "freq: 200000", set()),
        ("length: 100", "length: 0", {stays_open}),
        ("hidden_units", "hiden_units", {stays_open, blocks_sweep}),
        ("128", "4096", {stays_open, blocks_sweep}),
        ("    max_steps", "    init_path: a.pt\n    max_steps", {is_about_resume}),
    ],
)
def test_what_follows_from_a_finding(old, new, consequences):
    (finding,) = lint(GOOD.replace(old, new))
    assert {follows for follows in (stays_open, blocks_sweep, is_about_resume) if follows(finding)} == consequences


@pytest.mark.parametrize(
    ("text", "encoding"), [(GOOD, "utf-8"), (GOOD.replace("\n", "\r\n"), "utf-8-sig")], ids=["plain", "windows"]
)
def test_a_good_config_is_clean(text, encoding):
    assert lint(text, encoding) == []


def test_utf_16_is_named():
    (finding,) = lint(GOOD, "utf-16")
    assert (finding.rule, finding.severity) == ("config-syntax", "critical")
    assert "UTF-16" in finding.message


def test_the_shipped_configs_are_clean():
    done = cli.run(
        "lint", *(ROOT / "config").glob("*.yaml"), ROOT / "mla_watch/in_trainer/practice/practice.yaml", "--json"
    )
    assert [entry["problems"] for entry in done.json["configs"]] == [[]] * 4


def test_one_behavior_that_cannot_learn_does_not_block_another():
    other = "behaviors:\n  Other: {max_steps: 9000000, summary_freq: 10000}\n"
    (finding,) = lint(HOPELESS.replace("behaviors:\n", other))
    assert (finding.severity, finding.key) == ("warning", "behaviors.Seeker.hyperparameters.batch_size")


@pytest.mark.parametrize(
    ("trainer", "signal", "lines"), [("poca", "curiosity", [12]), ("poca", "rnd", [12]), ("ppo", "curiosity", [])]
)
def test_poca_supports_only_the_games_reward(trainer, signal, lines):
    signals = f"    reward_signals:\n      extrinsic: {{}}\n      {signal}:\n        strength: 0.01\n    max_steps"
    findings = lint(GOOD.replace("ppo", trainer).replace("    max_steps", signals))
    assert [finding.line for finding in findings if finding.rule == "config-poca-signal"] == lines


def test_a_missing_file_is_bad_usage():
    assert cli.run("lint", "nowhere.yaml").code == 2


def test_train_refuses_only_what_cannot_work_and_no_lint_overrides_that():
    def reaches_the_trainer(text, *flags):
        Path("c.yaml").write_text(text)
        return "does not exist" in cli.run("train", "c.yaml", "--trainer=no/such/python", *flags).err

    assert not reaches_the_trainer(HOPELESS)
    assert reaches_the_trainer(HOPELESS, "--no-lint")
    assert reaches_the_trainer(HOPELESS, "--inference")
    assert reaches_the_trainer(GOOD.replace("ppo", "mappo") + "new_section: {a: 1}\n")


def test_it_loads_nothing_heavy():
    Path("c.yaml").write_text(GOOD)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mla_watch", "lint", "c.yaml"], capture_output=True
    )
    assert done.returncode == 0
    assert not re.search(rb"\| +(torch|mlagents|scipy|plotly)\b", done.stderr)
