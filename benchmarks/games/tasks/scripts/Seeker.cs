using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

public class Seeker : Agent
{
    static readonly Vector3[] Directions = { Vector3.zero, Vector3.right, Vector3.left, Vector3.forward, Vector3.back };
    public Transform target;

    public override void OnEpisodeBegin()
    {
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
        AddReward(-0.5f / MaxStep);

        float distanceToTarget = Vector3.Distance(transform.localPosition, target.localPosition);
        if (distanceToTarget < 1f)
        {
            AddReward(1f - (float)StepCount / MaxStep * 0.5f); // Target
            EndEpisode(); // Target
        }
        else if (Mathf.Abs(transform.localPosition.x) > 5f || Mathf.Abs(transform.localPosition.z) > 5f)
        {
            AddReward(-1f); // Fell
            EndEpisode(); // Fell
        }
    }
}
