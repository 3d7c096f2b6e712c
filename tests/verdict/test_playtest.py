"""What the experiments of a playtest measured becomes findings. No game is played here."""

from dataclasses import replace

import pytest

from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.logs.tally import Tally
from mla_watch.model.playtest import AtTimeScale, HeldAction, MeasuredBehavior, Measures, PlainPlay, Signal, Stillness
from mla_watch.verdict.monitor import ResolvedConfig
from mla_watch.verdict.playtest import judge
from tests.rules.game.games import Drifting, Frozen
from tests.support.inspection import Roller, played

WORKS = HeldAction(tries=8000, p=0.0, is_clear=True, changes=(Signal("Vector", 0),))
DEAD = HeldAction(tries=8000, p=0.5)
USED_UP = replace(WORKS, has_stopped=True, later_tries=3000)
SAME = AtTimeScale(20, decisions=4000, differs=False)
SLOWER = replace(SAME, differs=True, ratio=5, change=Signal("Vector", 0))
LEAPING = replace(SLOWER, stillness=Stillness(at_1=0, at_scale=0.8))


def play(returns, game=None):
    """A hundred episodes, shared evenly among the endings whose mean rewards are given."""
    shares = dict.fromkeys(returns, 1 / len(returns))
    tally = Tally(episodes=100, decisions=40, shares=shares, returns=returns)
    return PlainPlay(4000, 0, tally, tally, later_decisions=4000, inspections=played(game) if game else [])


def judged(second=WORKS, time_scale=SAME, random=None, idle=-0.4, game=Roller, **options):
    """The result for a fine game, but for what is given."""
    measured = MeasuredBehavior(
        name="Roller",
        agents=1,
        decisions=20_000,
        sensors={"Vector": (4,)},
        continuous=2,
        branches=(),
        actions=(WORKS, second),
        random=play(random or {"+1": 0.8, "Max Step": -0.4}, game),
        idle=play({"Max Step": idle}),
        time_scales=(time_scale,),
    )
    return judge(measured, Measures("finished"), ResolvedConfig(watch_config=BehaviorWatchConfig(**options)), ())


def found(**changed):
    return [(finding.rule, finding.kind, finding.subject) for finding in judged(**changed).findings]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"second": DEAD}, ("action-no-effect", "warning", "ContinuousActions[1]")),
        ({"second": USED_UP}, ("action-stops-working", "warning", "ContinuousActions[1]")),
        ({"time_scale": SLOWER}, ("time-scale", "warning", None)),
        ({"time_scale": LEAPING}, ("time-scale", "warning", None)),
        ({"idle": 4}, ("loitering-pays", "warning", None)),
        ({"random": {"-1": -1.2, "Max Step": -0.4}, "success": (1.0,)}, ("reward-never-found", "suspect", None)),
    ],
)
def test_each_experiment_names_its_mistake_and_no_other(changed, expected):
    assert found(**changed) == [expected]


@pytest.mark.parametrize(
    "changed",
    [
        {},
        {"second": replace(DEAD, tries=500)},
        {"second": replace(DEAD, p=0.02)},
        {"time_scale": replace(SLOWER, differs=None)},
        {"idle": 0.5},
    ],
)
def test_what_is_fine_or_unsettled_is_not_accused(changed):
    assert found(**changed) == []


def test_the_experiment_overrules_watched_play():
    assert found(game=Drifting, strict=True) == []


def test_a_blind_agent_has_no_dead_action():
    result = judged(second=DEAD, game=Frozen)
    assert [finding.rule for finding in result.findings] == ["observation-constant"]
    assert [action.has_effect for action in result.actions] == [True, None]


def test_the_users_options_apply_and_warnings_come_first():
    faults = {"second": DEAD, "time_scale": SLOWER, "idle": 4}
    preferred = found(**faults, severities={"action-no-effect": "note"}, ignore=frozenset({"loitering-pays"}))
    assert [(rule, kind) for rule, kind, _ in preferred] == [("time-scale", "warning"), ("action-no-effect", "note")]
