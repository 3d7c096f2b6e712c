"""How often rules are checked, and how long a result must hold. Both are counted in summaries."""

from mla_watch.rules.rule import Rule

from .life_cycle import Holds, LifeCycle

AT_ONCE = Holds(to_fire=1, to_resolve=1)
# A long run is checked this many times for each doubling of its length, so replay takes linear time.
FREQUENT_CHECKS = 64
USUAL_CHECKS = 32
LATE_CHECKS = 16
LATE_FROM_SUMMARY = 256
# In a short run each summary averages much, and there are few to wait for: one more for every this many.
SUMMARIES_FOR_A_WAIT = 20
# An alert stays open for this share of the run after it clears. A stale warning misleads more than a stale note.
WARNING_LINGERS = 0.01
NOTE_LINGERS = 0.05
# What keeps coming back stays open twice as long each time, up to this many times over.
MOST_DOUBLINGS = 4


def interval(count: int, often: bool) -> int:
    """The summaries from one check to the next, in a run that has `count`. It is a power of two."""
    if often:
        checks = FREQUENT_CHECKS
    elif count < LATE_FROM_SUMMARY:
        checks = USUAL_CHECKS
    else:
        checks = LATE_CHECKS
    return 1 << max(0, (count // checks).bit_length() - 1)


def holds(rule: Rule, cycle: LifeCycle, count: int) -> Holds:
    """How long a result of this rule must hold, in a run that has `count` summaries."""
    if rule.live_only or rule.check_always:
        return AT_ONCE
    to_fire = min(rule.fire_after, 2 + count // SUMMARIES_FOR_A_WAIT)
    to_resolve = min(rule.resolve_after, 1 + count // SUMMARIES_FOR_A_WAIT)
    if not rule.check_often:
        # Trends are measured over windows that grow with the run, and so does the time that one must hold.
        to_fire = max(to_fire, (rule.fire_after - 1) * count // USUAL_CHECKS)
    if cycle.open and rule.resolve_after > 1:
        share = WARNING_LINGERS if cycle.open.is_warning else NOTE_LINGERS
        share *= 2 ** min(len(cycle.alerts) - 1, MOST_DOUBLINGS)
        to_resolve = max(to_resolve, int(share * count))
    return Holds(to_fire, to_resolve)


def last_holds(rule: Rule, skipped: int, is_over: bool) -> Holds:
    """How long a result must hold in the last check, at the end of the log. Mostly it counts at once.

    While the run may go on, a fall must have lasted. `skipped` counts the summaries since the rule's last check.
    """
    if rule.check_often and skipped < rule.fire_after and not is_over:
        return Holds(to_fire=rule.fire_after, to_resolve=1)
    return AT_ONCE
