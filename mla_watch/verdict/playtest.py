"""Turns what was measured of one behavior into findings."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mla_watch.measures.breakdown import break_down
from mla_watch.model.finding import Finding
from mla_watch.model.logs.entries import FileStart, Text
from mla_watch.model.logs.inspection import TAG
from mla_watch.model.playtest import AtTimeScale, HeldAction, MeasuredBehavior, Measures, PlainPlay
from mla_watch.model.project.facts import ActionKind, FrameCall
from mla_watch.model.project.names import action_slot, action_subject
from mla_watch.model.project.running import Names
from mla_watch.model.wording import number, plural
from mla_watch.rules.playtest.wording import changes_named, time_scale_difference
from mla_watch.rules.suspects import suspect

from .monitor import Monitor, ResolvedConfig
from .playtest_result import Baseline, TriedAction, TriedBehavior

# An action is dead only after this many tries, in which a gun with a cooldown shows, and if chance often does as well.
LEAST_TRIES, NEAR_THE_LINE = 7000, 0.03
# Episodes stand for the play if this many ended, and held this share of its decisions. Long ones end last.
LEAST_EPISODES, FAIR = 10, 0.6
# The experiment knows better than these rules on watched play.
REPLACED = ("action-no-effect", "action-stuck")


def judge(
    measured: MeasuredBehavior, measures: Measures, config: ResolvedConfig, frame_calls: Sequence[FrameCall]
) -> TriedBehavior:
    """`frame_calls` are those of the project's scripts, which may be why the time scale matters."""
    monitor = Monitor(measured.name, lambda *_: config)
    looks = [each | {"unity_log": measures.unity_log} for each in measured.random.inspections]
    monitor.feed([FileStart("playtest"), *(Text(TAG, json.dumps(each)) for each in looks)], frozenset())
    names, options = monitor.context.names, config.watch_config
    slots: list[tuple[ActionKind, int]] = [("continuous", index) for index in range(measured.continuous)]
    slots += [("discrete", index) for index in range(len(measured.branches))]
    actions = tuple(
        _action(each, slot, slots, names, measured) for each, slot in zip(measured.actions, slots, strict=True)
    )
    random, idle = (_baseline(each, monitor) for each in (measured.random, measured.idle))
    seen = [
        Finding(each.severity, each.message, each.fix, location=each.location, evidence=each.evidence, rule=each.rule)
        for each in monitor.shown_alerts
        if each.rule not in REPLACED and not each.symptom_of
    ]
    # With nothing to see an effect in, the action may be fine.
    is_blind = any(
        each.rule in ("observation-constant", "episodes-instant") and each.severity != "note" for each in seen
    )
    actions = tuple(
        replace(each, has_effect=None) if is_blind and each.has_effect is False else each for each in actions
    )
    in_source = frame_calls if names.agent else ()
    time_scale = [_time_scale(each, names, measured, in_source) for each in measured.time_scales[:1] if each.differs]
    if any(each.location for each in time_scale):
        # The finding on the time scale names that line.
        seen = [each for each in seen if each.rule != "project-update"]
    found = [
        *seen,
        *_action_findings(actions, measured, slots, names),
        *time_scale,
        *_baseline_findings(random, idle, {each.rule for each in seen}),
    ]
    found = [replace(each, severity=options.severities.get(each.rule, each.severity)) for each in found]
    return TriedBehavior(
        measured.name,
        measured.agents,
        measured.decisions,
        actions,
        random,
        idle,
        {each.time_scale: None if each.differs is None else not each.differs for each in measured.time_scales},
        tuple(
            sorted(
                (each for each in found if each.rule not in options.ignore), key=lambda each: each.severity == "note"
            )
        ),
    )


def _name(slot: tuple[ActionKind, int], names: Names) -> str:
    return (read.name if (read := names.read(*slot)) else "") or action_slot(*slot)


def _action(
    held: HeldAction,
    slot: tuple[ActionKind, int],
    slots: Sequence[tuple[ActionKind, int]],
    names: Names,
    measured: MeasuredBehavior,
) -> TriedAction:
    is_dead = held.tries >= LEAST_TRIES and held.p is not None and held.p > NEAR_THE_LINE
    condition = ""
    if need := held.needs:
        other = slots[need.action]
        condition = f"while {_name(other, names)} is not {need.level - (other[0] == 'continuous')}"
    return TriedAction(
        _name(slot, names),
        action_slot(*slot),
        True if held.is_clear else False if is_dead or slot in names.linted.unread else None,
        held.tries,
        changes_named(held.changes, names, measured),
        condition,
        held.has_stopped,
    )


