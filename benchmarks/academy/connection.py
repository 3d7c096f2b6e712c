"""Plays an Academy for the trainer, over Unity's protocol."""

import contextlib
from collections.abc import Callable

import grpc
from mlagents_envs.communicator_objects.command_pb2 import QUIT, RESET
from mlagents_envs.communicator_objects.observation_pb2 import PNG
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub
from mlagents_envs.side_channel.engine_configuration_channel import EngineConfigurationChannel
from mlagents_envs.side_channel.environment_parameters_channel import EnvironmentParametersChannel
from mlagents_envs.side_channel.outgoing_message import OutgoingMessage
from mlagents_envs.side_channel.side_channel_manager import SideChannelManager
from mlagents_envs.side_channel.stats_side_channel import StatsAggregationMethod, StatsSideChannel

from .agent import Report
from .stepping import Academy

OK, CONNECT_SECONDS = 200, 60
CAPABILITIES = (
    "baseRLCapabilities concatenatedPngObservations compressedChannelMapping hybridActions "
    "variableLengthObservation multiAgentGroups"
).split()


class HungUp(Exception):
    pass


def play(port: int, behavior: str, make: Callable[[int], Academy]) -> None:
    """Until the trainer hangs up. `make` gets its seed."""
    with grpc.insecure_channel(f"127.0.0.1:{port}", options=[("grpc.enable_http_proxy", 0)]) as channel:
        exchange, hello = UnityToExternalProtoStub(channel).Exchange, _message()
        greeting = hello.unity_output.rl_initialization_output
        greeting.name, greeting.communication_version, greeting.package_version = behavior, "1.5.0", "3.0.0"
        for capability in CAPABILITIES:
            setattr(greeting.capabilities, capability, True)
        welcome = exchange(hello, wait_for_ready=True, timeout=CONNECT_SECONDS)
        academy = make(welcome.unity_input.rl_initialization_input.seed)
        trainer = _Trainer(exchange, behavior, academy)
        with contextlib.suppress(HungUp, grpc.RpcError):
            # The first order is always a reset.
            trainer.ask(_message())
            while True:
                academy.step(trainer.decide)


class _Engine(EngineConfigurationChannel):
    def __init__(self, academy: Academy) -> None:
        super().__init__()
        self._academy = academy

    def on_message_received(self, message) -> None:
        if message.read_int32() == self.ConfigurationType.TIME_SCALE:
            self._academy.time_scale = message.read_float32()


class _Parameters(EnvironmentParametersChannel):
    def on_message_received(self, message) -> None:
        """No game has any."""


class _Trainer:
    def __init__(self, exchange: Callable, behavior: str, academy: Academy) -> None:
        self._exchange, self._behavior, self._academy = exchange, behavior, academy
        self._stats = StatsSideChannel()
        self._side_channels = SideChannelManager([_Engine(academy), _Parameters(), self._stats])
        self._described: set[str] = set()

    def ask(self, message):
        reply = self._exchange(message)
        order = reply.unity_input.rl_input
        if reply.header.status != OK or order.command == QUIT:
            raise HungUp
        self._side_channels.process_side_channel_message(order.side_channel)
        if order.command == RESET:
            self._academy.reset()
        return order

    def decide(self, reports: list[Report]) -> None:
        message, waiting = _message(), {}
        for report in reports:
            agent = report.agent
            name = f"{self._behavior}?team={agent.team}"
            if name not in self._described:
                self._described.add(name)
                brains = message.unity_output.rl_initialization_output.brain_parameters
                spec = brains.add(brain_name=name, is_training=True).action_spec
                spec.num_continuous_actions, spec.num_discrete_actions = agent.continuous, len(agent.branches)
                spec.discrete_branch_sizes.extend(agent.branches)
            _add(message.unity_output.rl_output.agentInfos[name].value, report)
            if not report.done:
                waiting.setdefault(name, []).append(agent)
        for name, value in self._academy.stats:
            stat = OutgoingMessage()
            stat.write_string(name)
            stat.write_float32(value)
            stat.write_int32(StatsAggregationMethod.SUM.value)
            self._stats.queue_message_to_send(stat)
        self._academy.stats.clear()
        message.unity_output.rl_output.side_channel = bytes(self._side_channels.generate_side_channel_messages())
        order = self.ask(message)
        # Actions come with no ids, in the order of asking. A reset comes with none.
        for name, agents in waiting.items():
            for agent, action in zip(agents, order.agent_actions[name].value, strict=False):
                agent.actions = list(action.continuous_actions), list(action.discrete_actions)


def _message():
    return UnityMessageProto(header={"status": OK})


def _add(infos, report: Report) -> None:
    agent = report.agent
    info = infos.add(id=agent.id, reward=report.reward, done=report.done, max_step_reached=report.max_step_reached)
    info.action_mask.extend(report.mask)
    if agent.group_id:
        info.group_id, info.group_reward = agent.group_id, report.group_reward
    for sensor, values in zip(agent.sensors, report.observations, strict=True):
        observation = info.observations.add(name=sensor.name, shape=sensor.shape)
        observation.dimension_properties.extend(sensor.dimensions)
        if isinstance(values, bytes):
            observation.compression_type, observation.compressed_data = PNG, values
        else:
            observation.float_data.data.extend(values)
