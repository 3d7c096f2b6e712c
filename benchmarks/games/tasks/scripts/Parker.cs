using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

public class Parker : Agent
{
    static readonly Vector3[] Directions = { Vector3.zero, Vector3.right, Vector3.left, Vector3.forward, Vector3.back };
    public Transform spot;
    [SerializeField] float approachReward = 0.1f;
    [SerializeField] float parkReward = 1f;
    Rigidbody body;
    float lastDistance;

    public override void Initialize()
    {
        body = GetComponent<Rigidbody>();
    }

    public override void OnEpisodeBegin()
    {
        Vector2 start = Random.insideUnitCircle.normalized * Random.Range(3f, 4.8f);
        transform.localPosition = new Vector3(start.x, 0, start.y);
        lastDistance = Vector3.Distance(transform.position, spot.position);
    }

    public override void CollectObservations(VectorSensor sensor)
    {
        sensor.AddObservation(transform.localPosition.x / 2f);
        sensor.AddObservation(transform.localPosition.z / 2f);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        body.MovePosition(body.position + Directions[actions.DiscreteActions[0]] * 0.08f);

        float distance = Vector3.Distance(transform.position, spot.position);
        AddReward((lastDistance - distance) * approachReward);
        lastDistance = distance;

        if (distance < 0.6f)
        {
            Park();
        }
    }

    void Park()
    {
        AddReward(parkReward); // Parked
        EndEpisode(); // Parked
    }

    void OnCollisionEnter(Collision collision)
    {
        if (collision.gameObject.CompareTag("Wall"))
        {
            AddReward(-0.5f); // Wall
            EndEpisode(); // Wall
        }
    }
}
