"""Trainer configs to lint: good ones, and the mistakes that users make in them."""

from pathlib import Path
from typing import NamedTuple

from mla_watch.launch.lint.config import lint_file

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
SIGNAL = "    reward_signals:\n      curiosity:\n        gamma: 0.99\n      extrinsic: {}\n    max_steps"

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


class Mistake(NamedTuple):
    """An edit of GOOD, the one finding that it gets, and whether the trainer's parser accepts the result."""

    old: str
    new: str
    rule: str
    severity: str
    line: int
    # What the message or the fix must hold.
    said: str
    is_accepted: bool

    @property
    def config(self):
        return GOOD.replace(self.old, self.new)


MISTAKES = [
    Mistake("128", "4096", "no-updates", "critical", 5, "Raise `buffer_size`", True),
    Mistake("2048", "600000", "no-updates", "critical", 6, "before its first update", True),
    Mistake("behavior: Seeker", "behavior: Seker", "curriculum", "warning", 19, "Did you mean 'Seeker'", True),
    Mistake("length: 100", "length: 0", "curriculum", "warning", 20, "one lucky episode", True),
    Mistake("freq: 10000", "freq: 200000", "few-summaries", "warning", 11, "about 5000", True),
    Mistake("    checkpoint_interval: 50000\n", "", "no-checkpoint", "note", 2, "about 25000", True),
    Mistake("    max_steps", SIGNAL, "strength", "warning", 11, "strength: 0.02", True),
    Mistake("    max_steps", "    init_path: a.pt\n    max_steps", "resume", "note", 10, "discards", True),
    Mistake("3e-4", "0", "bad-value", "warning", 7, "nothing can be learned", True),
    Mistake("3e-4", "0.3", "range", "note", 7, "1e-5 to 0.001", True),
    Mistake("batch_size", "batch_sise", "unknown-key", "warning", 5, "Did you mean `batch_size`", False),
    Mistake("hidden_units", "hiden_units", "unknown-key", "warning", 9, "ignores it", True),
    Mistake("      learning_rate", "    learning_rate", "unknown-key", "warning", 7, "under `hyperparameters`", False),
    Mistake("learning_rate: 3e-4", "tau: 0.1", "unknown-key", "warning", 7, "sac only", False),
    Mistake("ppo", "a2c", "unknown-key", "warning", 3, "newer trainer", False),
    Mistake("ppo", "mappo", "unknown-key", "note", 3, "came with ML-Agents 1.2", False),
    Mistake("ppo", "poca", "curriculum", "note", 18, "ignore group reward", True),
    Mistake(
        "    max_steps",
        "    reward_signals: {rnd: {strength: 0.01}}\n    max_steps",
        "no-extrinsic",
        "warning",
        10,
        "reward is ignored",
        True,
    ),
    Mistake("trainer_type", "trainer", "old-format", "warning", 3, "Rename it to `trainer_type`", False),
    Mistake(
        "    max_steps",
        "    num_update: 1\n    train_interval: 1\n    max_steps",
        "old-format",
        "warning",
        10,
        "steps_per_update` replaces",
        False,
    ),
    Mistake(
        "    max_steps",
        "      use_recurrent: true\n      memory_size: 32\n    max_steps",
        "old-format",
        "warning",
        10,
        "Memory is off",
        True,
    ),
    Mistake(
        "    max_steps",
        "      batch_size: 99999\n    max_steps",
        "unknown-key",
        "warning",
        10,
        "Move it under `hyperparameters`",
        True,
    ),
    Mistake("behaviors", "behaviours", "unknown-key", "warning", 1, "Did you mean `behaviors`", False),
    Mistake("behaviors:\n  Seeker:", "Seeker:", "indent", "critical", 1, "Add `behaviors:`", False),
    Mistake("    curriculum:\n", "", "indent", "critical", 14, "Add `curriculum:`", False),
    Mistake(
        "value: 2",
        "value: {sampler_type: multirangeuniform, sampler_parameters: {intervals: [7, 10]}}",
        "bad-value",
        "critical",
        23,
        "[[7.0, 10.0]]",
        False,
    ),
    Mistake("5.0e5", "500,000", "bad-value", "critical", 10, "Write 500000.", False),
    Mistake("3e-4", "0,0003", "bad-value", "critical", 7, "Write 0.0003.", False),
    Mistake("freq: 10000", "freq: 1e4", "bad-value", "critical", 11, "Write 10000.", False),
    Mistake("    trainer_type: ppo\n", "", "bad-value", "critical", 3, "no `trainer_type`", False),
    Mistake("          behavior: Seeker\n", "", "bad-value", "critical", 18, "`behavior` is missing", False),
    Mistake("value: 1", "value: '1.5'", "bad-value", "critical", 17, "Write 1.5, with no quotes", False),
    Mistake("trainer_type: ", "trainer_type:\xa0", "syntax", "critical", 3, "no-break space", False),
    Mistake("    max_steps", "\tmax_steps", "syntax", "critical", 10, "tab", False),
    Mistake("    max_steps", "<<<<<<< HEAD\n=======\n    max_steps", "syntax", "critical", 10, "merge conflict", False),
    Mistake("    max_steps", "    summary_freq: 5\n    max_steps", "duplicate-key", "warning", 12, "line 10", True),
    Mistake(GOOD, OLD, "old-format", "critical", 1, "upgrade_config", False),
    Mistake(GOOD, "", "bad-value", "critical", 1, "is empty", False),
]


def lint(text, encoding="utf-8"):
    """The findings on this text, as the file c.yaml."""
    Path("c.yaml").write_bytes(text.encode(encoding))
    return lint_file(Path("c.yaml"))
