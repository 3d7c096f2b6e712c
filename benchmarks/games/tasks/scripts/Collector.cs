using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

public class Collector : Agent
{
    static readonly Vector3[] Directions = { Vector3.zero, Vector3.right, Vector3.left, Vector3.forward, Vector3.back };
    public CoinSpawner spawner;
    public int coinCount = 3;
    public float timeLimit = 5f;
    int coins;
    float timer;

    public override void OnEpisodeBegin()
    {
        coins = 0;
        timer = 0f;
        spawner.PlaceNext(coins);
    }

    public override void CollectObservations(VectorSensor sensor)
    {
        Vector3 offset = transform.position - spawner.Next.position;
        sensor.AddObservation(offset.x);
        sensor.AddObservation(offset.z);
        sensor.AddObservation((float)coins / coinCount);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        transform.localPosition += Directions[actions.DiscreteActions[0]] * 0.08f;
        AddReward(-0.001f);

        timer += Time.fixedDeltaTime;
        if (timer >= timeLimit)
        {
            AddReward(-0.5f); // Time
            EndEpisode(); // Time
        }
    }

    void OnTriggerEnter(Collider other)
    {
        if (other.CompareTag("Coin"))
        {
            coins++;
            AddReward(0.3f);
            spawner.PlaceNext(coins);
        }
        else if (other.CompareTag("Door") && coins >= coinCount)
        {
            AddReward(1f); // Door
            EndEpisode(); // Door
        }
    }
}
