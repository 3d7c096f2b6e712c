import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import cli
from tests.support.logs import ROOT, SHARED, needs_shared_runs

GOOD = """\
behaviors:
  Seeker:
    trainer_type: ppo
    hyperparameters:
      batch_size: 128
      buffer_size: 2048
      learning_rate: 3e-4
    network_settings:
      hidden_units: 64
    max_steps: 5.0e5
    summary_freq: 10000
    checkpoint_interval: 50000
environment_parameters:
  size:
    curriculum:
      - name: Small
        value: 1
        completion_criteria:
          behavior: Seeker
          min_lesson_length: 100
          threshold: 0.5
      - name: Large
        value: 2
"""
OLD = "default:\n  trainer: ppo\n  batch_size: 64\n  use_recurrent: false\nSeeker:\n  max_steps: 1.0e6\n"
PARSE_EACH = """
import json, sys
from mlagents.trainers import learn, settings
def accepts(path):
    settings.TrainerSettings.default_override = None
    try:
        return bool(learn.parse_command_line([path]))
    except Exception:
        return False
print(json.dumps([accepts(path) for path in json.load(sys.stdin)]))
"""
SIGNAL = "    reward_signals:\n      curiosity:\n        gamma: 0.99\n      extrinsic: {}\n    max_steps"

# What to replace and with what; the rule, its severity and line; words in the answer; whether the trainer accepts it.
MISTAKES = [
    ("128", "4096", "no-updates", "critical", 5, "Raise `buffer_size`", True),
    ("2048", "600000", "no-updates", "critical", 6, "before its first update", True),
    ("behavior: Seeker", "behavior: Seker", "curriculum", "warning", 19, "Did you mean 'Seeker'", True),
    ("length: 100", "length: 0", "curriculum", "warning", 20, "one lucky episode", True),
    ("freq: 10000", "freq: 200000", "few-summaries", "warning", 11, "about 5000", True),
    ("    checkpoint_interval: 50000\n", "", "no-checkpoint", "note", 2, "about 25000", True),
    ("    max_steps", SIGNAL, "strength", "warning", 11, "strength: 0.02", True),
    ("    max_steps", "    init_path: a.pt\n    max_steps", "resume", "note", 10, "discards", True),
    ("3e-4", "0", "bad-value", "warning", 7, "nothing can be learned", True),
    ("3e-4", "0.3", "range", "note", 7, "1e-5 to 0.001", True),
    ("batch_size", "batch_sise", "unknown-key", "warning", 5, "Did you mean `batch_size`", False),
    ("hidden_units", "hiden_units", "unknown-key", "warning", 9, "ignores it", True),
    ("      learning_rate", "    learning_rate", "unknown-key", "warning", 7, "under `hyperparameters`", False),
    ("learning_rate: 3e-4", "tau: 0.1", "unknown-key", "warning", 7, "sac only", False),
    ("ppo", "a2c", "unknown-key", "warning", 3, "newer trainer", False),
    ("ppo", "mappo", "unknown-key", "note", 3, "came with ML-Agents 1.2", False),
    ("ppo", "poca", "curriculum", "note", 18, "ignore group reward", True),
    (
        "    max_steps",
        "    reward_signals: {rnd: {strength: 0.01}}\n    max_steps",
        "no-extrinsic",
        "warning",
        10,
        "reward is ignored",
        True,
    ),
    ("trainer_type", "trainer", "old-format", "warning", 3, "Rename it to `trainer_type`", False),
    (
        "    max_steps",
        "    num_update: 1\n    train_interval: 1\n    max_steps",
        "old-format",
        "warning",
        10,
        "steps_per_update` replaces",
        False,
    ),
    (
        "    max_steps",
        "      use_recurrent: true\n      memory_size: 32\n    max_steps",
        "old-format",
        "warning",
        10,
        "Memory is off",
        True,
    ),
    (
        "    max_steps",
        "      batch_size: 99999\n    max_steps",
        "unknown-key",
        "warning",
        10,
        "Move it under `hyperparameters`",
        True,
    ),
    ("behaviors", "behaviours", "unknown-key", "warning", 1, "Did you mean `behaviors`", False),
    ("behaviors:\n  Seeker:", "Seeker:", "indent", "critical", 1, "Add `behaviors:`", False),
    ("    curriculum:\n", "", "indent", "critical", 14, "Add `curriculum:`", False),
    (
        "value: 2",
        "value: {sampler_type: multirangeuniform, sampler_parameters: {intervals: [7, 10]}}",
        "bad-value",
        "critical",
        23,
        "[[7.0, 10.0]]",
        False,
    ),
    ("5.0e5", "500,000", "bad-value", "critical", 10, "Write 500000.", False),
    ("3e-4", "0,0003", "bad-value", "critical", 7, "Write 0.0003.", False),
    ("freq: 10000", "freq: 1e4", "bad-value", "critical", 11, "Write 10000.", False),
    ("    trainer_type: ppo\n", "", "bad-value", "critical", 3, "no `trainer_type`", False),
    ("          behavior: Seeker\n", "", "bad-value", "critical", 18, "`behavior` is missing", False),
    ("value: 1", "value: '1.5'", "bad-value", "critical", 17, "Write 1.5, with no quotes", False),
    ("trainer_type: ", "trainer_type:\xa0", "syntax", "critical", 3, "no-break space", False),
    ("    max_steps", "\tmax_steps", "syntax", "critical", 10, "tab", False),
    ("    max_steps", "<<<<<<< HEAD\n=======\n    max_steps", "syntax", "critical", 10, "merge conflict", False),
    ("    max_steps", "    summary_freq: 5\n    max_steps", "duplicate-key", "warning", 12, "line 10", True),
    (GOOD, OLD, "old-format", "critical", 1, "upgrade_config", False),
    (GOOD, "", "bad-value", "critical", 1, "is empty", False),
]


