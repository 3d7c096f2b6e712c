"""Plays any game for a trainer, over the protocol that Unity speaks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import grpc
import mlagents_envs
from mlagents_envs.communicator_objects.command_pb2 import RESET, STEP
from mlagents_envs.communicator_objects.observation_pb2 import PNG
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub

from .interface import Behavior, Game, Report, Sensor
from .parameters import read_parameters

OK = 200
CONNECT_SECONDS = 60
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 500)]
CHANNELS_LAST = mlagents_envs.__version__.startswith("0.")
# The trainer's DimensionProperty, by which it chooses an encoder.
PLAIN, SPATIAL = 1, 2


def play(port: int, name: str, make_game: Callable[[int], Game]) -> None:
    """Play until the trainer hangs up. `make_game` gets the seed. Raises ConnectionError if no trainer answers."""
    with grpc.insecure_channel(f"127.0.0.1:{port}", options=CHANNEL_OPTIONS) as channel:
        exchange = UnityToExternalProtoStub(channel).Exchange
        try:
            welcome = exchange(_greeting(name), wait_for_ready=True, timeout=CONNECT_SECONDS)
        except grpc.RpcError:
            raise ConnectionError(f"No trainer answered on port {port}. Start it first.") from None
        player = _Player(make_game(welcome.unity_input.rl_initialization_input.seed))
        message: Any = _message()
        while message is not None:
            try:
                message = player.answer(exchange(message))
            except grpc.RpcError:
                return


class _Player:
    def __init__(self, game: Game) -> None:
        self._game = game
        self._layouts: dict[Behavior, list[dict[str, Any]]] = {}
        # Actions come back with no ids, in the order in which the agents asked.
        self._waiting: dict[Behavior, list[int]] = {}

    def answer(self, reply: Any) -> Any:
        order = reply.unity_input.rl_input
        if reply.header.status != OK or order.command not in (RESET, STEP):
            return None
        for name, value in read_parameters(order.side_channel):
            self._game.set_parameter(name, value)
        if order.command == RESET:
            self._layouts.clear()
            return self._encode(self._game.reset())
        actions = {
            episode_id: action
            for behavior, episode_ids in self._waiting.items()
            for episode_id, action in zip(episode_ids, order.agent_actions[_behavior_id(behavior)].value)
        }
        return self._encode(self._game.step(actions))

    def _encode(self, reports: Sequence[Report]) -> Any:
        message = _message()
        by_behavior: dict[Behavior, list[Report]] = {}
        for report in reports:
            by_behavior.setdefault(report.behavior, []).append(report)
        self._waiting = {}
        for behavior, own in by_behavior.items():
            # The trainer reads the sensors off an agent, so a behavior is described along with its first one.
            if behavior not in self._layouts:
                self._layouts[behavior] = [_layout(sensor) for sensor in behavior.sensors]
                _describe(message, behavior)
            infos = message.unity_output.rl_output.agentInfos[_behavior_id(behavior)].value
            for report in own:
                _add_agent(infos, report, self._layouts[behavior])
            self._waiting[behavior] = [report.episode_id for report in own if not report.done]
        return message


def _behavior_id(behavior: Behavior) -> str:
    return f"{behavior.name}?team={behavior.team}"


def _message() -> Any:
    message = UnityMessageProto()
    message.header.status = OK
    return message


def _greeting(name: str) -> Any:
    message = _message()
    greeting = message.unity_output.rl_initialization_output
    greeting.name, greeting.package_version, greeting.communication_version = name, "practice", "1.5.0"
    can = greeting.capabilities
    can.baseRLCapabilities = can.hybridActions = can.multiAgentGroups = True
    can.concatenatedPngObservations = can.compressedChannelMapping = True
    return message


def _describe(message: Any, behavior: Behavior) -> None:
    brain = message.unity_output.rl_initialization_output.brain_parameters.add()
    brain.brain_name, brain.is_training = _behavior_id(behavior), True
    brain.action_spec.num_continuous_actions = behavior.continuous
    brain.action_spec.num_discrete_actions = len(behavior.branches)
    brain.action_spec.discrete_branch_sizes.extend(behavior.branches)


def _layout(sensor: Sensor) -> dict[str, Any]:
    """The fields of an observation that are the same at every step."""
    *size, last = sensor.shape
    depth = last * sensor.stacked
    if not sensor.is_camera:
        return {"name": sensor.name, "shape": [*size, depth]}
    return {
        "name": sensor.name,
        "shape": [*size, depth] if CHANNELS_LAST else [depth, *size],
        "dimension_properties": [SPATIAL, SPATIAL, PLAIN] if CHANNELS_LAST else [PLAIN, SPATIAL, SPATIAL],
        "compression_type": PNG,
        # Every PNG is RGB. The trainer averages the colours that map to one channel.
        "compressed_channel_mapping": [colour * last // 3 for colour in range(3 * sensor.stacked)],
    }


def _add_agent(infos: Any, report: Report, layouts: Sequence[dict[str, Any]]) -> None:
    info = infos.add(id=report.episode_id, reward=report.reward, done=report.done)
    # Most agents have none of these, and each field that is set costs time.
    if report.max_step_reached:
        info.max_step_reached = True
    if report.group_id:
        info.group_id, info.group_reward = report.group_id, report.group_reward
    if report.action_mask:
        info.action_mask.extend(report.action_mask)
    for layout, values in zip(layouts, report.observations):
        if isinstance(values, bytes):
            info.observations.add(compressed_data=values, **layout)
        else:
            info.observations.add(**layout).float_data.data.extend(values)
