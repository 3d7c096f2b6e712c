from pathlib import Path

import pytest

from mla_watch.sources.project.reader import read_project
from tests.support.unity import UnityProject, agent_source

FINISH = "void Finish(bool won) { if (won) AddReward(1f); EndEpisode(); }"


def lines(act="", members="", observe=""):
    UnityProject().agent(agent_source(observe, act, members))
    (agent,) = read_project(Path()).agents
    return [(line.value, line.timing, line.ends_episode) for line in agent.rewards if line.call != "EndEpisode"]


def test_each_case_of_a_switch_has_its_own_ending():
    cases = 'case "Goal": AddReward(1); EndEpisode(); break; case "Coin": AddReward(2); break;'
    members = f"void OnTriggerEnter(Collider c) {{ switch (c.tag) {{ {cases} }} }}"
    assert lines(members=members) == [(1, "event", True), (2, "event", False)]


def test_a_flag_that_is_passed_decides_whether_a_reward_comes():
    assert lines("if (fell) Finish(false);", FINISH) == []
    assert lines("if (parked) Finish(true);", FINISH) == [(1, "steps", True)]


def test_a_condition_that_always_holds_and_a_reward_among_observations():
    assert lines("if (MaxStep > 0) AddReward(-1f / MaxStep);") == [(-0.002, "step", False)]
    assert lines(observe="AddReward(-1f);") == [(-1, "steps", False)]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ('hit != null && hit.CompareTag("Goal")', True),
        ('!isDone && hit.CompareTag("Goal")', True),
        ("hit.GetComponent<Goal>() != null", True),
        ("hit.GetComponent<Goal>() is not null", True),
        ('hit.tag == "Goal"', True),
        ('hit.tag != "Goal"', False),
        ('hit == null || !hit.CompareTag("Goal")', False),
        ('hit.CompareTag("Goal") == false', False),
        ("hit.GetComponent<Goal>() == null", False),
        ("hit.GetComponent<Goal>() is null", False),
    ],
)
def test_a_reward_is_named_after_a_tag_only_where_the_tag_was_met(condition, holds):
    UnityProject().agent(agent_source(act=f"if ({condition}) {{ AddReward(1f); return; }} AddReward(-1f);"))
    (agent,) = read_project(Path()).agents
    assert [line.value for line in agent.rewards if line.name == "Goal"] == [1 if holds else -1]
