"""Rules on what the agent does."""

from collections.abc import Sequence
from dataclasses import replace

from mla_watch.model.finding import Finding, Severity, Subject
from mla_watch.model.location import Location
from mla_watch.model.logs.inspection import Action, Inspection
from mla_watch.model.project.names import action_subject
from mla_watch.model.project.running import Names
from mla_watch.model.wording import percent
from mla_watch.rules.advice.game import fullest
from mla_watch.rules.context import RuleContext
from mla_watch.rules.harm import is_harmed
from mla_watch.rules.rule import CheckResult, RuleState, game_rule
from mla_watch.rules.suspects import as_suspects, has_learned_nothing, suspect

# Effects are in multiples of the most that chance gives. A near miss is unknown.
NEAR_MISS = 0.9
# One action is suspected only in a game in which another shows this clearly that effects can be seen.
CLEAR_EFFECT = 2
# In shorter episodes, there is little for an action to change.
LEAST_LENGTH = 2.5
# A branch whose mask leaves a choice less often than this is hardly tried.
LEAST_FREE = 0.5
MOST_ACTIONS = 4


def subject_of(action: Action) -> Subject:
    return action_subject(action.kind, action.index)


def _named(action: Action, names: Names) -> str:
    return str(subject_of(action)) + names.action_aside(action.kind, action.index)


def _location(action: Action, names: Names) -> Location | None:
    return read.location if (read := names.read(action.kind, action.index)) else None


@game_rule("action-no-effect", limits={"decisions": 7500})
def action_no_effect(context: RuleContext, state: RuleState) -> CheckResult:
    """No effect of an action showed, on any observation or reward.

    In training the agent tries actions at random, so an effect mostly shows, at once or a few decisions later. It is
    a suspect after `decisions` decisions, as a gun with a cooldown, or a rare jump, hides its effect.
    A result near the line counts as unknown, and reward that has risen clears the actions as a whole.
    An action that the Unity project's script never uses is certain: a warning, or a note if reward rises all the same.

    Try: set Behavior Type to Heuristic Only, press Play, and use the action yourself.
    """
    unread = _unread(context)
    certain = {each.subject for each in unread}
    return [*unread[:MOST_ACTIONS], *(each for each in _unseen(context, state) if each.subject not in certain)]


def _unread(context: RuleContext) -> list[Finding]:
    """An effect that shows clearly outweighs the saved script."""
    names, best = context.names, _best_effects(context.inspections[-1:])
    if not (agent := names.agent) or "project-action-unread" in context.watch_config.ignore:
        return []
    severity: Severity = "note" if context.has_ever_improved else "warning"
    stale = names.linted.stale.replace(" Then record", " If you take it out, record")
    return [
        Finding(
            severity,
            f"{agent.class_name} never uses " + _named(action, names) + ", so that action does nothing.",
            f"Use it in `OnActionReceived`, or take it out of the script and of Behavior Parameters.{stale}",
            about=subject_of(action),
            location=_location(action, names) or agent.actions.location or agent.location,
            case="unread",
        )
        for n, action in enumerate(context.inspections[-1].actions)
        if (action.kind, action.index) in names.linted.unread and best.get(n, 0) < CLEAR_EFFECT
    ]


def _unseen(context: RuleContext, state: RuleState) -> list[Finding]:
    latest, looks, names = context.inspections[-1], context.inspections, context.names
    tried = context.decisions_inspected
    # With frozen observations nothing could show an effect, and `observation-constant` says so.
    has_movement = any(sensor.changes_in_episode for each in looks for sensor in each.sensors)
    if not has_movement or tried < state.limits["decisions"] or latest.mean_length < LEAST_LENGTH:
        return []
    best, surest = _best_effects(looks), _best_effects(fullest(looks))
    unseen = [
        latest.actions[n]
        for n, effect in surest.items()
        if effect < NEAR_MISS and best[n] <= 1 and latest.actions[n].free >= LEAST_FREE
    ]
    # The count is rounded, or the text would change with every sample.
    decisions = f"{tried // 1000 * 1000 or tried:,} decisions"
    if unseen and len(unseen) == len(latest.actions):
        finding = suspect(
            f"No effect of any action showed in {decisions}, on an observation or on reward.",
            "This may be wrong, as a slow or rare effect is hard to see. To find out, play with Heuristic Only. "
            "Check that `OnActionReceived` uses the actions, and that nothing else moves the agent.",
        )
        return [] if context.has_ever_improved else as_suspects(context, state, [finding])
    if not unseen or max(best.values()) < CLEAR_EFFECT:
        return []
    findings = [
        suspect(
            "No effect of " + _named(action, names) + f" showed in {decisions}, on an observation or on reward.",
            "This may be wrong, as a cooldown or a rare use hides an effect. To find out, try that action with "
            "Heuristic Only. Check that `OnActionReceived` uses it, and that the agent observes what it does.",
            about=subject_of(action),
            location=_location(action, names),
        )
        for action in unseen[:MOST_ACTIONS]
    ]
    return as_suspects(context, state, findings)


def _best_effects(looks: Sequence[Inspection]) -> dict[int, float]:
    """By the action's place, for those that were tested."""
    tested = [
        (n, action.effect) for look in looks for n, action in enumerate(look.actions) if action.effect is not None
    ]
    return dict(sorted(tested))


@game_rule("action-stuck", limits={"share": 0.95})
def action_stuck(context: RuleContext, state: RuleState) -> CheckResult:
    """An action is always the same, and reward does not improve.

    A suspect when a continuous action sits at -1 or 1, or one choice of a branch is taken, in `share` of the decisions,
    while reward has not improved. A branch whose mask mostly leaves one choice does not count.

    Try: check whether that one action is rewarded by mistake, then lower the learning rate.
    """
    found = []
    for action in context.inspections[-1].actions:
        shares = (
            dict(enumerate(action.shares))
            if action.kind == "discrete"
            else {-1: action.shares[0], 1: action.shares[-1]}
        )
        choice, subject = max(shares, key=shares.__getitem__), subject_of(action)
        if shares[choice] >= state.limits["share"] and action.free > LEAST_FREE and len(shares) > 1:
            which = _named(action, context.names)
            seen = which + f" is {choice} in {percent(shares[choice])} of decisions, and reward has not improved."
            fix = "That may be good play. Watch the agent, and check whether that action is rewarded by mistake."
            found.append(suspect(seen, fix, about=subject, location=_location(action, context.names)))
    if not found or not is_harmed(context, state.is_pressing):
        return []
    return [replace(each, is_quiet=not has_learned_nothing(context, state)) for each in found[:MOST_ACTIONS]]
