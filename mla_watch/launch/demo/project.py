"""The practice game as a Unity project, with the fault `world-coordinates`. The demo reads it, and never plays it."""

import uuid
from pathlib import Path

from mla_watch.sources.project.assets.behaviors import BEHAVIOR_PARAMETERS, DECISION_REQUESTER

# The numbers here are those of `in_trainer/practice`, with its lengths times `WORLD_SCALE`.
AGENTS = 32
SCRIPT = """\
using Unity.MLAgents;
using Unity.MLAgents.Actuators;
using Unity.MLAgents.Sensors;
using UnityEngine;

// What mla-watch's practice game does, written as a Unity agent.
public class WalkerAgent : Agent
{
    static readonly Vector3[] Moves = { Vector3.right, Vector3.left, Vector3.up, Vector3.down };
    int steps;

    public override void OnEpisodeBegin()
    {
        Vector3 goal = GameObject.FindWithTag("Goal").transform.position;
        transform.position = goal + 30f * (Vector3)Random.insideUnitCircle.normalized;
        steps = 0;
    }

    public override void CollectObservations(VectorSensor sensor)
    {
        // The planted mistake: these are in the hundreds.
        sensor.AddObservation(transform.position.x);
        sensor.AddObservation(transform.position.y);
    }

    public override void OnActionReceived(ActionBuffers actions)
    {
        int move = actions.DiscreteActions[0];
        transform.position += Moves[move];
        steps++;

        Collider2D hit = Physics2D.OverlapPoint(transform.position);
        if (hit != null && hit.CompareTag("Goal"))
        {
            AddReward(1f);
            EndEpisode();
            return;
        }
        AddReward(-0.002f);
        if (steps >= 125)
        {
            EndEpisode();
        }
    }
}
"""
BEHAVIOR = """\
  m_BrainParameters:
    VectorObservationSize: 2
    NumStackedVectorObservations: 1
    m_ActionSpec:
      m_NumContinuousActions: 0
      BranchSizes: 04000000
    hasUpgradedBrainParametersWithActionSpec: 1
  m_BehaviorType: 0
  m_BehaviorName: PracticeGame
  TeamId: 0
"""
REQUESTER = "  DecisionPeriod: 5\n  TakeActionsBetweenDecisions: 1\n"
HEADER = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n"
TAGS = f"{HEADER}--- !u!78 &1\nTagManager:\n  tags:\n  - Goal\n  layers:\n  - Default\n"
CLASS_IDS = {"Transform": 4, "CircleCollider2D": 58, "MonoBehaviour": 114}

# Its class, and its saved fields.
Component = tuple[str, str]


def write_project(root: Path) -> None:
    """Writes the whole project. Raises FileExistsError if `root` is there."""
    root.mkdir(parents=True)
    _write(root / "ProjectSettings/TagManager.asset", TAGS)
    script = _write_asset(root / "Assets/Scripts/WalkerAgent.cs", SCRIPT)
    goal = [_at(400, 250), ("CircleCollider2D", "  m_Enabled: 1\n  m_IsTrigger: 1\n  m_Radius: 10\n")]
    walker = [
        _at(370, 250),
        _script(BEHAVIOR_PARAMETERS, BEHAVIOR),
        _script(script, "  MaxStep: 0\n"),
        _script(DECISION_REQUESTER, REQUESTER),
    ]
    objects = [_game_object(100, "Goal", "Goal", goal)]
    objects += [_game_object(200 + 100 * index, "Walker", "Untagged", walker) for index in range(AGENTS)]
    _write_asset(root / "Assets/Scenes/Main.unity", HEADER + "".join(objects))


def _at(x: int, y: int) -> Component:
    """A Transform component at this position."""
    return "Transform", f"  m_LocalPosition: {{x: {x}, y: {y}, z: 0}}\n  m_Father: {{fileID: 0}}\n"


def _script(guid: str, fields: str) -> Component:
    """A MonoBehaviour component for the script with this GUID, with its saved fields."""
    return "MonoBehaviour", f"  m_Enabled: 1\n  m_Script: {{fileID: 11500000, guid: {guid}, type: 3}}\n{fields}"


def _game_object(own_id: int, name: str, tag: str, components: list[Component]) -> str:
    """An object and its components, as a scene has them. Their ids follow its own."""
    by_id = dict(enumerate(components, own_id + 1))
    listed = "".join(f"  - component: {{fileID: {file_id}}}\n" for file_id in by_id)
    text = (
        f"--- !u!1 &{own_id}\nGameObject:\n  m_Component:\n{listed}"
        f"  m_Name: {name}\n  m_TagString: {tag}\n  m_IsActive: 1\n"
    )
    for file_id, (kind, fields) in by_id.items():
        text += f"--- !u!{CLASS_IDS[kind]} &{file_id}\n{kind}:\n  m_GameObject: {{fileID: {own_id}}}\n{fields}"
    return text


def _write_asset(path: Path, text: str) -> str:
    """Writes an asset with its `.meta` file, and returns its GUID."""
    guid = uuid.uuid4().hex
    _write(path, text)
    _write(Path(f"{path}.meta"), f"fileFormatVersion: 2\nguid: {guid}\n")
    return guid


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
