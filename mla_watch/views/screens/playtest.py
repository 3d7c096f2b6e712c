"""What a playtest found."""

from dataclasses import asdict
from typing import Any

from rich.text import Text

from mla_watch.measures.breakdown import Ending
from mla_watch.model.wording import number, percent, plural, signed
from mla_watch.sources.project.csharp.tags import MESSAGE
from mla_watch.verdict.playtest_result import Baseline, Playtest, TriedAction, TriedBehavior
from mla_watch.views.console.terminal import Terminal, plain
from mla_watch.views.formats.json_output import breakdown_as_data

from .problems import show_problems

MOST_PARTS = 5


def show_playtest(terminal: Terminal, result: Playtest) -> None:
    for behavior in result.behaviors:
        _show_behavior(terminal, behavior, has_failed=bool(result.failure))
    if result.speeds:
        speeds = ", ".join(f"{each.decisions_per_second:,.0f} at {number(each.time_scale)}" for each in result.speeds)
        terminal.say(f"Decisions a second, by time scale: {speeds}.")
    if (fastest := result.fastest) and any(None not in each.plays_the_same.values() for each in result.behaviors):
        terminal.say(f"The fastest that plays the same is `--time-scale {number(fastest.time_scale)}`.")
    if result.ending == "stopped":
        terminal.say("It was stopped early." if result.behaviors else "It was stopped before any agent had played.")


def _show_behavior(terminal: Terminal, behavior: TriedBehavior, has_failed: bool) -> None:
    counts = f": {plural(behavior.agents, 'agent')}, {plural(behavior.decisions, 'decision')}"
    terminal.say(Text.assemble(plain(behavior.name, "bold"), counts))
    leads = [(each.name * (each.name != each.slot), each.slot) for each in behavior.actions]
    names, slots = (max((len(lead[side]) for lead in leads), default=0) for side in (0, 1))
    for (name, slot), action in zip(leads, behavior.actions, strict=True):
        lead = Text.assemble(plain(f"{name:{names}}  " * bool(names)), plain(f"{slot:{slots}}  ", "dim"))
        terminal.hanging(lead, plain(_effect(action)), indent=2)
    plays = (_play("Random play", behavior.random), _play("Doing nothing (every action at 0)", behavior.idle))
    for line in (" ".join(filter(None, plays)), _parts(behavior.random), _time_scales(behavior), _unsettled(behavior)):
        if line:
            terminal.say(line, indent=2)
    show_problems(terminal, behavior.problems, in_prose=True)
    if not (behavior.problems or has_failed):
        terminal.say("No problems found.", indent=2)


def _effect(action: TriedAction) -> str:
    if action.has_effect is None:
        return f"not settled in {plural(action.tries, 'try', 'tries')}"
    if not action.has_effect:
        return f"no effect in {plural(action.tries, 'try', 'tries')}"
    changes = " and ".join(filter(None, [", ".join(action.changes[:-1]), *action.changes[-1:]]))
    when = "only in the first episodes" if action.has_stopped else action.condition
    return ", ".join(filter(None, [f"changes {changes}", when]))


def _play(who: str, play: Baseline | None) -> str:
    if not play:
        return ""
    counted = play.all_endings if play.reward_per_episode is None else play.breakdown
    endings = counted.endings if counted else ()
    goal = " or ".join(dict.fromkeys(_goal(each) for each in endings if each.is_success))
    rate = counted.success_rate if counted else None
    if play.reward_per_episode is not None:
        reaches = f"reaches {goal} in {percent(rate)} of episodes, and " if rate else ""
        return f"{who} {reaches}earns {number(play.reward_per_episode)} in an episode."
    # Only the short episodes have ended, so their share would mislead.
    times = round(rate * counted.tally.episodes) if rate and counted else 0
    reached = f"reached {goal} {plural(times, 'time')} in {play.decisions:,} decisions, and " if times else ""
    return f"{who} {reached}earned {number(play.reward_per_decision)} for each decision."


def _goal(ending: Ending) -> str:
    """A tag is a thing to reach, and one of Unity's methods is not."""
    if ending.lines and not any(MESSAGE.fullmatch(each.name) for each in ending.lines):
        return ending.name
    return "an ending with a reward" if ending.reward is None else f"a {ending.reward:+g} ending"


def _parts(play: Baseline | None) -> str:
    if not (play and play.breakdown and play.reward_per_episode is not None and len(play.breakdown.parts) > 1):
        return ""
    parts = [
        f"{signed(each.per_episode)} {'from ' * (each.name[0] in '+-')}{each.name}"
        + (f" ({each.location})" if each.location else "")
        for each in play.breakdown.parts[:MOST_PARTS]
    ]
    return f"Random play's reward per episode: {', '.join(parts)}."


def _time_scales(behavior: TriedBehavior) -> str:
    same = [number(scale) for scale, is_same in behavior.plays_the_same.items() if is_same]
    return f"No difference showed between time scale 1 and {', '.join(same)}." if same else ""


def _unsettled(behavior: TriedBehavior) -> str:
    actions = sum(each.has_effect is None and each.tries > 0 for each in behavior.actions)
    open_ = [plural(actions, "action")] * bool(actions) + ["the time scale"] * (
        None in behavior.plays_the_same.values()
    )
    return f"Not settled: {' and '.join(open_)}. More training areas, or a longer `--max-time`, may do it." * bool(
        open_
    )


def playtest_as_data(result: Playtest) -> dict[str, Any]:
    return {
        "game": result.game,
        "ending": result.ending,
        "failure": result.failure or None,
        "speeds": [asdict(each) for each in result.speeds],
        "fastest_time_scale": result.fastest and result.fastest.time_scale,
        "behaviors": [
            {
                "name": each.name,
                "agents": each.agents,
                "decisions": each.decisions,
                "actions": [asdict(action) for action in each.actions],
                "random": _play_as_data(each.random),
                "idle": _play_as_data(each.idle),
                "time_scales": [{"time_scale": a, "plays_the_same": b} for a, b in each.plays_the_same.items()],
                "problems": [problem.as_data() for problem in each.problems],
            }
            for each in result.behaviors
        ],
    }


def _play_as_data(play: Baseline | None) -> dict[str, Any] | None:
    if not play:
        return None
    figures = {key: getattr(play, key) for key in ("decisions", "reward_per_decision", "reward_per_episode")}
    return figures | breakdown_as_data(play.breakdown)
