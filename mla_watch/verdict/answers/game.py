"""Is the game sound?"""

from collections import Counter
from collections.abc import Sequence

from mla_watch.in_trainer.inspection.actions import LEAST_DECISIONS as LEAST_FOR_EFFECTS
from mla_watch.measures.inspections import sample_capacity
from mla_watch.model.events import GAME_EVENTS
from mla_watch.model.finding import Alert
from mla_watch.model.verdict import Answer
from mla_watch.model.wording import plural
from mla_watch.rules.context import RuleContext
from mla_watch.rules.descriptions.game import describe_endings
from mla_watch.rules.rule import Question

# By then every test of the game has been made.
ENOUGH_DECISIONS = 4000
# With many observations a sample is small, and this many full ones will do.
ENOUGH_SAMPLES = 2


def on_game(context: RuleContext, alerts: Sequence[Alert]) -> Answer:
    """Answers "Is the game sound?" by its crashes, and by how much of it was inspected.

    A warning on the game makes this a no later.
    """
    question = Question.GAME.value
    # A build that quits may have been closed by hand.
    faults = Counter(event for event in context.facts.game_events if event != "quit")
    if faults:
        told = [_with_count(event, count) for event, count in faults.items()]
        return Answer(question, "no", f"the game {', and '.join(told)}")
    inspection = context.inspection
    if not inspection:
        return Answer(question, "not applicable", "the game was not inspected")
    if context.run_state == "failed":
        return Answer(question, "not applicable", "the last launch failed, and the game may be why")

    if context.breakdown:
        # The table of endings says more.
        detail = f"{plural(context.decisions_inspected, 'decision')} inspected"
    else:
        detail = describe_endings(inspection)
    if sample_capacity(inspection) < LEAST_FOR_EFFECTS:
        detail += "; too many observations to test what the actions do"
    if any(not sensor.is_camera and len(sensor.low) < sensor.size for sensor in inspection.sensors):
        detail += "; the release that trained it looked at only the first 1,024 values of a sensor"
    enough = min(ENOUGH_DECISIONS, ENOUGH_SAMPLES * sample_capacity(inspection))
    return Answer(question, "yes" if context.decisions_inspected >= enough else "too early", detail)


def _with_count(event: str, count: int) -> str:
    """What the game did in words, with how often if more than once, as in `crashed 3 times`."""
    return GAME_EVENTS[event] if count == 1 else f"{GAME_EVENTS[event]} {count:,} times"
