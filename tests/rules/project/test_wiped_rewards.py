import pytest

from tests.support.unity import GameObject, UnityProject, agent_source, behavior, requester

COIN = 'void OnTriggerEnter(Collider c) { if (c.CompareTag("Goal")) AddReward(1f); }'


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
