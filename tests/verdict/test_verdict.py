import subprocess
import sys

import pytest

from mla_watch.model.logs.metrics import Metric
from mla_watch.rules.catalog import all_rules
from mla_watch.views.screens.explain import reference_page
from tests.support import cli
from tests.support.logs import (
    ENTROPY,
    LESSON,
    REWARD,
    ROOT,
    SHARED,
    collapsed,
    curriculum,
    flat,
    healthy,
    line,
    needs_shared_runs,
    write_run,
)

SKIPPED = "not applicable"


@pytest.mark.parametrize(
    ("curves", "flags", "answers", "next_step"),
    [
        (healthy(), [], ["yes", "yes", "yes", SKIPPED, SKIPPED], "levelled off"),
        (healthy() | {LESSON: [0] * 10 + [1] * 50}, ["--goal=reach"], ["yes"] * 5, "levelled off"),
        (healthy(3) | {LESSON: [0] * 3}, ["--goal=reach"], ["too early"] * 5, "train for longer"),
        (
            healthy() | {REWARD: line(0, 0.9, 39) + [0.9] * 21, "Policy/Learning Rate": line(3e-4, 0)},
            [],
            ["yes", "yes", "yes", SKIPPED, SKIPPED],
            "rate ran out",
        ),
        (collapsed(), ["--goal=survive"], ["no", "yes", "yes", "no", SKIPPED], "No model from before the fall"),
        (flat() | {ENTROPY: [1.4] + [0] * 59, LESSON: [0] * 60}, [], ["no", "yes", "no", SKIPPED, "no"], "`beta`"),
    ],
)
def test_the_questions_are_answered_in_order_with_one_thing_to_try(curves, flags, answers, next_step):
    write_run("r", curves, config=curriculum(0.5))
    verdict = cli.behavior("r", *flags)["verdict"]
    assert [answer["answer"] for answer in verdict["answers"]] == [*answers, SKIPPED]
    assert next_step in verdict["next_step"]
    shown = cli.run("check", "r", "--details", *flags).out
    places = [shown.index(answer["question"]) for answer in verdict["answers"][:5] if answer["answer"] != SKIPPED]
    assert places == sorted(places)
    assert shown.count(verdict["next_step"]) == 1


def test_explain_lists_and_explains_every_rule_and_graph():
    index = cli.run("explain").out
    for name, said in [
        *((rule.id, rule.summary) for rule in all_rules().values()),
        *((g.tag, g.healthy) for g in Metric),
    ]:
        assert name in index
        assert said in cli.run("explain", name).out


@pytest.mark.parametrize("name", [["Losses/Value", "Loss"], ["value loss"], ["Info/value_loss"]])
def test_a_graph_gets_its_meaning_shape_point_and_axis_by_any_name(name):
    shown = cli.run("explain", *name).out
    for part in ("predicts its own future reward", "Rises while", "since the previous summary", "decisions"):
        assert part in shown


def test_an_unknown_name_gets_the_nearest():
    done = cli.run("explain", "reward-colapse")
    assert done.code == 2
    assert "'reward-collapse'" in done.err


def test_the_rule_reference_is_current():
    """If not, run `python scripts/write_rule_reference.py`."""
    assert (ROOT / "docs/rules.md").read_text(encoding="utf-8") == reference_page()


@pytest.mark.slow
@needs_shared_runs
def test_the_rules_meet_their_targets_on_labelled_public_runs():
    command = f"'{sys.executable}' -m mla_watch"
    scored = subprocess.run([sys.executable, SHARED / "score.py", "--command", command], capture_output=True, text=True)
    assert scored.returncode == 0, scored.stdout + scored.stderr