def _action_findings(
    actions: Sequence[TriedAction], measured: MeasuredBehavior, slots: Sequence[tuple[ActionKind, int]], names: Names
) -> Iterator[Finding]:
    for action, held, slot in zip(actions, measured.actions, slots, strict=True):
        called = action.slot if action.name == action.slot else f"`{action.name}` ({action.slot})"
        if action.has_stopped:
            rule, seen = "action-stops-working", f"{called} works in an agent's first episodes, and then no longer"
            seen += f": no effect showed in {held.later_tries:,} later tries."
            fix = "Something that allows it, such as a flag or a count, is used up. Set that back in `OnEpisodeBegin`."
        elif action.has_effect is False and slot in names.linted.unread:
            rule, seen, fix = "action-no-effect", f"The script never uses {called}.", "Use it in `OnActionReceived`."
        elif action.has_effect is False:
            rule = "action-no-effect"
            seen = f"Holding {called} changed no observation, reward or ending in {action.tries:,} tries."
            fix = (
                "Check that `OnActionReceived` uses it, and that the agent observes what it does. "
                "If it works only somewhere that chance does not reach, it is fine."
            )
        else:
            continue
        subject, read = action_subject(*slot), names.read(*slot)
        yield Finding("warning", seen, fix, about=subject, location=read.location if read else None, rule=rule)


def _time_scale(found: AtTimeScale, names: Names, measured: MeasuredBehavior, calls: Sequence[FrameCall]) -> Finding:
    is_reward = bool(found.change and found.change.other == "reward")
    call = next((each for each in calls if (each.kind == "reward") == is_reward), None)
    fix = "Look for movement, forces, rewards and timers in `Update`, and move them to `FixedUpdate`."
    if found.stillness:
        # A force in `Update` makes a body slower, but does not make it move in leaps.
        call, fix = None, "Look for what changes it in `Update`, and move that to `FixedUpdate`."
    elif call:
        fix = f"{call.location} {'gives a reward' if call.kind == 'reward' else 'adds a force'} in `{call.method}`. "
        fix += "Move it to `FixedUpdate`."
    seen = time_scale_difference(found, names, measured)
    message = f"With the same actions, {seen}. So a model will play differently once shipped."
    return Finding("warning", message, fix, location=call.location if call else None, rule="time-scale")


def _baseline(play: PlainPlay, monitor: Monitor) -> Baseline | None:
    if not play.decisions:
        return None
    context, whole, mean = monitor.context, play.whole_episodes, None
    breakdown, all_endings = (
        break_down(tally, None, context.reward_sources, context.watch_config) if tally else None
        for tally in (whole, play.tally)
    )
    if whole and whole.episodes >= LEAST_EPISODES and whole.episodes * whole.decisions >= FAIR * play.later_decisions:
        mean = sum(whole.returns[label] * share for label, share in whole.shares.items())
    return Baseline(play.decisions, play.reward / play.decisions, breakdown, mean, all_endings)


def _baseline_findings(random: Baseline | None, idle: Baseline | None, said: set[str]) -> Iterator[Finding]:
    if not (random and random.breakdown):
        return
    goals = [each for each in random.breakdown.endings if each.is_success and (each.reward or 0) > 0]
    best = max((each.episode_return or 0 for each in goals), default=None)
    earned = idle.reward_per_episode if idle and idle.breakdown and not idle.breakdown.success_rate else None
    if best is not None and earned is not None and earned > max(0, best) and "loitering-pays" not in said:
        seen = f"Doing nothing earns {number(earned)} in an episode, and reaching the goal {number(best)}."
        fix = "If finishing is the aim, make the goal worth more, or the reward on every step smaller."
        yield Finding("warning", seen, fix, rule="loitering-pays")
    if random.all_endings and random.all_endings.success_rate == 0 and random.reward_per_episode is not None:
        seen = f"Random play never reached the goal, in {plural(round(random.all_endings.tally.episodes), 'episode')}."
        fix = "The agent may still learn it. If reward stays flat, start closer, or add small rewards on the way."
        yield from [replace(suspect(seen, fix), rule="reward-never-found")] * ("reward-never-found" not in said)
