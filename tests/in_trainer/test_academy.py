"""The order of Unity's physics step, which the benchmarks' games rely on."""

from types import SimpleNamespace

from mla_watch.in_trainer.practice.academy import Academy, QuickAcademy
from mla_watch.in_trainer.practice.agent import Agent, Area
from mla_watch.in_trainer.practice.interface import Behavior, Sensor


class Counter(Agent):
    """Observes its own physics steps, and earns its action at each."""

    behavior = Behavior("Counter", (Sensor("Steps", (1,)),), branches=(3,))

    def __init__(self, decision_period=5, max_step=0):
        self.decision_period = decision_period
        self.max_step = max_step

    def on_episode_begin(self):
        self.steps = 0

    def read_sensors(self):
        return [[self.steps]]

    def on_action_received(self, continuous, discrete):
        self.steps += 1
        self.add_reward(discrete[0])


def messages_of(academy, count):
    """Each report as its steps, its reward and whether it is at Max Step. Every decision is 2."""
    choice = SimpleNamespace(continuous_actions=[], discrete_actions=[2])
    messages = [academy.reset()]
    while len(messages) < count:
        messages.append(academy.step({report.episode_id: choice for report in messages[-1] if not report.done}))
    return [[(sent.observations[0][0], sent.reward, sent.max_step_reached) for sent in message] for message in messages]


def test_an_ending_is_sent_at_once_and_the_next_episode_begins_with_zeros():
    messages = messages_of(Academy([Area(Counter(max_step=7))]), 4)
    assert messages == [[(0, 0, False)], [(5, 10, False)], [(7, 4, True)], [(3, 0, False)]]


def test_the_quick_academy_sends_the_same_with_the_next_decision():
    messages = messages_of(QuickAcademy([Area(Counter(max_step=7))]), 3)
    assert messages == [[(0, 0, False)], [(5, 10, False)], [(7, 4, True), (3, 0, False)]]


def test_an_agent_with_no_requester_acts_only_when_it_has_asked():
    agent = Counter(decision_period=None)
    academy = Academy([Area(agent)])
    academy.restart()
    assert academy.ask() == []
    academy.act()
    agent.request_decision()
    assert len(academy.ask()) == 1
    academy.act()
    assert academy.ask() == []
    academy.act()
    assert agent.steps == 1
