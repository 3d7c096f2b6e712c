"""Two faults in one run: the verdict leads with the one that explains, or outweighs, the other."""

import json
from pathlib import Path

import pytest

from mla_watch.rules.catalog import all_rules
from mla_watch.runs.records.journal import Journal, JournalEntry
from mla_watch.verdict.causes import TABLE
from tests.support import cli
from tests.support.inspection import Roller, played, write_inspected_run
from tests.support.logs import (
    ENTROPY,
    EVERY,
    LENGTH,
    LESSON,
    REWARD,
    VALUE_LOSS,
    collapsed,
    curriculum,
    flat,
    healthy,
    histogram,
    learning,
    line,
    noisy,
    ppo,
    write_run,
)

KL = "Watch/Approx KL"
EXCEPTION = {"kind": "exception", "text": "NullReferenceException", "place": "Roller.OnEpisodeBegin", "count": 900}
INSTANT = [{"kind": "penalty", "count": 900, "reward": -1, "length": 1, "last_reward": -1}]


def fine_record():
    return played(Roller)[-1]


class Run:
    """A flat run of a game with no mistake. Each method plants one fault."""

    def __init__(self):
        self.curves, self.settings, self.config = flat(), ppo(), None
        self.record, self.later_record, self.resumed_at, self.has_failed = fine_record(), None, None, False
        self.sensor, self.histograms = self.record["sensors"][0], b""

    def write(self):
        cut = self.resumed_at or 60
        records = [self.record | {"step": 8000}, *([self.later_record] if self.later_record else [])]
        before = {tag: values[:cut] for tag, values in self.curves.items()}
        with write_inspected_run("r", before, records, self.settings, config=self.config).open("ab") as log:
            log.write(self.histograms)
        if self.resumed_at:
            after = {tag: values[cut:] for tag, values in self.curves.items()}
            write_run("r", after, self.settings, launch=2, first=cut + 1)
        if self.has_failed:
            Path("results/r/mla_watch").mkdir()
            journal = Journal(Path("results/r"))
            journal.add(JournalEntry("end", "It failed.", ending="failed"))
            journal.flush()

    def failed(self):
        self.has_failed = True

    def no_updates(self):
        del self.curves[VALUE_LOSS]

    def exception(self):
        self.record["unity_log"] = [EXCEPTION]

    def rewards_stop(self):
        self.record["changes"] = [{"kind": "rewards", "step": 5000}]

    def instant_episodes(self):
        self.record["endings"] = INSTANT
        self.record["rewards"] |= {"low": -1, "high": -1, "usual": -1}

    def no_episode_yet(self):
        self.curves[REWARD], self.curves[LENGTH], self.record["endings"] = [], [], []

    def blank_camera(self):
        blank = {"low": [0], "high": [0], "mean": [0], "std": [0], "changes": False, "changes_in_episode": False}
        self.record["sensors"].append({"name": "Camera", "shape": [3, 20, 20], "is_camera": True, **blank})

    def hopeless_rate(self):
        self.curves[KL], self.settings["hyperparameters"]["learning_rate"] = [1e-9] * 60, 1e-7

    def huge_observations(self, size=300):
        self.sensor["low"][0], self.sensor["high"][0], self.sensor["std"][0] = -size, size, size / 2

    def large_observations(self):
        self.huge_observations(33)

    def lesson_went_back(self):
        self.curves[LESSON] = [1] * 5 + [0] * 55

    def loss_explodes(self):
        self.curves[VALUE_LOSS] = [0.01] * 45 + [50] * 15

    def no_exploration(self):
        self.curves[ENTROPY] = [1.4] + [0] * 59

    def fall(self):
        self.curves[REWARD] = collapsed()[REWARD]

    def fall_at_a_resume(self):
        self.fall()
        self.resumed_at = 40

    def climbing_back(self):
        self.curves[REWARD] = noisy(learning()[:32] + line(-0.6, 0.2, 28))

    def decline_that_mends(self):
        self.curves[REWARD] = noisy(line(0, -0.9, 32) + line(-0.9, -0.5, 28))

    def observations_change(self):
        self.later_record = fine_record() | {"step": 55_000}
        self.sensor["std"][0], self.later_record["sensors"][0]["mean"][0] = 0.1, 4

    def elo_falls(self):
        self.curves["Self-play/ELO"] = line(1200, 900)

    def decline(self):
        self.curves[REWARD] = noisy(line(0, -0.9))

    def unusual_rate(self):
        self.settings["hyperparameters"]["learning_rate"] = 0.01

    def high_bonus(self):
        self.settings["hyperparameters"]["beta"] = 0.1

    def extreme_bonus(self):
        self.settings["hyperparameters"]["beta"] = 1

    def entropy_stuck(self):
        self.curves[ENTROPY] = [1.4] * 60

    def curiosity_drowns(self):
        self.curves |= {"Policy/Curiosity Reward": [9] * 60, "Policy/Extrinsic Reward": [0.1] * 60}

    def few_updates(self):
        self.curves[VALUE_LOSS] = ([None] * 11 + [0.01]) * 5

    def one_episode_a_summary(self):
        rewards = enumerate(self.curves[REWARD], 1)
        self.histograms = b"".join(histogram(f"{REWARD}_hist", at * EVERY, [reward]) for at, reward in rewards)

    def lesson_needs_own_reward(self):
        self.curves["Environment/Group Cumulative Reward"] = self.curves[REWARD]
        self.curves[REWARD], self.curves[LESSON], self.config = [0] * 60, [0] * 60, curriculum(0.3)

    def zeros(self):
        for key in ("low", "high", "mean", "std"):
            self.sensor[key] += [0, 0]
        self.sensor["shape"] = [6]

    def unpredictable_reward(self):
        self.record["reward_auc"] = 0.5

    def same_reward(self):
        self.curves[REWARD] = [0.1] * 60

    def learns(self):
        self.curves = healthy()

    def still_rising(self):
        self.curves[REWARD] = noisy(line(0, 0.9))

    def did_better(self):
        self.curves[REWARD] = noisy(learning()[:47] + line(0.9, 0.6, 13))

    def lessons_left(self):
        self.curves[LESSON], self.config = [0] * 60, curriculum(2, measure="progress")


