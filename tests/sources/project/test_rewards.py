from pathlib import Path

import pytest

from mla_watch.sources.project.reader import read_project
from tests.support.unity import GameObject, UnityProject, agent_source, behavior, requester

COIN = 'void OnTriggerEnter(Collider c) { if (c.CompareTag("Goal")) AddReward(1f); }'
FINISH = "void Finish(bool won) { if (won) AddReward(1f); EndEpisode(); }"


def found(act, members="", period=5, between=1):
    project, (guid, fields) = UnityProject(), requester(period)
    script = (project.script(agent_source("", act, members)), "")
    decisions = (guid, f"{fields}  TakeActionsBetweenDecisions: {between}\n")
    project.asset("Scenes/Main.unity", GameObject("Car", behavior(size=0), script, decisions))
    return project.problems("project-set-reward")


@pytest.mark.parametrize(
    ("act", "members", "said"),
    [
        ("if (won) { AddReward(5f); SetReward(1f); EndEpisode(); }", "", "never arrives"),
        ("if (isNear) AddReward(0.5f); SetReward(0.1f);", "", "never arrives"),
        ("Shape(); SetReward(speed);", "void Shape() { AddReward(-0.1f); }", "CarAgent.cs:5), so"),
        ("SetReward(0.1f);", COIN, "CarAgent.cs:5 is lost about 4 in 5 times"),
        ("if (fell) { SetReward(-1f); EndEpisode(); } else SetReward(0.1f);", COIN, "4 in 5"),
        ("if (fell) { EndEpisode(); return; } SetReward(0.1f);", COIN, "4 in 5"),
        ("if (won) SetReward(GetCumulativeReward() + 1f);", "", "paid again"),
        ("float total = GetCumulativeReward(); if (hit) SetReward(total - 0.5f);", "", "paid again"),
    ],
)
def test_a_set_reward_that_loses_or_repeats_a_reward(act, members, said):
    (problem,) = found(act, members)
    assert (problem["severity"], problem["location"]["line"]) == ("warning", 12)
    assert said in problem["message"]


@pytest.mark.parametrize(
    "case",
    [
        ("AddReward(-0.01f); if (won) { SetReward(1f); EndEpisode(); }", COIN),
        ("if (fell) { AddReward(-1f); EndEpisode(); } SetReward(0.1f);",),
        ("if (fell) { AddReward(-1f); return; } SetReward(0.1f);",),
        ("if (near) AddReward(1f); if (!near) SetReward(0.1f);",),
        ("switch (state) { case 0: AddReward(1f); break; case 1: SetReward(2f); break; }",),
        ("rival.AddReward(1f); SetReward(-1f);", "CarAgent rival;"),
        ("if (won) { rival.Pay(); SetReward(-1f); }", "CarAgent rival; public void Pay() { AddReward(1f); }"),
        ("SetReward(0f); AddReward(speed);",),
        ("if (fell) SetReward(-1f - GetCumulativeReward());",),
        ("if (fell) SetReward(GetCumulativeReward() - before);",),
        ("SetReward(0.1f);", COIN, 1),
        ("SetReward(0.1f);", COIN, 5, 0),
        ("SetReward(0.1f);", COIN.replace("AddReward(1f);", "{ AddReward(1f); EndEpisode(); }")),
        ("SetReward(0.1f);", COIN.replace("AddReward(1f);", "{ AddReward(1f); if (isTraining) EndEpisode(); }")),
        ("if (isUpright) SetReward(0.1f);", COIN),
    ],
)
def test_one_that_does_not(case):
    assert found(*case) == []


def lines(act="", members="", observe=""):
    UnityProject().agent(agent_source(observe, act, members))
    (agent,) = read_project(Path()).agents
    return [(each.value, each.timing, each.ends_episode) for each in agent.rewards if each.call != "EndEpisode"]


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
    assert [each.value for each in agent.rewards if each.name == "Goal"] == [1 if holds else -1]
