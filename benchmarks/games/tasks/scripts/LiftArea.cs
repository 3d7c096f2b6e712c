using Unity.MLAgents;
using UnityEngine;

public class LiftArea : MonoBehaviour
{
    public Lifter[] lifters;
    public int maxEnvironmentSteps = 150;
    SimpleMultiAgentGroup team;
    int timer;

    void Start()
    {
        team = new SimpleMultiAgentGroup();
        foreach (Lifter lifter in lifters)
        {
            team.RegisterAgent(lifter);
        }
    }

    void FixedUpdate()
    {
        timer++;
        team.AddGroupReward(-0.25f / maxEnvironmentSteps);

        float furthest = Mathf.Max(lifters[0].transform.localPosition.magnitude, lifters[1].transform.localPosition.magnitude);
        if (furthest < 1.5f)
        {
            team.AddGroupReward(2f); // Lifted
            team.EndGroupEpisode(); // Lifted
            timer = 0;
        }
        else if (furthest > 4.5f)
        {
            team.AddGroupReward(-1f); // Pit
            team.EndGroupEpisode(); // Pit
            timer = 0;
        }
        else if (timer >= maxEnvironmentSteps)
        {
            team.GroupEpisodeInterrupted(); // Max Step
            timer = 0;
        }
    }
}
