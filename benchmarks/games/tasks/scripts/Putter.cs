using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

public class Putter : Agent
{
    static readonly Vector3[] Directions = { Vector3.zero, Vector3.right, Vector3.left, Vector3.forward, Vector3.back };
    public Transform hole;
    float holeSize;

    public override void OnEpisodeBegin()
    {
        holeSize = Academy.Instance.EnvironmentParameters.GetWithDefault("hole_size", 0.5f);
        Vector2 start = Random.insideUnitCircle.normalized * Random.Range(2.5f, 4.5f);
        transform.localPosition = new Vector3(start.x, 0, start.y);
    }

    public override void CollectObservations(VectorSensor sensor)
    {
        sensor.AddObservation(transform.localPosition.x / 2f);
        sensor.AddObservation(transform.localPosition.z / 2f);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        transform.localPosition += Directions[actions.DiscreteActions[0]] * 0.08f;
        AddReward(-0.002f);

        if (Vector3.Distance(transform.position, hole.position) < holeSize)
        {
            AddReward(1f); // Hole
            EndEpisode(); // Hole
        }
    }

    void OnTriggerEnter(Collider other)
    {
        if (other.CompareTag("Water"))
        {
            AddReward(-0.25f); // Water
            EndEpisode(); // Water
        }
    }
}