def verdict_on(*faults):
    run = Run()
    for fault in faults:
        getattr(run, fault)()
    run.write()
    return cli.behavior("r")["verdict"]


USUAL_RATE = {"hyperparameters.learning_rate": 3e-4}
USUAL_BONUS = {"hyperparameters.beta": 0.005}
NORMALIZE = {"network_settings.normalize": True}
NO_EDIT = {}
# What the verdict leads with, its advice, and the faults. They go down the table, a pair for each step.
# The advice is its edits of the config, or some of its words where only those tell a rule's cases apart.
PAIRS = [
    (None, "launch failed", "failed no_updates"),
    ("no-updates", NO_EDIT, "no_updates exception"),
    ("game-errors", NO_EDIT, "exception rewards_stop"),
    ("game-changed", NO_EDIT, "rewards_stop instant_episodes"),
    ("episodes-instant", NO_EDIT, "instant_episodes blank_camera"),
    ("observation-constant", NO_EDIT, "blank_camera hopeless_rate"),
    ("update-size", USUAL_RATE, "hopeless_rate huge_observations"),
    ("observation-scale", NORMALIZE, "huge_observations lesson_went_back"),
    ("observation-scale", NORMALIZE, "huge_observations no_episode_yet"),
    ("no-episodes", "not reached it yet", "no_episode_yet lesson_went_back"),
    ("reward-collapse", "at the resume", "fall_at_a_resume loss_explodes"),
    ("value-loss-spike", {"hyperparameters.learning_rate": 1e-4}, "loss_explodes no_exploration"),
    ("entropy-collapse", USUAL_BONUS, "no_exploration decline_that_mends"),
    ("reward-collapse", "climbing back", "climbing_back observations_change"),
    ("reward-collapse", "observations changed", "fall observations_change"),
    ("reward-collapse", "observations changed", "fall observations_change extreme_bonus entropy_stuck"),
    ("entropy-stuck", USUAL_BONUS, "fall extreme_bonus entropy_stuck"),
    ("reward-collapse", "No model from before the fall", "fall high_bonus entropy_stuck"),
    ("elo-falling", NO_EDIT, "elo_falls high_bonus entropy_stuck"),
    ("reward-flat", USUAL_RATE, "unusual_rate high_bonus entropy_stuck"),
    ("intrinsic-dominates", "`strength`", "curiosity_drowns high_bonus"),
    ("reward-flat", USUAL_BONUS, "high_bonus few_updates"),
    ("reward-flat", USUAL_BONUS, "high_bonus lesson_needs_own_reward"),
    ("lesson-stuck", "`measure: progress`", "lesson_needs_own_reward few_updates"),
    ("reward-flat", "only 5 updates", "few_updates large_observations"),
    ("observation-scale", NORMALIZE, "large_observations unpredictable_reward"),
    ("observation-uninformative", NO_EDIT, "unpredictable_reward zeros"),
    ("observation-constant", "Space Size", "zeros same_reward"),
    ("reward-flat", "same value", "same_reward"),
    ("reward-flat", "cause is unknown", "entropy_stuck"),
    ("reward-collapse", "cause is unknown", "decline entropy_stuck"),
    ("entropy-stuck", USUAL_BONUS, "did_better high_bonus entropy_stuck"),
    (None, "mostly luck", "still_rising few_updates one_episode_a_summary"),
    (None, "still rising", "still_rising few_updates"),
    (None, "only 5 updates", "did_better few_updates"),
    (None, "did better", "did_better lessons_left"),
    (None, "lessons left", "learns lessons_left"),
    # A fact against a guess, further apart.
    ("update-size", USUAL_RATE, "hopeless_rate large_observations"),
    ("reward-flat", "only 5 updates", "few_updates zeros"),
    ("reward-collapse", "No model from before the fall", "fall zeros"),
]


