using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

public class Crosser : Agent
{
    static readonly Vector3[] Directions = { Vector3.zero, Vector3.right, Vector3.left, Vector3.forward, Vector3.back };

    public override void OnEpisodeBegin()
    {
        transform.localPosition = new Vector3(Random.Range(-0.5f, 0.5f), 0, 0);
    }

    public override void CollectObservations(VectorSensor sensor)
    {
        sensor.AddObservation(transform.localPosition.x);
        sensor.AddObservation(transform.localPosition.z / 2f);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        float before = transform.localPosition.z;
        transform.localPosition += Directions[actions.DiscreteActions[0]] * 0.06f;
        if (transform.localPosition.z > before)
        {
            AddReward(0.005f);
        }
    }

    void OnTriggerEnter(Collider other)
    {
        if (other.CompareTag("Exit"))
        {
            AddReward(1f); // Exit
            EndEpisode(); // Exit
        }
        else if (other.CompareTag("Lava"))
        {
            AddReward(-1f); // Lava
            EndEpisode(); // Lava
        }
        else if (other.CompareTag("Spikes"))
        {
            AddReward(-1f); // Spikes
            EndEpisode(); // Spikes
        }
    }
}
