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

from .interface import PLAIN, SPATIAL, Behavior, Report, Sensor, Simulation
from .side_channels import read_engine_settings, read_parameters, write_stats

OK = 200
CONNECT_SECONDS = 60
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 500)]
CHANNELS_LAST = mlagents_envs.__version__.startswith("0.")
COMMUNICATION_VERSION = "1.5.0"


def play(port: int, name: str, make_game: Callable[[int], Simulation], package_version: str = "practice") -> None:
    """Play until the trainer hangs up. `make_game` gets the seed. Raises ConnectionError if no trainer answers."""
    with grpc.insecure_channel(f"127.0.0.1:{port}", options=CHANNEL_OPTIONS) as channel:
        exchange = UnityToExternalProtoStub(channel).Exchange
        try:
            welcome = exchange(_greeting(name, package_version), wait_for_ready=True, timeout=CONNECT_SECONDS)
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
    """Turns the trainer's orders into calls of a simulation, and its reports into messages."""

    def __init__(self, game: Simulation) -> None:
        self._game = game
        # Both are by behavior id.
        self._layouts: dict[str, list[dict[str, Any]]] = {}
        # Actions come back with no ids, in the order in which the agents asked.
        self._waiting: dict[str, list[int]] = {}

    def answer(self, reply: Any) -> Any:
        """The message that follows the trainer's reply, or None if that was its last."""
        order = reply.unity_input.rl_input
        if reply.header.status != OK or order.command not in (RESET, STEP):
            return None
        for name, value in read_parameters(order.side_channel):
            self._game.set_parameter(name, value)
        engine_settings = read_engine_settings(order.side_channel)
        if engine_settings:
            self._game.set_engine(engine_settings)
        if order.command == RESET:
            self._layouts.clear()
            return self._encode(self._game.reset())
        actions = {
            episode_id: action
            for behavior_id, episode_ids in self._waiting.items()
            for episode_id, action in zip(episode_ids, order.agent_actions[behavior_id].value)
        }
        return self._encode(self._game.step(actions))

    def _encode(self, reports: Sequence[Report]) -> Any:
        """The message that carries the agents' reports and the game's statistics to the trainer."""
        message = _message()
        by_behavior: dict[str, list[Report]] = {}
        for report in reports:
            by_behavior.setdefault(report.behavior.id, []).append(report)
        self._waiting = {}
        for behavior_id, own_reports in by_behavior.items():
            # The trainer reads the sensors off an agent, so a behavior is described along with its first one.
            if behavior_id not in self._layouts:
                behavior = own_reports[0].behavior
                self._layouts[behavior_id] = [_layout(sensor) for sensor in behavior.sensors]
                _describe(message, behavior)
            infos = message.unity_output.rl_output.agentInfos[behavior_id].value
            for report in own_reports:
                _add_agent(infos, report, self._layouts[behavior_id])
            self._waiting[behavior_id] = [report.episode_id for report in own_reports if not report.done]
        stats = self._game.take_stats()
        if stats:
            message.unity_output.rl_output.side_channel = write_stats(stats)
        return message


def _message() -> Any:
    """An empty message to the trainer, with the status OK."""
    message = UnityMessageProto()
    message.header.status = OK
    return message


def _greeting(name: str, package_version: str) -> Any:
    """The first message to the trainer, with the game's name, versions and capabilities."""
    message = _message()
    greeting = message.unity_output.rl_initialization_output
    greeting.name = name
    greeting.package_version = package_version
    greeting.communication_version = COMMUNICATION_VERSION
    greeting.capabilities.baseRLCapabilities = True
    greeting.capabilities.hybridActions = True
    greeting.capabilities.multiAgentGroups = True
    greeting.capabilities.concatenatedPngObservations = True
    greeting.capabilities.compressedChannelMapping = True
    return message


def _describe(message: Any, behavior: Behavior) -> None:
    """Add the behavior's actions to the message."""
    brain = message.unity_output.rl_initialization_output.brain_parameters.add()
    brain.brain_name = behavior.id
    brain.is_training = True
    brain.action_spec.num_continuous_actions = behavior.continuous
    brain.action_spec.num_discrete_actions = len(behavior.branches)
    brain.action_spec.discrete_branch_sizes.extend(behavior.branches)


def _layout(sensor: Sensor) -> dict[str, Any]:
    """The fields of an observation that are the same at every step."""
    *size, last = sensor.shape
    depth = last * sensor.stacked
    if not sensor.is_camera:
        layout: dict[str, Any] = {"name": sensor.name, "shape": [*size, depth]}
        if sensor.dimensions:
            layout["dimension_properties"] = sensor.dimensions
        return layout
    return {
        "name": sensor.name,
        "shape": [*size, depth] if CHANNELS_LAST else [depth, *size],
        "dimension_properties": [SPATIAL, SPATIAL, PLAIN] if CHANNELS_LAST else [PLAIN, SPATIAL, SPATIAL],
        "compression_type": PNG,
        "compressed_channel_mapping": sensor.channel_mapping,
    }


def _add_agent(infos: Any, report: Report, layouts: Sequence[dict[str, Any]]) -> None:
    """Add one agent's report, with its observations, to a message's list of agents."""
    info = infos.add(id=report.episode_id, reward=report.reward, done=report.done)
    # Most agents have none of these, and each field that is set costs time.
    if report.max_step_reached:
        info.max_step_reached = True
    if report.group_id:
        info.group_id = report.group_id
        info.group_reward = report.group_reward
    if report.action_mask:
        info.action_mask.extend(report.action_mask)
    for layout, values in zip(layouts, report.observations):
        if isinstance(values, bytes):
            info.observations.add(compressed_data=values, **layout)
        else:
            info.observations.add(**layout).float_data.data.extend(values)
