"""Rules on what the agent does."""

from collections.abc import Sequence
from dataclasses import replace

from mla_watch.model.finding import Finding, Subject
from mla_watch.model.location import Location
from mla_watch.model.logs.inspection import Action, Inspection
from mla_watch.model.project.names import action_subject
from mla_watch.model.project.running import Names
from mla_watch.model.wording import percent
from mla_watch.rules.advice.game import fullest
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.playtest import describe_action
from mla_watch.rules.experiments import ActionTrial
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


@game_rule("action-no-effect", limits={"decisions": 7500}, left_to_experiment=True)
def action_no_effect(context: RuleContext, state: RuleState) -> CheckResult:
    """No effect of an action showed, on any observation or reward.

    In training the agent tries actions at random, so an effect mostly shows, at once or a few decisions later. It is
    a suspect after `decisions` decisions, as a gun with a cooldown, or a rare jump, hides its effect.
    A result near the line counts as unknown, and reward that has risen clears the actions as a whole.
    An action that the Unity project's script never uses is certain: a warning, or a note if reward rises all the same.

    Try: set Behavior Type to Heuristic Only, press Play, and use the action yourself.
    """
    unread = _unread(context)
    certain = {finding.about for finding in unread}
    suspects = as_suspects(context, state, _unseen(context, state))
    return [*unread[:MOST_ACTIONS], *(finding for finding in suspects if finding.about not in certain)]


@action_no_effect.also
def no_effect_when_held(trial: ActionTrial) -> Finding | None:
    # An action that has stopped working did have an effect.
    if trial.result.has_effect is not False or trial.result.has_stopped:
        return None
    action = describe_action(trial.result)
    if (trial.kind, trial.index) in trial.names.linted.unread:
        seen = f"The script never uses {action}."
        fix = "Use it in `OnActionReceived`."
    else:
        seen = f"Holding {action} changed no observation, reward or ending in {trial.result.tries:,} tries."
        fix = (
            "Check that `OnActionReceived` uses it, and that the agent observes what it does. "
            "If it works only somewhere that chance does not reach, it is fine."
        )
    return Finding("warning", seen, fix, about=_subject(trial), location=_location(trial, trial.names))


def _unread(context: RuleContext) -> list[Finding]:
    """A finding for each action that the saved script never uses. An effect that shows clearly outweighs the script."""
    names = context.names
    agent = names.agent
    if not agent or "project-action-unread" in context.watch_config.ignore:
        return []
    latest = context.inspections[-1]
    record_again = names.record_again(if_you="take it out")
    return [
        Finding(
            "note" if context.has_ever_improved else "warning",
            f"{agent.class_name} never uses " + _named(action, names) + ", so that action does nothing.",
            f"Use it in `OnActionReceived`, or take it out of the script and of Behavior Parameters.{record_again}",
            about=_subject(action),
            location=_location(action, names) or agent.actions.location or agent.location,
            case="unread",
        )
        for action in latest.actions
        if (action.kind, action.index) in names.linted.unread and (action.effect or 0) < CLEAR_EFFECT
    ]


def _unseen(context: RuleContext, state: RuleState) -> list[Finding]:
    """Suspects for the actions whose effect was looked for and not seen."""
    looks = context.inspections
    actions = looks[-1].actions
    tried = context.decisions_inspected
    # With frozen observations nothing could show an effect, and `observation-constant` says so.
    has_movement = any(sensor.changes_in_episode for look in looks for sensor in look.sensors)
    if not has_movement or tried < state.limits["decisions"] or looks[-1].mean_length < LEAST_LENGTH:
        return []
    best = _best_effects(looks)
    unseen = [
        actions[place]
        for place, surest in _best_effects(fullest(looks)).items()
        if surest < NEAR_MISS and best[place] <= 1 and actions[place].free >= LEAST_FREE
    ]
    if not unseen:
        return []

    # The count is rounded, or the text would change with every sample.
    showed = f"showed in {tried // 1000 * 1000 or tried:,} decisions, on an observation or on reward."
    if len(unseen) == len(actions):
        fix = (
            "This may be wrong, as a slow or rare effect is hard to see. To find out, play with Heuristic Only. "
            "Check that `OnActionReceived` uses the actions, and that nothing else moves the agent."
        )
        return [] if context.has_ever_improved else [suspect(f"No effect of any action {showed}", fix)]
    if max(best.values()) < CLEAR_EFFECT:
        return []
    return [
        suspect(
            "No effect of " + _named(action, context.names) + f" {showed}",
            "This may be wrong, as a cooldown or a rare use hides an effect. To find out, try that action with "
            "Heuristic Only. Check that `OnActionReceived` uses it, and that the agent observes what it does.",
            about=_subject(action),
            location=_location(action, context.names),
        )
        for action in unseen[:MOST_ACTIONS]
    ]


def _best_effects(looks: Sequence[Inspection]) -> dict[int, float]:
    """The largest effect of each action that was tested, by its place."""
    tested = [
        (place, action.effect)
        for look in looks
        for place, action in enumerate(look.actions)
        if action.effect is not None
    ]
    # Sorted, each action's largest comes last, and stays.
    return dict(sorted(tested))


@game_rule("action-stuck", limits={"share": 0.95}, left_to_experiment=True)
def action_stuck(context: RuleContext, state: RuleState) -> CheckResult:
    """An action is always the same, and reward does not improve.

    A suspect when a continuous action sits at -1 or 1, or one choice of a branch is taken, in `share` of the decisions,
    while reward has not improved. A branch whose mask mostly leaves one choice does not count.

    Try: check whether that one action is rewarded by mistake, then lower the learning rate.
    """
    findings = []
    for action in context.inspections[-1].actions:
        shares = _shares_by_choice(action)
        choice, share = max(shares.items(), key=lambda item: item[1])
        if share >= state.limits["share"] and action.free > LEAST_FREE and len(shares) > 1:
            seen = _named(action, context.names)
            seen += f" is {choice} in {percent(share)} of decisions, and reward has not improved."
            fix = "That may be good play. Watch the agent, and check whether that action is rewarded by mistake."
            findings.append(suspect(seen, fix, about=_subject(action), location=_location(action, context.names)))
    if not findings or not is_harmed(context, state.is_pressing):
        return []
    is_quiet = not has_learned_nothing(context, state)
    return [replace(finding, is_quiet=is_quiet) for finding in findings[:MOST_ACTIONS]]


def _shares_by_choice(action: Action) -> dict[int, float]:
    """The share of decisions in which each choice of an action was taken.

    For a continuous action, the choices that count are its two bounds.
    """
    if action.kind == "discrete":
        return dict(enumerate(action.shares))
    return {-1: action.shares[0], 1: action.shares[-1]}


def _subject(action: Action | ActionTrial) -> Subject:
    return action_subject(action.kind, action.index)


def _named(action: Action, names: Names) -> str:
    """Names an action for a sentence, with what the script calls it where that is known."""
    return str(_subject(action)) + names.action_aside(action.kind, action.index)


def _location(action: Action | ActionTrial, names: Names) -> Location | None:
    """Where the script reads this action, if that is known."""
    read = names.read(action.kind, action.index)
    return read.location if read else None
