from collections import Counter
from pathlib import Path

import pytest

from mla_watch.measures.breakdown import break_down
from mla_watch.measures.tracing import Sources
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.logs.tally import Tally
from mla_watch.sources.project.reader import read_project
from tests.support import cli
from tests.support.logs import healthy, write_run
from tests.support.rewards import tally_curves
from tests.support.unity import USINGS, UnityProject


def parking(episode, chance, summary):
    episode.add("each step", -0.001)
    roll = chance.random()
    if roll < 0.0005 * (summary + 1):
        episode.end("+1", 1)
    elif roll > 0.996:
        episode.end("-0.5", -0.5)
    elif 0.5 < roll < 0.503:
        episode.add("+0.2", 0.2)


def shaped(episode, chance, summary):
    episode.add("Distance", chance.gauss(0.001, 0.002))
    parking(episode, chance, summary)


def timed(episode, chance, summary):
    if (roll := chance.random()) < 0.004:
        episode.end("other reward", 1 + chance.random())
    elif roll > 0.996:
        episode.end("-1", -1)


def balancing(episode, chance, summary):
    episode.add("each step", 0.02)
    if chance.random() < 0.004:
        episode.end("no reward")


def judged(game, *flags, **more):
    curves, truth = tally_curves(game, **more)
    write_run("r", curves)
    return cli.behavior("r", *flags), truth


def latest(truth, found):
    """The episodes of as many of the last summaries as give the shares that were found."""
    shares = {each["name"]: each["share"] for each in found["endings"] if each["share"]}
    for end in (len(truth), len(truth) - 1):
        for start in range(end):
            episodes = [each for summary in truth[start:end] for each in summary]
            counts = Counter(each.ending for each in episodes)
            if shares == pytest.approx({name: count / len(episodes) for name, count in counts.items()}, abs=1e-6):
                return episodes
    pytest.fail(f"No stretch of episodes ended as {shares}")


@pytest.mark.parametrize(("game", "computed"), [(parking, ()), (balancing, ()), (timed, ("other reward",))])
def test_with_no_project_endings_and_parts_are_named_by_value(game, computed):
    found, truth = judged(game)
    episodes, expected = latest(truth, found), Counter()
    for episode in episodes:
        expected.update(
            {"not traced" if a in computed else a: b / len(episodes) for a, b in episode.parts.items() if b}
        )
    parts = Counter()
    for each in found["reward_parts"]:
        parts[each["name"]] += each["per_episode"]
    assert parts == pytest.approx(expected, abs=0.01)
    for ending in found["endings"]:
        returns = [sum(each.parts.values()) for each in episodes if each.ending == ending["name"]]
        assert ending["return"] == pytest.approx(sum(returns) / len(returns), abs=1e-3)


def test_success_is_a_positive_ending_unless_the_user_says_otherwise():
    found, _ = judged(parking)
    goal, wall, clock = found["endings"]
    assert (goal["reward"], wall["reward"], clock["reward"]) == (1, -0.5, None)
    assert found["success_rate"] == goal["share"] > goal["share_at_first"] + 0.15
    assert cli.behavior("r", "--goal=survive")["success_rate"] == pytest.approx(goal["share"] + clock["share"])
    for written, share in (("-0.5", wall["share"]), ("[max step]", clock["share"])):
        Path("mla-watch.yaml").write_text(f"success: {written}\n")
        assert cli.behavior("r")["success_rate"] == share


def test_a_game_with_no_such_ending_has_no_rate_and_an_old_run_has_nothing():
    assert judged(balancing)[0]["success_rate"] is None
    write_run("old", healthy())
    assert [cli.behavior("old")[key] for key in ("success_rate", "endings", "reward_parts")] == [None, [], []]


