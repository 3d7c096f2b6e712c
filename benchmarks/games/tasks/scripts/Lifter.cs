using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

public class Lifter : Agent
{
    static readonly Vector3[] Directions = { Vector3.zero, Vector3.right, Vector3.left, Vector3.forward, Vector3.back };

    public override void OnEpisodeBegin()
    {
        Vector2 start = Random.insideUnitCircle.normalized * Random.Range(2f, 3f);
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
    }
}
