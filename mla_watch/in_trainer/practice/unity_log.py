"""Lines as Unity writes them. The game's standard error is its log."""

import sys

LINES = {
    "padded": "Fewer observations (2) made than vector observation size (4). The observations will be padded.",
    "exceptions": (
        "NullReferenceException: Object reference not set to an instance of an object\n"
        "  at WalkerAgent.OnActionReceived (Unity.MLAgents.Actuators.ActionBuffers actions) [0x0001a]"
        " in Assets/Scripts/WalkerAgent.cs:42 \n"
        "  at Unity.MLAgents.Agent.AgentStep () [0x00021] in <8b41a7c3>:0 \n"
    ),
}


def log_fault(name: str) -> None:
    print(LINES[name], file=sys.stderr)
