"""How a behavior's episodes end, which of those is success, and where their reward comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mla_watch.in_trainer.inspection.ledger import MAX_STEP, NO_REWARD, is_success, value_in
from mla_watch.model.config.watch_config import BehaviorWatchConfig
from mla_watch.model.location import Location
from mla_watch.model.logs.tally import Tally

from .tracing import Lines, Part, Sources, lines_of_ending, name_of, parts_of

# A computed reward spreads both ways, so it can hide an ending's reward of up to this many times its noise.
HIDDEN_WITHIN = 2
# Fewer episodes than this share may be chance: noise that looks like the goal, or a stray ending with no reward.
FEW = 0.05


@dataclass(frozen=True)
class Ending:
    """One way in which episodes end. `reward` is None for Max Step, and for one that is computed."""

    name: str
    label: str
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
    """Of the latest episodes. With no ending that is a success, there is no rate."""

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


def break_down(
    now: Tally, first: Tally | None, sources: Sources, options: BehaviorWatchConfig, seen: Sequence[str] = ()
) -> Breakdown:
    """`seen` are the labels of any other endings that the run has had."""
    labels = dict.fromkeys([*now.shares, *(first.shares if first else ()), *seen])
    endings = [_outcome(label, now, first, sources, options) for label in labels]
    won = [each for each in endings if each.is_success]
    # The user, or the source, may name a success that no episode has reached yet.
    goals = [each.value for each in sources.lines if each.ends_episode and each.value and each.value > 0]
    is_hidden = options.goal != "survive" and _is_hidden(won, [] if options.success else goals, now)
    has_rate = bool(won or options.success or goals) and not is_hidden
    shown = _joined([each for each in endings if each.share or each.share_at_first])
    return Breakdown(
        tuple(sorted(shown, key=lambda each: (each.label == MAX_STEP, -(each.reward or 0), -each.share))),
        tuple(parts_of(now, sources)),
        sum(each.share for each in won) if has_rate else None,
        sum(each.share_at_first or 0 for each in won) if has_rate and first else None,
        tuple(each.label for each in won),
        now,
        is_hidden,
    )


def _is_hidden(won: list[Ending], goals: list[float], now: Tally) -> bool:
    rewards = [*goals, *(each.reward for each in won if each.reward and each.reward > 0)]
    is_unseen = sum(each.share for each in won) < FEW <= now.shares.get(NO_REWARD, 0)
    return is_unseen and any(each <= HIDDEN_WITHIN * now.noise for each in rewards)


def _outcome(label: str, now: Tally, first: Tally | None, sources: Sources, options: BehaviorWatchConfig) -> Ending:
    lines, reward = lines_of_ending(label, now, sources), 0 if label == NO_REWARD else value_in(label)
    # The line has the exact value, which part of a step's cost may have hidden.
    if reward and lines and lines[0].value and abs(lines[0].value - reward) <= abs(now.step_reward) + now.noise:
        reward = lines[0].value
    return Ending(
        name_of(lines, label),
        label,
        reward,
        now.shares.get(label, 0),
        first.shares.get(label, 0) if first else None,
        now.returns.get(label),
        lines,
        _is_success(label, lines, options),
    )


def _joined(endings: list[Ending]) -> list[Ending]:
    """A line may end episodes with several values, as another reward comes with its own."""
    found: dict[object, Ending] = {}
    for each in sorted(endings, key=lambda each: -each.share):
        key = (each.lines, each.is_success) if each.lines else each.label
        if (first := found.setdefault(key, each)) is not each:
            share = first.share + each.share
            total = sum(one.share * (one.episode_return or 0) for one in (first, each))
            at_first = None if first.share_at_first is None else first.share_at_first + (each.share_at_first or 0)
            mean = total / share if share else None
            found[key] = replace(first, share=share, share_at_first=at_first, episode_return=mean)
    return list(found.values())


def _is_success(label: str, lines: Lines, options: BehaviorWatchConfig) -> bool:
    if not options.success:
        return is_success(label, options.goal == "survive")
    names = {label.casefold(), *(name.casefold() for each in lines for name in (each.name, *each.name.split(" or ")))}
    values = {value_in(label), *(each.value for each in lines if each.call != "EndEpisode")}
    return any(each.casefold() in names if isinstance(each, str) else each in values for each in options.success)
