"""Games with known endings and computed rewards, through the ledger and its curves, with and without their source."""

import math
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pytest

from mla_watch.in_trainer.inspection.endings import tally_tags as tags
from mla_watch.in_trainer.inspection.endings.ledger import Ledger
from mla_watch.measures.breakdown import break_down
from mla_watch.measures.curves import Curve
from mla_watch.measures.goals import is_told_by_rewards
from mla_watch.measures.tallies import Tallies
from mla_watch.measures.tracing import Sources
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.location import Location
from mla_watch.model.logs.tally import Tally
from mla_watch.model.project.facts import RewardLine

PERIOD, LONGEST = 5, 60
SEEDS = range(2)


@dataclass
class Exit:
    """A way to end. `reward` is a constant, or a function of the chance and the share of the time that has passed."""

    name: str
    weight: float
    reward: object = 0
    bounds: tuple = (None, None)
    call: str = "AddReward"
    is_time_out: bool = False
    # The shaping of its last decision, where that is not as any other's.
    last_shaping: object = None


@dataclass
class Game:
    exits: list
    # The weight of Max Step, the reward of each physics step, and the computed reward of a decision.
    max_step: float = 0
    step: float = -0.001
    shaping: object = None
    wins: tuple = ("Goal",)
    # Whether there must be a rate, and a row for each ending: with the source, and without it.
    rated: tuple = (True, True)
    apart: tuple = (True, True)


def timed_goal(chance, time):
    return 1 - time * 0.5


def normal(spread, mean=0.0):
    return lambda chance: chance.gauss(mean, spread)


def moving(chance):
    """The reward for coming closer, which the speed bounds."""
    return 0.4 * math.cos(chance.uniform(0, math.pi))


def at_speed(chance):
    return chance.uniform(0.3, 0.4)


def goal(reward, weight=5, **more):
    return Exit("Goal", weight, reward, **more)


