using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

public class Lander : Agent
{
    public float safeSpeed = 0.8f;
    Rigidbody body;

    public override void Initialize()
    {
        body = GetComponent<Rigidbody>();
    }

    public override void OnEpisodeBegin()
    {
        transform.localPosition = new Vector3(0, Random.Range(2f, 4f), 0);
        body.velocity = Vector3.zero;
    }

    public override void CollectObservations(VectorSensor sensor)
    {
        sensor.AddObservation(transform.localPosition.y / 2f);
        sensor.AddObservation(body.velocity.y);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        if (actions.DiscreteActions[0] == 1)
        {
            body.AddForce(Vector3.up * 2.5f);
        }
        SetReward(-0.01f * Mathf.Abs(body.velocity.y));

        if (transform.localPosition.y > 6f)
        {
            SetReward(-1f); // Lost
            EndEpisode(); // Lost
        }
    }

    void OnCollisionEnter(Collision collision)
    {
        float impact = collision.relativeVelocity.magnitude;
        if (impact < safeSpeed)
        {
            SetReward(1f); // Landed
        }
        else
        {
            SetReward(-0.3f * impact); // Crashed
        }
        EndEpisode();
    }
}
