"""How often rules are checked, and how long an outcome must hold. Both are counted in summaries."""

from mla_watch.rules.rule import Rule

from .life_cycle import LifeCycle

# A long run is checked this many times for each doubling of its length, so replay takes linear time.
OFTEN, OTHERS, OTHERS_LATER, LATER = 64, 32, 16, 256
# In a short run each summary averages much, and there are few to wait for: one more for every this many.
SUMMARIES_FOR_A_WAIT = 20
# An alert stays open for this share of the run after it clears. A stale warning misleads more than a stale note.
WARNING_LINGERS, NOTE_LINGERS = 0.01, 0.05
# What keeps coming back stays open twice as long each time, up to this many times over.
MOST_DOUBLINGS = 4


def interval(count: int, often: bool) -> int:
    checks = OFTEN if often else OTHERS if count < LATER else OTHERS_LATER
    return 1 << max(0, (count // checks).bit_length() - 1)


def holds(rule: Rule, cycle: LifeCycle, count: int) -> tuple[int, int]:
    """To fire, and to resolve."""
    if rule.live_only or rule.check_always or not rule.check:
        return 1, 1
    fire, resolve = (
        min(rule.fire_after, 2 + count // SUMMARIES_FOR_A_WAIT),
        min(rule.resolve_after, 1 + count // SUMMARIES_FOR_A_WAIT),
    )
    if not rule.check_often:
        # Trends are measured over windows that grow with the run, and so does the time that one must hold.
        fire = max(fire, (rule.fire_after - 1) * count // OTHERS)
    if cycle.open and rule.resolve_after > 1:
        share = WARNING_LINGERS if cycle.open.is_warning else NOTE_LINGERS
        share *= 2 ** min(len(cycle.alerts) - 1, MOST_DOUBLINGS)
        resolve = max(resolve, int(share * count))
    return fire, resolve


def last_holds(rule: Rule, skipped: int, is_over: bool) -> tuple[int, int]:
    """At the end of the log what holds is reported. While the run may go on, a fall must have lasted."""
    return (rule.fire_after if rule.check_often and skipped < rule.fire_after and not is_over else 1), 1
