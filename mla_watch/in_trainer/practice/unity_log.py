"""Lines as Unity writes them. The game's standard error is its log."""

NULL_REFERENCE = "NullReferenceException: Object reference not set to an instance of an object\n"
COLLECT = "  at WalkerAgent.CollectObservations (Unity.MLAgents.Sensors.VectorSensor sensor) [0x00012]"
SEND = (
    "  at Unity.MLAgents.Agent.SendInfoToBrain () [0x00055] in <8b41a7c3>:0 \n"
    "  at Unity.MLAgents.Academy.EnvironmentStep () [0x00080] in <8b41a7c3>:0 \n"
)
NO_TARGET = f"{NULL_REFERENCE}{COLLECT} in Assets/Scripts/WalkerAgent.cs:27 \n{SEND}"
NO_SPAWN_POINT = (
    "IndexOutOfRangeException: Index was outside the bounds of the array.\n"
    f"{COLLECT} in Assets/Scripts/WalkerAgent.cs:25 \n{SEND}"
)

# By fault, what is logged at each decision while the game goes on.
LINES = {
    "padded": "Fewer observations (2) made than vector observation size (4). The observations will be padded.",
    "exceptions": (
        f"{NULL_REFERENCE}"
        "  at WalkerAgent.OnActionReceived (Unity.MLAgents.Actuators.ActionBuffers actions) [0x0001a]"
        " in Assets/Scripts/WalkerAgent.cs:42 \n"
        "  at Unity.MLAgents.Agent.AgentStep () [0x00021] in <8b41a7c3>:0 \n"
    ),
    "undefined-tag": (
        "Tag: Goal is not defined.\n"
        "UnityEngine.GameObject:CompareTag (string)\n"
        "Unity.MLAgents.Sensors.RayPerceptionSensor:PerceiveSingleRay (Unity.MLAgents.Sensors.RayPerceptionInput,int)\n"
    ),
}