@pytest.mark.parametrize(("cause", "advice", "faults"), PAIRS)
def test_the_verdict_leads_with_the_more_telling_fault(cause, advice, faults):
    verdict = verdict_on(*faults.split())
    assert verdict["cause"] == cause
    if isinstance(advice, dict):
        assert {change["key"]: change["to"] for change in verdict["changes"]} == advice
    else:
        assert advice in verdict["next_step"]


@pytest.mark.parametrize("faults", ["learns high_bonus entropy_stuck", "learns few_updates one_episode_a_summary"])
def test_a_crashed_rule_beats_any_advice_that_is_no_warning(faults, monkeypatch, caplog):
    monkeypatch.setattr("mla_watch.rules.curves.reward.may_have_fallen", None)
    assert "crashed" in verdict_on(*faults.split())["next_step"]
    caplog.clear()


def test_a_warning_that_explains_nothing_still_beats_a_crashed_rule(monkeypatch, caplog):
    monkeypatch.setattr("mla_watch.rules.curves.reward.may_have_fallen", None)
    Path("mla-watch.yaml").write_text(f"rules: [{{id: own, tag: {REWARD}, above: 0.5}}]")
    assert verdict_on("learns")["cause"] == "own"
    caplog.clear()


def test_a_guess_explains_no_fact():
    verdict_on("hopeless_rate", "large_observations")
    followers = {alert["rule"]: alert["symptom_of"] for alert in cli.alerts("r") if alert["resolved_step"] is None}
    assert (followers["update-size"], followers["reward-flat"]) == (None, "update-size")
    assert {alert["evidence"] for alert in cli.alerts("r", rule="observation-scale")} == {"suspected"}


def test_the_table_names_only_rules_that_exist():
    names = {name for row in TABLE for entry, explained in row.entries.items() for name in (entry, *explained)}
    assert {name.partition("/")[0] for name in names if "*" not in name} - all_rules().keys() == {"next"}


def test_two_findings_of_one_rule_in_two_files_both_stay_open():
    write_run("r", healthy())
    found = {"rule": "demo-empty", "severity": "warning", "line": 0, "key": "", "message": "Empty.", "fix": "Record."}
    problems = [found | {"location": {"path": path, "line": 0}} for path in ("a.demo", "b.demo")]
    Path("results/r/mla_watch").mkdir()
    launch = {"format": 1, "config": {}, "arguments": [], "options": {}, "started": 0, "problems": problems}
    Path("results/r/mla_watch/launch-0001.json").write_text(json.dumps(launch))
    assert [alert["location"]["path"] for alert in cli.alerts("r", rule="demo-empty")] == ["a.demo", "b.demo"]
