"""How a run stands, in words: for the panel, a pipe and a notification."""

from mla_watch.model.wording import capitalised, duration, number, plural, short_count
from mla_watch.model.words import joined
from mla_watch.verdict.snapshot import BehaviorSnapshot, EarlyCounts, Gauge, LessonSnapshot, RunSnapshot
from mla_watch.views.console.terminal import printable


def status_line(run_id: str, behavior: BehaviorSnapshot) -> str:
    """One line on how a behavior stands, which a pipe gets in place of the panel."""
    parts = [*map(_gauge_text, behavior.gauges), *map(lesson_text, behavior.lessons)]
    if behavior.early:
        parts.append(early_text(behavior.early))
    status = behavior.standing.status.upper()
    return f"{status} [{run_id} / {behavior.behavior}] {pace_text(behavior, is_live=True)}: {', '.join(parts)}"


def status_message(snapshot: RunSnapshot) -> str:
    """The message that --notify-every sends: each behavior's status, figures and warnings, and the run's state."""
    lines = []
    for behavior in snapshot.behaviors:
        standing = behavior.standing
        lines.append(f"{standing.status.upper()} {behavior.behavior}: " + standing.headline)
        parts = [pace_text(behavior, snapshot.state == "training"), *map(_gauge_text, behavior.headlines)]
        if behavior.early:
            parts.append(early_text(behavior.early))
        parts += map(lesson_text, behavior.lessons)
        warnings = ", ".join(dict.fromkeys(alert.rule for alert in behavior.open_alerts if alert.is_warning))
        lines.append(f"{capitalised('; '.join(parts))}. Open warnings: {warnings or 'none'}.")
    lines.append(f"Run {snapshot.run_id} is {snapshot.state}.")
    return joined("\n", map(printable, lines))


def early_text(early: EarlyCounts) -> str:
    """The counts of decisions and episodes that a launch has before its first summary, in words."""
    text = plural(early.episodes, "episode")
    if early.decisions:
        text = f"{plural(early.decisions, 'decision')} and {text}"
    text += " since the resume" if early.is_resumed else " so far"
    if early.next_summary:
        text += f", next summary at step {short_count(early.next_summary)}"
    return text


def pace_text(behavior: BehaviorSnapshot, is_live: bool) -> str:
    """A behavior's steps in words, and while it trains, its speed and the time left."""
    if not (behavior.step or behavior.gauges or behavior.early):
        # With no heartbeat, nothing says how far it has come.
        return "no summary yet"
    text = f"step {short_count(behavior.step)}"
    if behavior.budget:
        text += f" of {short_count(behavior.budget)}"
    if is_live and behavior.steps_per_second:
        text += f", {number(behavior.steps_per_second)} steps/s"
    if is_live and behavior.seconds_left:
        text += f", {duration(behavior.seconds_left)} left"
    return text


def lesson_text(lesson: LessonSnapshot) -> str:
    if lesson.is_last:
        return f"{lesson.description}, the last"
    distance = distance_text(lesson)
    return f"{lesson.description}: {distance}" if distance else lesson.description


def distance_text(lesson: LessonSnapshot) -> str | None:
    """How far a behavior is from passing this lesson, in words, or None where that is not known."""
    if lesson.threshold is None or lesson.reached is None:
        return None
    if lesson.measure == "progress":
        return f"at {lesson.reached:.0%} of the run, passes at {lesson.threshold:.0%}"
    if lesson.reached > lesson.threshold:
        return f"needs {number(lesson.threshold)}, met"
    return f"needs {number(lesson.threshold)}, {number(lesson.threshold - lesson.reached)} to go"


def _gauge_text(gauge: Gauge) -> str:
    text = f"{gauge.name} {gauge.figure}"
    return f"{text} ({gauge.remark})" if gauge.remark else text
