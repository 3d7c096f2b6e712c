"""The rule on a game that changes in the middle of a run."""

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.logs.inspection import GameChange
from mla_watch.model.wording import number
from mla_watch.rules.advice.game import only_failure_ends
from mla_watch.rules.context import RuleContext
from mla_watch.rules.harm import is_harmed
from mla_watch.rules.rule import CheckResult, Question, Rule, RuleState
from mla_watch.rules.suspects import as_suspects, suspect

# No agent gets this many times further by playing well.
FAR_BEYOND_SKILL = 200
WHAT_THEN = "Look for what the game does differently by then, such as a flag that stays set or a destroyed object."
STOPPED = {
    "episodes": ("No episode has ended", f"{WHAT_THEN} A `Max Step` above 0 ends an episode in any case."),
    "rewards": ("Every reward has been 0", WHAT_THEN),
    "group rewards": (
        "Every group reward has been 0",
        "An agent leaves its group when it is disabled. Call `RegisterAgent` again on each reset, not only in `Start`.",
    ),
    "gains": ("No reward above 0 has come", WHAT_THEN),
}


@Rule("game-changed", Question.GAME, fire_after=1, resolve_after=1, reads_inspection=True, denies=Question.REWARD)
def game_changed(context: RuleContext, state: RuleState) -> CheckResult:
    """The game began to behave differently, at a known step.

    Episodes stop ending, rewards stop, or observations run far beyond their first range. What an agent learns to
    avoid dwindles, so only a sudden stop counts, after a wait many times the longest so far. If the policy has frozen
    too, the game is only a suspect. Warnings that may follow are listed as its symptoms.

    Try: play the game for as long as training did, and watch Unity's Console.
    """
    changes = {change.kind: change for change in context.inspections[-1].changes if change.kind in STOPPED}
    # Each of these says what the later ones would.
    first = next((changes[kind] for kind in ("episodes", "group rewards", "rewards", "gains") if kind in changes), None)
    found = [_stopped(context, first)] if first else []
    found += [_ran_away(context, state, each) for each in context.inspections[-1].changes if each.kind not in STOPPED]
    return as_suspects(context, state, found)


def _stopped(context: RuleContext, change: GameChange) -> Finding:
    (seen, fix), subject = STOPPED[change.kind], Subject("reward", change.kind)
    seen = f"{seen} since step {change.step:,}{_lesson(context, change.step)}."
    if change.kind == "episodes" and only_failure_ends(context):
        return suspect(seen, f"The agent may only have stopped failing. If not: {fix}", about=subject)
    if context.inspections[-1].is_exploring:
        case = "gains" if change.kind == "gains" else ""
        return Finding("warning", f"{seen} Until then they came often.", fix, about=subject, case=case)
    return suspect(seen, f"The agent always acts the same now, which may be all. If not: {fix}", about=subject)


def _ran_away(context: RuleContext, state: RuleState, change: GameChange) -> Finding:
    seen = (
        f"Since step {change.step:,}{_lesson(context, change.step)}, observation {change.index} of {change.sensor}"
        + context.names.aside(change.sensor, [change.index])
        + f" reaches a size of {number(change.now)}. "
        f"At first, nothing in that sensor went above {number(change.before)}."
    )
    subject, location = Subject("sensor", change.sensor), context.names.location(change.sensor, change.index)
    fix = "Look for something that falls or flies for ever, or a value that `OnEpisodeBegin` does not reset."
    is_in_trouble = context.progress.is_worse or is_harmed(context, state.is_warning)
    if is_in_trouble or (change.now > FAR_BEYOND_SKILL * max(1, change.before) and not context.has_improved):
        return Finding("warning", seen, fix, about=subject, location=location)
    return suspect(seen, f"The agent may only be getting further. If not: {fix}", about=subject, location=location)


def _lesson(context: RuleContext, step: int) -> str:
    """Lessons are logged once a summary."""
    near = context.settings.number("summary_freq") or 0
    began = next((each for each in context.curricula if each.has_moved and abs(each.entered_step - step) <= near), None)
    return f", when lesson {began.number} of {began.parameter} began" if began else ""