def lint(text, *flags, encoding="utf-8"):
    Path("c.yaml").write_bytes(text.encode(encoding))
    done = cli.run("lint", "c.yaml", "--json", *flags)
    return done.code, done.json["configs"][0]["problems"]


def accepted(real_trainer, paths):
    command = [real_trainer.python, "-c", PARSE_EACH]
    done = subprocess.run(command, input=json.dumps(list(map(str, paths))), capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize(
    ("old", "new", "rule", "severity", "line", "said", "_"), MISTAKES, ids=[m[5] for m in MISTAKES]
)
def test_each_mistake_gets_its_line_and_fix(old, new, rule, severity, line, said, _):
    code, (problem,) = lint(GOOD.replace(old, new))
    assert (problem["rule"], problem["severity"], problem["line"]) == (f"config-{rule}", severity, line)
    assert said in f"{problem['message']} {problem['fix']}"
    assert code == (severity != "note")
    assert f"c.yaml:{line}:" in cli.run("lint", "c.yaml").out


@pytest.mark.parametrize(
    ("text", "encoding"), [(GOOD, "utf-8"), (GOOD.replace("\n", "\r\n"), "utf-8-sig")], ids=["plain", "windows"]
)
def test_a_good_config_is_clean(text, encoding):
    assert lint(text, encoding=encoding) == (0, [])


def test_utf_16_is_named():
    _, (problem,) = lint(GOOD, encoding="utf-16")
    assert (problem["severity"], problem["fix"]) == ("critical", "Save it as UTF-8.")


def test_the_shipped_configs_are_clean():
    done = cli.run(
        "lint", *(ROOT / "config").glob("*.yaml"), ROOT / "mla_watch/in_trainer/practice/practice.yaml", "--json"
    )
    assert [entry["problems"] for entry in done.json["configs"]] == [[]] * 4


def test_one_behavior_that_cannot_learn_does_not_block_another():
    other = "behaviors:\n  Other: {max_steps: 9000000, summary_freq: 10000}\n"
    _, (problem,) = lint(GOOD.replace("128", "4096").replace("behaviors:\n", other))
    assert (problem["severity"], problem["key"]) == ("warning", "behaviors.Seeker.hyperparameters.batch_size")


def test_a_missing_file_is_bad_usage():
    assert cli.run("lint", "nowhere.yaml").code == 2


def test_train_refuses_only_what_cannot_work_and_no_lint_overrides_that():
    def reaches_the_trainer(text, *flags):
        Path("c.yaml").write_text(text)
        return "does not exist" in cli.run("train", "c.yaml", "--trainer=no/such/python", *flags).err

    hopeless = GOOD.replace("128", "4096")
    assert not reaches_the_trainer(hopeless)
    assert reaches_the_trainer(hopeless, "--no-lint")
    assert reaches_the_trainer(hopeless, "--inference")
    assert reaches_the_trainer(GOOD.replace("ppo", "mappo") + "new_section: {a: 1}\n")


def test_it_loads_nothing_heavy():
    Path("c.yaml").write_text(GOOD)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mla_watch", "lint", "c.yaml"], capture_output=True
    )
    assert done.returncode == 0
    assert not re.search(rb"\| +(torch|mlagents|scipy|plotly)\b", done.stderr)


@pytest.mark.trainer
def test_the_real_parser_agrees_on_each_mistake(real_trainer):
    paths = [Path(f"{index}.yaml") for index in range(len(MISTAKES))]
    for path, (old, new, *_) in zip(paths, MISTAKES, strict=True):
        path.write_text(GOOD.replace(old, new), encoding="utf-8")
    shipped = list((ROOT / "config").glob("*.yaml"))
    assert accepted(real_trainer, paths + shipped) == [mistake[-1] for mistake in MISTAKES] + [True] * len(shipped)


@pytest.mark.trainer
def test_the_upgrade_command_works(real_trainer):
    assert "Add `use_recurrent: false`" in lint(OLD.replace("  use_recurrent: false\n", ""))[1][0]["fix"]
    _, (problem,) = lint(OLD)
    subprocess.run([real_trainer.python, "-c", problem["fix"].split('"')[1], "c.yaml", "new.yaml"], check=True)
    assert cli.run("lint", "new.yaml").code == 0


@pytest.mark.slow
@pytest.mark.trainer
@needs_shared_runs
def test_on_public_configs_it_blocks_none_that_the_trainer_accepts_and_explains_each_that_it_rejects(real_trainer):
    paths = sorted((SHARED / "runs").rglob("*.yaml"))
    verdicts = accepted(real_trainer, paths)
    assert 0 < sum(verdicts) < len(paths)
    for entry, is_accepted in zip(cli.run("lint", *paths, "--json").json["configs"], verdicts, strict=True):
        # The parser does not open demonstrations, which these configs came without.
        blocks = any(p["severity"] == "critical" and p["rule"] != "config-demo-path" for p in entry["problems"])
        assert not blocks if is_accepted else blocks or "refuses" in str(entry["problems"]), entry
