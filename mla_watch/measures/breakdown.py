"""How a behavior's episodes end, which of those is success, and where their reward comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from mla_watch.in_trainer.inspection.ledger import MAX_STEP, NO_REWARD, is_success, value_in
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.location import Location
from mla_watch.model.logs.tally import Tally

from .tracing import Lines, Part, Sources, lines_of_ending, name_of, parts_of

# A computed reward spreads both ways, so it can hide an ending's reward of up to this many times its noise.
HIDDEN_WITHIN = 2
# Fewer episodes than this share may be chance: noise that looks like the goal, or a stray ending with no reward.
FEW = 0.05

# `no goal known`: no ending has paid, and no source names a goal. `goal hidden`: step rewards vary too much to tell.
# `goal like a failure`: the two cannot be told apart. `no end to reach`: survival with no Max Step.
# `episodes still running`: too many have outlasted all that ended.
WhyNoRate = Literal["no goal known", "goal hidden", "goal like a failure", "no end to reach", "episodes still running"]


@dataclass(frozen=True)
class Ending:
    """One way in which episodes end."""

    # That of its lines in the source, or else its label.
    name: str
    # What the tally calls it, such as `+1`.
    label: str
    # None for Max Step, and for one that is computed.
    reward: float | None
    share: float
    # None while the run is too short to have a first part and a later one.
    share_at_first: float | None
    # The mean reward of these episodes. None if none ended so lately.
    episode_return: float | None
    lines: Lines
    is_success: bool

    @property
    def location(self) -> Location | None:
        return self.lines[0].location if self.lines else None


@dataclass(frozen=True)
class Breakdown:
    """The endings and reward parts of the latest episodes. With no ending that is a success, there is no rate."""

    endings: tuple[Ending, ...]
    parts: tuple[Part, ...]
    success_rate: float | None
    success_at_first: float | None
    # The labels of the endings that are a success.
    successes: tuple[str, ...]
    tally: Tally
    # Episodes that seem to end with no reward may have reached the goal, so there is no rate.
    is_goal_hidden: bool = False
    # The steps of these episodes, if they are long before the end of the run.
    steps_long_ago: tuple[int, int] | None = None
    # What success is: reaching a goal, or lasting until the end. None where nothing shows that.
    task: Literal["reach", "survive"] | None = None
    # The lines that end an episode in success, even if none has yet.
    goal_lines: Lines = ()
    # Why there is no rate, where there is none.
    why_no_rate: WhyNoRate | None = None


def break_down(
    now: Tally, first: Tally | None, sources: Sources, options: BehaviorWatchConfig, seen: Sequence[str] = ()
) -> Breakdown:
    """Names a tally's endings and parts after their `sources`, and works out its success rate.

    `first` is the tally of the start of the run, and `seen` are the labels of any other endings that it has had.
    """
    first_labels = first.shares if first else ()
    labels = dict.fromkeys([*now.shares, *first_labels, *seen])
    endings = [_ending(label, now, first, sources, options) for label in labels]
    successes = [ending for ending in endings if ending.is_success]
    # The user, or the source, may name a success that no episode has reached yet.
    goals = [line.value for line in sources.lines if line.ends_episode and line.value and line.value > 0]
    is_hidden = options.goal != "survive" and _is_goal_hidden(successes, [] if options.success else goals, now)

    success_rate = success_at_first = None
    if (successes or options.success or goals) and not is_hidden:
        success_rate = sum(ending.share for ending in successes)
        if first:
            success_at_first = sum(ending.share_at_first or 0 for ending in successes)

    why_no_rate: WhyNoRate | None = None
    if is_hidden:
        why_no_rate = "goal hidden"
    elif success_rate is None:
        why_no_rate = "no goal known"
    elif now.unfinished:
        why_no_rate = "episodes still running"
        success_rate = None

    shown = _one_for_each_line([ending for ending in endings if ending.share or ending.share_at_first])
    shown.sort(key=lambda ending: (ending.label == MAX_STEP, -(ending.reward or 0), -ending.share))
    return Breakdown(
        endings=tuple(shown),
        parts=tuple(parts_of(now, sources)),
        success_rate=success_rate,
        success_at_first=success_at_first,
        successes=tuple(ending.label for ending in successes),
        tally=now,
        is_goal_hidden=is_hidden,
        goal_lines=tuple(line for line in sources.lines if line.is_goal),
        why_no_rate=why_no_rate,
    )


def _is_goal_hidden(successes: list[Ending], goals: list[float], now: Tally) -> bool:
    """Whether the goal's reward is so small beside the noise that its episodes seem to end with none."""
    rewards = goals + [ending.reward for ending in successes if ending.reward and ending.reward > 0]
    is_unseen = sum(ending.share for ending in successes) < FEW <= now.shares.get(NO_REWARD, 0)
    return is_unseen and any(reward <= HIDDEN_WITHIN * now.noise for reward in rewards)


def _ending(label: str, now: Tally, first: Tally | None, sources: Sources, options: BehaviorWatchConfig) -> Ending:
    """Describes the ending with this label: its name, reward, share, source lines and whether it is a success."""
    lines = lines_of_ending(label, now, sources)
    reward = 0 if label == NO_REWARD else value_in(label)
    # The line has the exact value, which part of a step's cost may have hidden.
    if reward and lines and lines[0].value and abs(lines[0].value - reward) <= abs(now.step_reward) + now.noise:
        reward = lines[0].value
    return Ending(
        name=name_of(lines, label),
        label=label,
        reward=reward,
        share=now.shares.get(label, 0),
        share_at_first=first.shares.get(label, 0) if first else None,
        episode_return=now.returns.get(label),
        lines=lines,
        is_success=_is_success(label, lines, options),
    )


def _one_for_each_line(endings: list[Ending]) -> list[Ending]:
    """Joins the endings of one line. It may end episodes with several values, as another reward comes with its own."""
    joined: dict[object, Ending] = {}
    for ending in sorted(endings, key=lambda ending: -ending.share):
        key = (ending.lines, ending.is_success) if ending.lines else ending.label
        if key in joined:
            joined[key] = _together(joined[key], ending)
        else:
            joined[key] = ending
    return list(joined.values())


def _together(commoner: Ending, other: Ending) -> Ending:
    """Merges two endings into one, with the label and reward of the commoner."""
    share = commoner.share + other.share
    total_return = sum(ending.share * (ending.episode_return or 0) for ending in (commoner, other))
    share_at_first = commoner.share_at_first
    if share_at_first is not None:
        share_at_first += other.share_at_first or 0
    episode_return = total_return / share if share else None
    return replace(commoner, share=share, share_at_first=share_at_first, episode_return=episode_return)


def _is_success(label: str, lines: Lines, options: BehaviorWatchConfig) -> bool:
    """Whether an ending is a success: by the user's `success:`, which lists names and values, or else by the goal."""
    if not options.success:
        return is_success(label, options.goal == "survive")
    names = {label.casefold()}
    for line in lines:
        names.update(name.casefold() for name in (line.name, *line.name.split(" or ")))
    values = {value_in(label), *(line.value for line in lines if line.call != "EndEpisode")}
    return any(
        wanted.casefold() in names if isinstance(wanted, str) else wanted in values for wanted in options.success
    )
