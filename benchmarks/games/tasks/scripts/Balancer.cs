using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

public class Balancer : Agent
{
    static readonly float[] Pushes = { 0f, 0.03f, -0.03f };
    public Pole pole;

    public override void OnEpisodeBegin()
    {
        pole.tilt = Random.Range(-0.2f, 0.2f);
        pole.wind = Random.Range(-0.01f, 0.01f);
    }

    public override void CollectObservations(VectorSensor sensor)
    {
        sensor.AddObservation(pole.tilt * 2f);
        sensor.AddObservation(pole.wind * 50f);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        pole.Push(Pushes[actions.DiscreteActions[0]]);

        if (Mathf.Abs(pole.tilt) > 1f)
        {
            SetReward(-1f); // Fell
            EndEpisode(); // Fell
        }
        else
        {
            AddReward(0.01f);
        }
    }
}
