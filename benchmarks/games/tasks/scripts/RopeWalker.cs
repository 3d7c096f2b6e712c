using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

public class RopeWalker : Agent
{
    static readonly float[] Leans = { 0f, 0.04f, -0.04f };
    const float FinishReward = 2f;

    public override void OnEpisodeBegin()
    {
        transform.localPosition = new Vector3(Random.Range(-0.2f, 0.2f), 0, 0);
    }

    public override void CollectObservations(VectorSensor sensor)
    {
        sensor.AddObservation(transform.localPosition.x * 2f);
        sensor.AddObservation(transform.localPosition.z / 20f);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        transform.localPosition += new Vector3(Leans[actions.DiscreteActions[0]], 0, 0.04f);

        float offCentre = Mathf.Abs(transform.localPosition.x);
        AddReward(0.004f * (1f - offCentre));
        if (offCentre > 1f)
        {
            AddReward(-1f); // Fell
            EndEpisode(); // Fell
        }
    }

    void OnTriggerEnter(Collider other)
    {
        if (other.gameObject.tag != "Platform") return;
        AddReward(FinishReward); // Platform
        EndEpisode(); // Platform
    }
}
