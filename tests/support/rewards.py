"""Plays games of chance in physics steps, as Unity does, and logs their rewards through the real ledger."""

import random
from collections import Counter

import numpy as np

from mla_watch.in_trainer.inspection.endings.ledger import Ledger
from mla_watch.in_trainer.inspection.endings.tally_tags import tagged

from .logs import EVERY

PERIOD, MAX_STEP, AREAS = 5, 300, 8


class Episode:
    """A game calls these in each physics step. `name` is only for the truth."""

    def __init__(self):
        self.pending, self.age, self.rewards, self.parts, self.ending = np.float32(0), 0, [], Counter(), None

    def add(self, name, value):
        self.pending += np.float32(value)
        self.parts[name] += value

    def end(self, name, value=0):
        self.add(name, value)
        self.ending = name


def rate_curves(rates, goal=1.0, fall=-1.0, cost=-0.01, episodes=50):
    """Of a game whose episodes end at the goal with these chances, and else by a fall. Both are rewards."""
    chance, logged, curves = random.Random(0), set(), {}
    for summary, rate in enumerate(rates):
        ledger = Ledger()
        for agent in range(episodes):
            last = goal if chance.random() < rate else fall
            ledger.add(agent, [cost] * (EVERY // episodes - 1) + [last + cost], True, False)
        for tag, value in tagged(ledger.tally("summary"), {}, "reach", logged).items():
            curves.setdefault(tag, [None] * len(rates))[summary] = value
    return curves


def tally_curves(game, summaries=12, goal="reach", own=()):
    """The curves, and the episodes that ended in each summary. `game` gets an episode, a chance and the summary."""
    chance, ledger, logged, curves, truth = random.Random(0), Ledger(), set(), {}, []
    episodes = [Episode() for _ in range(AREAS)]
    for summary in range(summaries):
        ended, recorded = [], Counter()
        for _ in range(EVERY // AREAS):
            for area, episode in enumerate(episodes):
                before = {name: episode.parts[name] for name in own}
                for _ in range(PERIOD):
                    game(episode, chance, summary)
                    episode.age += 1
                    if episode.ending or episode.age == MAX_STEP:
                        episode.ending = episode.ending or "Max Step"
                        break
                for name in own:
                    recorded[name] += episode.parts[name] - before[name]
                ledger.add(area, [float(episode.pending)], bool(episode.ending), episode.ending == "Max Step")
                episode.pending = np.float32(0)
                if episode.ending:
                    ended.append(episode)
                    episodes[area] = Episode()
        truth.append(ended)
        values = tagged(ledger.tally("summary"), {name: recorded[name] / EVERY for name in own}, goal, logged)
        values["Environment/Cumulative Reward"] = np.mean([sum(episode.parts.values()) for episode in ended])
        for tag, value in values.items():
            curves.setdefault(tag, [None] * summaries)[summary] = value
    return curves, truth
