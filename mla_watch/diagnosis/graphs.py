"""What each graph means. `explain`, the report and the docs all print this text."""

import re
from dataclasses import dataclass

from mla_watch.logs.framework import Framework, Metric
from mla_watch.logs.frameworks import all_frameworks

HISTOGRAM = "_hist"


@dataclass(frozen=True)
class Graph:
    """`tag` is its best-known name."""

    tag: str
    means: str
    healthy: str


GRAPHS = {
    Metric.REWARD: Graph(
        "Environment/Cumulative Reward",
        "The total reward of an episode. It is the one curve that says whether the agent does what it is paid for.",
        "Rises, with bumps, and then levels off.",
    ),
    Metric.GROUP_REWARD: Graph(
        "Environment/Group Cumulative Reward",
        "The reward that a team earned together in an episode, under POCA.",
        "Rises and then levels off.",
    ),
    Metric.ELO: Graph(
        "Self-play/ELO",
        "Skill against the agent's own earlier versions. Under self-play, reward says little: "
        "the opponent improves too.",
        "Climbs steadily from its start, usually 1200.",
    ),
    Metric.LENGTH: Graph(
        "Environment/Episode Length",
        "How long an episode lasted. ML-Agents counts decisions, less one.",
        "Shrinks when the goal is to reach something, and grows when it is to survive.",
    ),
    Metric.LESSON: Graph(
        "Environment/Lesson Number",
        "The curriculum's current lesson, counted from 0. A parameter with no curriculum stays at 0.",
        "A staircase that only goes up, with time spent on each step.",
    ),
    Metric.VALUE_LOSS: Graph(
        "Losses/Value Loss",
        "How badly the agent predicts its own future reward. "
        "It is a squared error, so it grows with the size of rewards.",
        "Rises while reward rises, and falls once reward is stable.",
    ),
    Metric.POLICY_LOSS: Graph(
        "Losses/Policy Loss",
        "How much an update pushes the policy. It is no score: lower is not better. "
        "ML-Agents logs its size for PPO, and its sign too for SAC.",
        "Swings around a level, or shrinks slowly.",
    ),
    Metric.TOTAL_LOSS: Graph(
        "train/loss",
        "All the losses that the optimiser adds up. The value loss usually dominates it.",
        "May rise while reward rises, and should not keep climbing afterwards.",
    ),
    Metric.OTHER_LOSS: Graph(
        "Losses/Q1 Loss",
        "The error of a helper network: SAC's two Q functions, POCA's baseline, curiosity's models, or imitation.",
        "Settles or falls. Sudden jumps by orders of magnitude are trouble.",
    ),
    Metric.ENTROPY: Graph(
        "Policy/Entropy",
        "How random the agent's choices are. Discrete actions start near the sum of ln(branch size) and can reach 0. "
        "Continuous ones start at 1.42, move little, and can go below 0.",
        "Falls slowly. A sudden drop ends exploration too soon.",
    ),
    Metric.VALUE_ESTIMATE: Graph(
        "Policy/Extrinsic Value Estimate",
        "The reward that the agent expects from here on, with later rewards discounted by `gamma`.",
        "Follows reward: rises, and then settles.",
    ),
    Metric.LEARNING_RATE: Graph(
        "Policy/Learning Rate",
        "The size of the optimiser's steps. It follows a schedule, and says nothing of how the agent does.",
        "Constant, or a straight line down to 0 at the end of the budget.",
    ),
    Metric.SCHEDULE: Graph(
        "Policy/Beta",
        "A setting as it changes in training: "
        "`beta` and SAC's entropy coefficient pay for exploring, and `epsilon` limits an update.",
        "Constant or falling. SAC logs NaN for an action type that the agent does not have.",
    ),
    Metric.EXTRINSIC_REWARD: Graph(
        "Policy/Extrinsic Reward",
        "The game's own reward for an episode as the trainer uses it, times its `strength`.",
        "Follows the cumulative reward.",
    ),
    Metric.INTRINSIC_REWARD: Graph(
        "Policy/Curiosity Reward",
        "What curiosity, RND or GAIL paid in an episode, `strength` included.",
        "Smaller than the game's reward once the agent finds that. Curiosity fades as the world gets familiar.",
    ),
    Metric.STALENESS: Graph(
        "buffer_step/staleness_avg",
        "How many updates old the replayed experience is.",
        "Rises until the buffer is full, and then levels off.",
    ),
    Metric.REUSE: Graph(
        "buffer_step/use_avg",
        "How many times each piece of experience has been replayed.",
        "Levels off.",
    ),
}


def graph_of(tag: str, framework: Framework) -> Graph | None:
    meaning = framework.meaning(tag.removesuffix(HISTOGRAM))
    return GRAPHS[meaning[0]] if meaning else None


def metric_named(name: str) -> Metric | None:
    plain = _plain(name)
    for metric, graph in GRAPHS.items():
        if plain in (_plain(metric.value), _plain(graph.tag), _plain(graph.tag.rpartition("/")[2])):
            return metric
    return None


def _plain(name: str) -> str:
    return name.casefold().replace("-", " ").replace("_", " ")


def look_up(name: str) -> tuple[Graph, Framework] | None:
    """By any framework's tag, or by a plain name such as `entropy` or `value loss`."""
    for framework in all_frameworks():
        mean = re.sub(r"_(min|max|std)$", "_mean", name)
        for tag in (name, mean, framework.csv_prefix + mean):
            if graph := graph_of(tag, framework):
                return graph, framework
    if metric := metric_named(name):
        having = [framework for framework in all_frameworks() if metric in framework.tags]
        return GRAPHS[metric], max(having, key=lambda framework: framework.follows_unity)
    return None
