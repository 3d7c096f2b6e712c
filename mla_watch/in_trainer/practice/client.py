"""Plays the game for a trainer, over the protocol that Unity speaks."""

from __future__ import annotations

import random
import struct
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import grpc
from mlagents_envs.communicator_objects.command_pb2 import RESET, STEP
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub
from mlagents_envs.side_channel.incoming_message import IncomingMessage

from .arena import MOVES
from .game import BEHAVIOR, CURRICULUM_PARAMETER, Game, Report

OK = 200
PARAMETERS_CHANNEL = uuid.UUID("534c891e-810f-11ea-a9d0-822485860400").bytes_le
BEHAVIOR_ID = f"{BEHAVIOR}?team=0"
CONNECT_SECONDS = 60
CHANNEL_OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 500)]


def play(port: int, continuous: bool, make_game: Callable[[int], Game]) -> None:
    """Play until the trainer hangs up. Raises ConnectionError if none answers."""
    with grpc.insecure_channel(f"127.0.0.1:{port}", options=CHANNEL_OPTIONS) as channel:
        exchange = UnityToExternalProtoStub(channel).Exchange
        try:
            welcome = exchange(_greeting(), wait_for_ready=True, timeout=CONNECT_SECONDS)
        except grpc.RpcError:
            raise ConnectionError(f"No trainer answered on port {port}. Start it first.") from None
        game = make_game(welcome.unity_input.rl_initialization_input.seed)
        message: Any = _message()
        while message is not None:
            try:
                message = _answer(exchange(message), game, continuous)
            except grpc.RpcError:
                return


def _answer(reply: Any, game: Game, continuous: bool) -> Any:
    order = reply.unity_input.rl_input
    if reply.header.status != OK or order.command not in (RESET, STEP):
        return None
    _apply_parameters(order.side_channel, game)
    if order.command == RESET:
        message = _reports(game.reset())
        _describe_behavior(message, continuous)
        return message
    actions = order.agent_actions[BEHAVIOR_ID].value
    if continuous:
        return _reports(game.step([tuple(action.continuous_actions) for action in actions]))
    return _reports(game.step([MOVES[action.discrete_actions[0]] for action in actions]))


def _message() -> Any:
    message = UnityMessageProto()
    message.header.status = OK
    return message


def _greeting() -> Any:
    message = _message()
    greeting = message.unity_output.rl_initialization_output
    greeting.name, greeting.package_version, greeting.communication_version = BEHAVIOR, "practice", "1.5.0"
    greeting.capabilities.baseRLCapabilities = greeting.capabilities.hybridActions = True
    return message


def _describe_behavior(message: Any, continuous: bool) -> None:
    brain = message.unity_output.rl_initialization_output.brain_parameters.add()
    brain.brain_name, brain.is_training = BEHAVIOR_ID, True
    if continuous:
        brain.action_spec.num_continuous_actions = 2
    else:
        brain.action_spec.num_discrete_actions = 1
        brain.action_spec.discrete_branch_sizes.append(len(MOVES))


def _reports(reports: Sequence[Report]) -> Any:
    message = _message()
    infos = message.unity_output.rl_output.agentInfos[BEHAVIOR_ID].value
    for report in reports:
        info = infos.add(id=report.episode_id, reward=report.reward, done=report.done)
        info.observations.add(shape=[len(report.observation)]).float_data.data.extend(report.observation)
    return message


def _apply_parameters(data: bytes, game: Game) -> None:
    offset = 0
    while offset < len(data):
        channel, length = struct.unpack_from("<16si", data, offset)
        body = IncomingMessage(data[offset + 20 : offset + 20 + length])
        offset += 20 + length
        if channel == PARAMETERS_CHANNEL and body.read_string() == CURRICULUM_PARAMETER:
            game.goal_distance = _read_parameter(body)


def _read_parameter(body: Any) -> float:
    """A constant, or one draw from a sampler."""
    if body.read_int32() == 0:
        return float(body.read_float32())
    rng, sampler = random.Random(body.read_int32()), body.read_int32()
    if sampler == 2:
        return rng.uniform(*body.read_float32_list()[:2])
    return (rng.gauss if sampler == 1 else rng.uniform)(body.read_float32(), body.read_float32())
