"""Rules on what the agent does."""

from mla_watch.diagnosis.alerts import Outcomes
from mla_watch.diagnosis.context import RuleContext
from mla_watch.diagnosis.harm import is_harmed
from mla_watch.diagnosis.rule import RuleState, game_rule
from mla_watch.diagnosis.suspects import as_suspects
from mla_watch.findings import Finding, Subject
from mla_watch.logs.inspection import Action

# Effects are in multiples of what chance gives.
STRONG_EFFECT = 3


def name_of(action: Action) -> Subject:
    return Subject("action", f"{action.kind.capitalize()}Actions", action.index)


@game_rule("action-no-effect", limits={"decisions": 7500})
def action_no_effect(context: RuleContext, state: RuleState) -> Outcomes:
    """An action changes no observation and no reward.

    In training the agent tries actions at random, so an effect shows, at once or a few decisions later. A warning
    when no action has shown one in 7,500 decisions (`decisions`), or a continuous action has shown none in twice as
    many while others clearly do. Otherwise it is a note until reward stalls, as a jump or a shot may matter rarely.

    Try: check `OnActionReceived`, and that nothing else moves the agent, such as a Character Controller or an Animator.
    """
    latest, looks = context.inspections[-1], context.inspections
    # With frozen observations nothing could show an effect, and `observation-constant` says so.
    if not any(sensor.changes_in_episode for each in looks for sensor in each.sensors):
        return []
    effects = [
        [effect for each in looks if (effect := each.actions[n].effect) is not None] for n in range(len(latest.actions))
    ]
    best = {n: max(seen) for n, seen in enumerate(effects) if seen}
    dead = [latest.actions[n] for n in best if not any(each.actions[n].has_effect for each in looks)]
    tried = min(context.decisions_inspected, 2 * state.limits["decisions"])
    if not dead or tried < state.limits["decisions"] / 2 or latest.mean_length < 2.5:
        return []
    if len(dead) == len(best):
        # A few bands of brightness may miss what a network would see.
        is_certain = tried >= state.limits["decisions"] and any(not s.is_camera and s.changes for s in latest.sensors)
        finding = Finding(
            "warning" if is_certain else "note",
            "No action changes any observation or reward.",
            "Check that `OnActionReceived` uses the actions, that nothing else moves the agent, and that "
            "`CollectObservations` observes the agent itself.",
        )
        return as_suspects(context, state, [finding])
    is_long = tried >= 2 * state.limits["decisions"] and max(best.values()) > STRONG_EFFECT
    findings = [
        Finding(
            "warning" if is_long and action.kind == "continuous" else "note",
            f"{name_of(action)} changes no observation and no reward.",
            "Use it in `OnActionReceived` and observe what it does, or take it out of Behavior Parameters.",
            subject=name_of(action),
        )
        for action in dead[:4]
    ]
    return as_suspects(context, state, findings)


@game_rule("action-stuck", limits={"share": 0.95})
def action_stuck(context: RuleContext, state: RuleState) -> Outcomes:
    """An action is always the same, and reward does not improve.

    It fires when a continuous action sits at -1 or 1, or one choice of a branch is taken, in `share` of the decisions,
    after a fair share of `max_steps`. A branch whose mask mostly leaves one choice does not count.

    Try: check whether that one action is rewarded by mistake, then lower the learning rate.
    """
    found = []
    for action in context.inspections[-1].actions:
        shares = (
            dict(enumerate(action.shares))
            if action.kind == "discrete"
            else {-1: action.shares[0], 1: action.shares[-1]}
        )
        choice = max(shares, key=shares.__getitem__)
        if shares[choice] >= state.limits["share"] and action.free > 0.5 and len(shares) > 1:
            seen = f"{name_of(action)} is {choice} in {shares[choice]:.0%} of decisions, and reward has not improved."
            remedy = "Check whether that action is rewarded by mistake, or every other one is penalised."
            found.append(Finding("warning", seen, remedy, subject=name_of(action)))
    return found[:4] if found and is_harmed(context, state.is_warning) else []