@pytest.mark.parametrize("own", [(), ("Distance",), ("Distance", "+1")])
def test_a_computed_reward_is_not_traced_unless_the_game_records_it(own):
    found, truth = judged(shaped, own=own)
    episodes = latest(truth, found)
    distance, steps = (sum(each.parts[name] for each in episodes) / len(episodes) for name in ("Distance", "each step"))
    parts = {each["name"]: each["per_episode"] for each in found["reward_parts"]}
    assert parts["+1"] == pytest.approx(found["success_rate"], abs=1e-4)
    assert parts.get("Distance", 0) == pytest.approx(distance * bool(own), abs=0.02)
    assert parts["not traced"] == pytest.approx(steps + distance * (not own), abs=0.02)


SOURCE = f"""{USINGS}public class CarAgent : Agent {{
    public float crash = 9;
    public override void OnActionReceived(ActionBuffers actions) {{
        AddReward(-1f / MaxStep);
        if (transform.position.y < 0) Finish(-0.5f);
        if (isLost) EndEpisode();
    }}
    void OnTriggerEnter(Collider other) {{
        if (other.CompareTag("Goal")) Finish(1);
        else if (other.TryGetComponent(out Coin coin)) AddReward(0.2f);
        else if (other.tag == "Wall") {{ AddReward(-crash); EndEpisode(); }}
    }}
    void OnCollisionStay(Collision other) {{ AddReward(-0.03f); }}
    void Finish(float reward) {{ AddReward(reward); EndEpisode(); }}
    MORE
}}"""


def traced(parts, more="", **tally):
    UnityProject().agent(SOURCE.replace("MORE", more), fields="  crash: 0.5\n", max_step=1000)
    (agent,) = read_project(Path()).agents
    shares = dict.fromkeys(("+1", "-0.5", "no reward", "Max Step"), 0.25)
    tally = Tally(100, 40, shares, {}, parts, **{"step_reward": -0.005} | tally)
    found = break_down(tally, None, Sources(agent.rewards, 5), BehaviorWatchConfig())
    endings = [(each.name, [line.location.line for line in each.lines]) for each in found.endings]
    return endings, {
        (each.name, *(line.location.line for line in each.lines)): each.per_episode for each in found.parts
    }


def test_with_a_project_they_are_named_by_their_lines():
    parts = {"each step": -0.2, "+1 at the end": 0.25, "-0.5 at the end": -0.125, "+0.2": 0.4, "+0.4": 0.04}
    endings, named = traced(parts | {"-0.03": -0.3, "-0.15": -0.6, "+0.17": 0.17})
    both = "line 7 or Wall"
    assert endings == [("Goal", [11]), ("line 8", [8]), (both, [7, 13]), ("Max Step", [])]
    assert named == pytest.approx(
        {
            ("OnCollisionStay", 15): -0.93,
            ("Coin", 12): 0.64,
            ("Goal", 11): 0.25,
            ("each step", 6): -0.2,
            (both, 7, 13): -0.125,
        }
    )


def test_a_value_that_no_line_gives_is_never_given_to_one():
    assert traced({"+0.7": 0.7, "each step": -0.4}, step_reward=-0.01)[1] == {("+0.7",): 0.7, ("each step",): -0.4}
    computed = "void OnCollisionEnter(Collision c) { AddReward(c.impulse.x); }"
    assert traced({"+0.7": 0.7}, computed, step_reward=0)[1] == {("OnCollisionEnter", 17): 0.7}


def test_under_a_computed_reward_the_source_gives_the_cost_of_a_step():
    parts = traced({"not traced": 0.1}, step_reward=0, noise=0.02)[1]
    assert parts == pytest.approx({("each step", 6): -0.2, ("not traced",): 0.3}, abs=0.005)


def test_two_rewards_that_meet_are_not_given_to_a_line_with_their_sum():
    gem = 'void OnCollisionEnter(Collision c) { if (c.gameObject.CompareTag("Gem")) AddReward(0.4f); }'
    assert ("Gem", 17) not in traced({"+0.2": 0.8, "+0.4": 0.08}, gem, step_reward=0)[1]
    assert traced({"+0.2": 0.8, "+0.4": 0.8}, gem, step_reward=0)[1][("Gem", 17)] == 0.8
