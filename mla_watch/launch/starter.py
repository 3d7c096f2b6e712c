"""A first trainer config for a Unity project."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import yaml

from mla_watch.model.project.facts import Agent, Project

# ASCII only, since the trainer reads a config in the computer's own code page.
DEFAULTS = """\
# A starting point, which is yours to edit. `mla-watch explain beta` says what a setting does.

# These apply to every behavior, whatever its Behavior Name is in Unity.
default_settings:
  trainer_type: {trainer_type}
  hyperparameters:
    batch_size: 1024          # steps in one gradient step
    buffer_size: 10240        # steps gathered before each update; several times batch_size
    learning_rate: 3.0e-4     # the first thing to lower when reward is unsteady
    learning_rate_schedule: linear
    beta: 5.0e-3              # pay for exploring; raise it if entropy falls too soon
    epsilon: 0.2              # how far one update may move the policy
    lambd: 0.95
    num_epoch: 3
  network_settings:
    normalize: true           # rescales observations, such as positions, that are not within -1 and 1
    hidden_units: 128
    num_layers: 2
  reward_signals:
    extrinsic:
      gamma: 0.99             # how far ahead the agent cares: about 100 decisions
      strength: 1.0
  time_horizon: 64
  max_steps: 1000000          # the decisions of all agents together
  summary_freq: 10000         # steps between two points of a curve
  checkpoint_interval: 50000  # something to go back to
  keep_checkpoints: 5
"""
BEHAVIORS = """
# Settings for one behavior, on top of those above. Each name must be its Behavior Name in Unity.
behaviors:
"""
PPO = "trainer_type: ppo\n"
POCA = "trainer_type: poca        # a script puts agents into groups, and only poca learns from group rewards\n"
SMALL_BATCHES = """\
  batch_size: 256         # smaller batches suit discrete actions
  buffer_size: 4096
"""
CONSTANT_RATE = "  learning_rate_schedule: constant  # the opponent keeps changing\n"
SELF_PLAY = """\
max_steps: 5000000
# The scene has two Team Ids. Delete `self_play` if the teams do not play against each other.
# End each match with a reward above 0 for the winner, and below 0 for the loser.
self_play:
  save_steps: 20000       # how often a copy is kept as an opponent
  swap_steps: 10000       # how often the opponent changes
  team_change: 100000     # how often the other team gets to learn
  window: 10
  play_against_latest_model_ratio: 0.5
"""


@dataclass(frozen=True)
class StarterBehavior:
    """What the project says of a behavior that bears on its first settings."""

    name: str
    is_discrete: bool
    has_groups: bool
    has_two_teams: bool


def starter_behaviors(project: Project) -> list[StarterBehavior]:
    """The behaviors that a starter config gets a section for: those of the scenes in use, or else all."""
    named: dict[str, list[Agent]] = {}
    for agent in project.agents_in_use or project.agents:
        if agent.behavior and agent.behavior.name:
            named.setdefault(agent.behavior.name, []).append(agent)
    with_groups = {script.scene for script in project.scripts if script.has_groups}
    return [
        StarterBehavior(
            name=name,
            is_discrete=all(map(_is_discrete, agents)),
            has_groups=any(agent.scene in with_groups for agent in agents),
            has_two_teams=any(_has_rival(agent, project) for agent in agents),
        )
        for name, agents in named.items()
    ]


def starter_text(behaviors: Sequence[StarterBehavior]) -> str:
    """The YAML of a starter config for these behaviors, with comments for someone who has not seen one."""
    # The trainer refuses a `poca` behavior on top of `ppo` defaults, and takes the reverse.
    text = DEFAULTS.format(trainer_type="poca" if any(behavior.has_groups for behavior in behaviors) else "ppo")
    if behaviors:
        text += BEHAVIORS + textwrap.indent("".join(map(_section, behaviors)), "  ")
    return text


def _is_discrete(agent: Agent) -> bool:
    return bool(agent.behavior and agent.behavior.branches and not agent.behavior.continuous)


def _has_rival(agent: Agent, project: Project) -> bool:
    """Whether its scene has two teams to train.

    A player or a finished model is no such team. But a finished scene is saved with nothing else.
    """
    beside = [other for other in project.agents if other.scene == agent.scene]
    learners = [other for other in beside if other.behavior and other.behavior.type == "Default"] or beside
    return agent in learners and len({team for learner in learners for team in learner.teams}) == 2


def _section(behavior: StarterBehavior) -> str:
    """The YAML of one behavior's entry under `behaviors:`."""
    tuning = ""
    if behavior.is_discrete:
        tuning += SMALL_BATCHES
    if behavior.has_two_teams:
        tuning += CONSTANT_RATE
    body = POCA if behavior.has_groups else PPO
    if tuning:
        body += f"hyperparameters:\n{tuning}"
    if behavior.has_two_teams:
        body += SELF_PLAY
    # Quoted where YAML needs it, as for `On` or `Car: 2`.
    key = yaml.safe_dump({behavior.name: 0}).removesuffix(" 0\n")
    return f"{key}\n{textwrap.indent(body, '  ')}"