TIMED = goal(timed_goal, bounds=(0.5, 1))
WALL = Exit("Wall", 3, -1)
LOST = Exit("Lost", 2)
CLOCK = Exit("Clock", 4, is_time_out=True)
NO_RATE = {"rated": (False, False), "apart": (False, False)}
GAMES = {
    "computed goal": Game([TIMED, WALL, LOST], max_step=2),
    "computed goal, no step cost": Game([TIMED, WALL], step=0),
    "computed goal of few values": Game([goal(lambda c, t: c.choice((0.95, 0.9525, 0.955)), bounds=(0, 1)), WALL]),
    "computed goal down to nothing": Game([goal(lambda c, t: 1 - t, bounds=(0, 1)), WALL], max_step=2),
    "computed goal and penalty": Game([TIMED, Exit("Wall", 3, lambda c, t: -0.2 - c.random(), (None, -0.2))]),
    "computed, signs unknown": Game([goal(timed_goal), Exit("Wall", 3, lambda c, t: -0.5 - c.random())]),
    "computed goal, light shaping": Game([TIMED, WALL, LOST], shaping=normal(0.01)),
    "computed goal, some shaping": Game([TIMED, WALL, LOST], shaping=normal(0.05, 0.02)),
    "+0.9 in shaping": Game([goal(0.9), WALL, LOST], shaping=normal(0.2), rated=(False, False), apart=(False, False)),
    "+0.9 in shaping, Max Step": Game([goal(0.9), WALL], max_step=3, shaping=normal(0.2)),
    "+0.9 in even shaping": Game([goal(0.9), WALL, LOST], shaping=lambda c: c.uniform(-0.2, 0.2)),
    "+1.3 in shaping": Game([goal(1.3), Exit("Wall", 3, -2), LOST], shaping=normal(0.2)),
    "bounded shaping": Game(
        [goal(0.9, last_shaping=at_speed), Exit("Wall", 3, -0.5, last_shaping=lambda c: -at_speed(c))], 2, 0, moving
    ),
    "failure at full speed": Game(
        [goal(1, last_shaping=at_speed), Exit("Lost", 5, last_shaping=at_speed)], shaping=moving
    ),
    "failure at full speed, small goal": Game(
        [goal(0.2, last_shaping=at_speed), Exit("Lost", 5, last_shaping=at_speed)], shaping=moving, **NO_RATE
    ),
    "rare goal": Game([goal(timed_goal, 0.3, bounds=(0.5, 1)), WALL, LOST], max_step=4, shaping=normal(0.02)),
    "rare goal in shaping": Game([goal(1.3, 0.5), LOST], max_step=4, shaping=normal(0.2)),
    "two penalties in shaping": Game([goal(1), WALL, Exit("Pit", 2, -0.3)], shaping=normal(0.02)),
    "goal lost in shaping": Game([goal(0.3), LOST], shaping=normal(0.2), **NO_RATE),
    "goal half lost in shaping": Game([goal(0.55), LOST], shaping=normal(0.2), **NO_RATE),
    "shaping dwarfs the goal": Game([goal(1), WALL], max_step=2, shaping=normal(1, 1), **NO_RATE),
    "SetReward in shaping": Game([goal(0.5, call="SetReward"), LOST], shaping=normal(0.2)),
    "shaping with long tails": Game([goal(2), LOST], shaping=lambda c: c.expovariate(20) * c.choice((-1, 1))),
    "shaping on a grid": Game([goal(1), WALL], max_step=2, step=0, shaping=lambda c: c.choice((-0.1, 0, 0.1))),
    "paid for each step forward": Game(
        [goal(1, last_shaping=lambda c: 0.025), Exit("Wall", 3, -1, last_shaping=lambda c: 0.005 * c.randrange(6))],
        step=0,
        shaping=lambda c: c.choice((0, 0, 0.025)),
    ),
    "failure paid by shaping": Game([goal(2), Exit("Lost", 5)], shaping=lambda c: c.uniform(0.1, 0.3)),
    "never reached": Game([goal(1, 0), WALL], max_step=5, shaping=normal(0.01, 0.02), rated=(True, False)),
    "never reached, computed": Game([goal(timed_goal, 0, bounds=(0.5, 1)), LOST], max_step=5, rated=(True, False)),
    "never reached, paid for nearing": Game(
        [goal(1, 0), WALL],
        5,
        0,
        shaping=lambda c: c.choice((0.01, 0.01, -0.01)),
        rated=(True, False),
        apart=(True, True),
    ),
    "goal pays a count": Game([goal(lambda c, t: c.randint(1, 5), bounds=(0, None)), WALL], max_step=2, step=0),
    "crash pays progress": Game([goal(1, 0), Exit("Crash", 5, lambda c, t: 0.2 * c.random(), (0, 0.2))], **NO_RATE),
    "score of either sign": Game([Exit("End", 5, lambda c, t: c.uniform(-1, 1))], wins=(), **NO_RATE),
    "fall costs less than a step pays": Game([Exit("Fall", 3, -0.3)], 5, step=0.1, wins=("Max Step",), **NO_RATE),
    "never reached, paid now and then": Game(
        [goal(1, 0), WALL], 5, 0.002, shaping=lambda c: c.random() * 0.2 * (c.random() < 0.06), rated=(True, False)
    ),
    "two failures with one value": Game([goal(1), WALL, Exit("Pit", 2, -1)], apart=(False, False)),
    "consolation": Game([goal(1), Exit("Near", 4, 0.1), WALL]),
    "only consolation": Game([goal(1, 0), Exit("Clock", 4, 0.2, is_time_out=True), WALL], rated=(True, False)),
    "lesser prize": Game([goal(1), Exit("Near", 4, 0.5)], rated=(False, False)),
    "score at time-out": Game([goal(1), Exit("Clock", 4, lambda c, t: 0.4 * c.random(), (0, 0.4), is_time_out=True)]),
    "computed goal and score": Game(
        [TIMED, Exit("Clock", 4, lambda c, t: 0.4 * c.random(), (0, 0.4), is_time_out=True)], **NO_RATE
    ),
    "goal, steps pay, time-out": Game([goal(1), CLOCK, WALL], step=0.01),
    "survival": Game([WALL], max_step=5, step=0.02, wins=("Max Step",)),
    "survival, steps pay much": Game([WALL], max_step=5, step=0.1, wins=("Max Step",)),
    "survival by the clock": Game([WALL, CLOCK], step=0.02, wins=("Clock",)),
    "survival, no penalty": Game([LOST, CLOCK], step=0.02, wins=("Clock",), rated=(True, False)),
    "survival in shaping": Game([WALL], 5, 0.02, normal(0.01), wins=("Max Step",), rated=(True, False)),
    "group goal": Game([goal(timed_goal, bounds=(0.5, 1), call="AddGroupReward"), WALL], max_step=2),
}


def sources_of(game):
    lines = []

    def add(name, call, value, timing, ends, **more):
        lines.append(RewardLine(name, Location("Agent.cs", len(lines) + 1), call, value, timing, ends, **more))

    if game.step:
        add("Time", "AddReward", game.step, "step", False)
    if game.shaping:
        add("Shaping", "AddReward", None, "step", False)
    for way in game.exits:
        value = None if callable(way.reward) else way.reward
        call = "EndEpisode" if value == 0 else way.call
        add(way.name, call, value, "event", True, low=way.bounds[0], high=way.bounds[1], is_time_out=way.is_time_out)
    return Sources(tuple(lines), PERIOD, max_step=PERIOD * LONGEST if game.max_step else 0)


def play(game, chance):
    """The name of an episode's ending, and its rewards."""
    (way,) = chance.choices([*game.exits, None], [*(way.weight for way in game.exits), game.max_step])
    is_whole = not way or way.is_time_out
    steps = PERIOD * LONGEST if is_whole else chance.randrange(2 * PERIOD, PERIOD * (LONGEST - 1))
    held = [PERIOD] * ((steps - 1) // PERIOD) + [(steps - 1) % PERIOD + 1]
    rewards = [game.step * count + (game.shaping(chance) if game.shaping else 0) for count in held]
    if way and way.last_shaping:
        rewards[-1] = way.last_shaping(chance)
    if way:
        amount = way.reward(chance, steps / PERIOD / LONGEST) if callable(way.reward) else way.reward
        rewards[-1] = amount if way.call == "SetReward" else rewards[-1] + amount
    return way.name if way else "Max Step", np.float32(rewards).tolist()


def train(game, seed, episodes=25, summaries=8):
    """The curves of a run, and the true endings of each summary."""
    chance, ledger, logged, points, truth = random.Random(seed), Ledger(), set(), defaultdict(list), []
    step = 0
    for _ in range(summaries):
        played = [play(game, chance) for _ in range(episodes)]
        for name, rewards in played:
            ledger.add(0, rewards, True, name == "Max Step")
        step += episodes * LONGEST // 3
        truth.append([name for name, _ in played])
        for tag, value in tags.tagged(ledger.tally("summary"), {}, "reach", logged).items():
            points[tag].append((step, value))
    return {tag: Curve(*map(np.array, zip(*pairs, strict=True))) for tag, pairs in points.items()}, truth


def faults(game, seed, **size):
    """What is wrong with the rows and the rate of a game, with its source and without."""
    curves, truth = train(game, seed, **size)
    tallies = Tallies(curves)
    half = len(truth) // 2
    now, first = tallies.between(half, len(truth)), tallies.between(0, half)
    latest = Counter(name for summary in truth[half:] for name in summary)
    true_rate = sum(latest[name] for name in game.wins) / latest.total()
    endings = len({name for summary in truth for name in summary})
    found = []
    for sources, is_rated, is_apart in zip((sources_of(game), Sources()), game.rated, game.apart, strict=True):
        made = break_down(now, first, sources, BehaviorWatchConfig(), seen=list(tallies.shares))
        rows = [(row.name, round(row.share, 2)) for row in made.endings]
        assert (made.success_rate is None) == (made.why_no_rate is not None)
        if len(rows) > endings or (is_apart and len(rows) < endings):
            found.append(("rows", bool(sources.lines), rows))
        if made.success_rate is None:
            if is_rated:
                found.append(("no rate", bool(sources.lines), made.why_no_rate, rows))
        elif abs(made.success_rate - true_rate) > 0.05 or (true_rate and not made.success_rate):
            found.append(("rate", bool(sources.lines), made.success_rate, true_rate, rows))
    # A graph cannot be taken back, so the episodes of its first summary may keep another label.
    graphs = {label: float(shares.mean()) for label, shares in tallies.shares.items() if shares[1:].mean() > 0.02}
    if len(graphs) > endings and game.apart[1]:
        found.append(("graphs", graphs))
    if tags.SUCCESS in curves and is_told_by_rewards(sources_of(game)):
        graph = curves[tags.SUCCESS]
        true_rates = dict(zip(tallies.steps, (np.isin(names, game.wins).mean() for names in truth), strict=True))
        error = np.mean(graph.values - [true_rates[step] for step in graph.steps])
        if abs(error) > 0.05:
            found.append(("graph of the rate", error))
    return found


@pytest.mark.parametrize("name", GAMES)
def test_no_ending_is_split_and_the_rate_is_true_or_absent(name):
    assert [fault for seed in SEEDS for fault in faults(GAMES[name], seed)] == []


def judged(name, has_source=True, **options):
    tallies = Tallies(train(GAMES[name], seed=0, summaries=4)[0])
    sources = sources_of(GAMES[name]) if has_source else Sources()
    return break_down(*tallies.latest(), sources, BehaviorWatchConfig(**options), seen=list(tallies.shares))


@pytest.mark.parametrize(
    ("name", "has_source", "task", "why_no_rate"),
    [
        ("survival", True, "survive", None),
        ("survival", False, "survive", None),
        ("survival in shaping", False, None, "no goal known"),
        ("never reached", True, "reach", None),
        ("never reached", False, None, "no goal known"),
        ("never reached, paid for nearing", False, None, "no goal known"),
        ("goal lost in shaping", True, "reach", "goal hidden"),
        ("lesser prize", False, "reach", "goal like a failure"),
    ],
)
def test_the_task_is_known_or_the_missing_rate_has_its_reason(name, has_source, task, why_no_rate):
    made = judged(name, has_source)
    assert (made.task, made.why_no_rate) == (task, why_no_rate)


@pytest.mark.parametrize(("fall", "task"), [(WALL, "survive"), (LOST, None)])
def test_a_computed_pay_for_each_step_is_survival_only_if_every_ending_is_a_penalty(fall, task):
    game = Game([fall], max_step=5, step=0, shaping=lambda chance: chance.uniform(0, 0.05))
    shaping, ending = sources_of(game).lines
    sources = replace(sources_of(game), lines=(replace(shaping, low=0), ending))
    tallies = Tallies(train(game, seed=0, summaries=2)[0])
    assert break_down(*tallies.latest(), sources, BehaviorWatchConfig()).task == task


def test_a_goal_that_is_never_reached_has_its_line():
    made = judged("never reached, computed")
    assert (made.success_rate, [line.name for line in made.goal_lines]) == (0, ["Goal"])


def test_episodes_under_way_withhold_a_rate_only_if_the_goal_has_been_reached():
    tally = Tally(100, 30, {"Max Step": 0.9}, {"Max Step": 0}, unfinished=0.1)
    sources = sources_of(GAMES["never reached"])
    assert break_down(tally, None, sources, BehaviorWatchConfig()).success_rate == 0
    assert break_down(tally, None, sources, BehaviorWatchConfig(), seen=["+1"]).why_no_rate == "episodes still running"


def test_the_user_settles_what_the_rewards_cannot():
    assert judged("lesser prize", success=("Goal", "Near")).success_rate == pytest.approx(1)
    assert judged("survival in shaping", has_source=False, goal="survive").success_rate > 0.5


def test_a_constant_in_shaping_has_the_value_of_its_line_or_none():
    assert judged("+1.3 in shaping").endings[0].reward == 1.3
    assert judged("+1.3 in shaping", has_source=False).endings[0].reward is None


def test_computed_parts_go_to_their_lines():
    made = judged("computed goal, some shaping")
    parts = {part.name: part.per_episode for part in made.parts}
    assert set(parts) == {"Goal", "Wall", "Shaping", "each step"}
    assert parts["Shaping"] == pytest.approx(0.02 * made.tally.decisions, abs=0.08)
    assert parts["Goal"] == pytest.approx(0.75 * made.success_rate, abs=0.04)


@pytest.mark.parametrize("has_source", [True, False])
@pytest.mark.parametrize(
    ("name", "shares", "noise", "rows", "rate"),
    [
        ("computed goal", {"+0.9": 0.1, "+0.95": 0.2, "+0.87": 0.1, "other reward": 0.4, "-1": 0.2}, 0, 2, 0.8),
        ("+1.3 in shaping", {"+2": 0.1, "+1": 0.5, "no reward": 0.4}, 0.45, 1, None),
        ("+0.9 in shaping", {"no reward": 1}, 0.64, 1, None),
    ],
)
def test_the_endings_that_earlier_releases_split_are_joined(name, shares, noise, rows, rate, has_source):
    tally = Tally(200, 30, shares, dict.fromkeys(shares, 0.5), noise=noise)
    made = break_down(tally, None, sources_of(GAMES[name]) if has_source else Sources(), BehaviorWatchConfig())
    assert (len(made.endings), made.success_rate) == (rows, pytest.approx(rate))
