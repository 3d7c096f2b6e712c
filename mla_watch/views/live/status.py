"""How a run stands, in words: for the panel, a pipe and a notification."""

from mla_watch.model.wording import duration, number, plural, short_count
from mla_watch.verdict.snapshot import BehaviorSnapshot, EarlyCounts, Gauge, LessonSnapshot, RunSnapshot
from mla_watch.views.console.terminal import printable


def status_line(run_id: str, status: BehaviorSnapshot) -> str:
    parts = [*map(_gauge_text, status.gauges), *map(lesson_text, status.lessons)]
    parts += [early_text(status.early)] if status.early else []
    return f"[{run_id} / {status.behavior}] {pace_text(status, is_live=True)}: {', '.join(parts)}"


def status_message(snapshot: RunSnapshot) -> str:
    lines = [f"Run {snapshot.run_id} is {snapshot.state}."]
    for status in snapshot.behaviors:
        parts = [pace_text(status, snapshot.state == "training")]
        parts += map(_gauge_text, status.headlines)
        parts += [early_text(status.early)] if status.early else []
        parts += map(lesson_text, status.lessons)
        warnings = ", ".join(dict.fromkeys(alert.rule for alert in status.open_alerts if alert.is_warning))
        lines.append(f"{status.behavior}: {'; '.join(parts)}. Open warnings: {warnings or 'none'}.")
    return "\n".join(map(printable, lines))


def early_text(early: EarlyCounts) -> str:
    decisions = f"{plural(early.decisions, 'decision')} and " if early.decisions else ""
    due = f", next summary at step {short_count(early.next_summary)}" if early.next_summary else ""
    return f"{decisions}{plural(early.episodes, 'episode')} {'since the resume' if early.is_resumed else 'so far'}{due}"


def pace_text(status: BehaviorSnapshot, is_live: bool) -> str:
    if not (status.step or status.gauges or status.early):
        # With no heartbeat, nothing says how far it has come.
        return "no summary yet"
    parts = [f"step {short_count(status.step)}" + (f" of {short_count(status.budget)}" if status.budget else "")]
    if is_live and status.steps_per_second:
        parts.append(f"{number(status.steps_per_second)} steps/s")
    if is_live and status.seconds_left:
        parts.append(f"{duration(status.seconds_left)} left")
    return ", ".join(parts)


def lesson_text(lesson: LessonSnapshot) -> str:
    if lesson.is_last:
        return f"{lesson.description}, the last"
    return f"{lesson.description}: {distance}" if (distance := distance_text(lesson)) else lesson.description


def distance_text(lesson: LessonSnapshot) -> str | None:
    if lesson.threshold is None or lesson.reached is None:
        return None
    if lesson.measure == "progress":
        return f"at {lesson.reached:.0%} of the run, passes at {lesson.threshold:.0%}"
    gap = lesson.threshold - lesson.reached
    return f"needs {number(lesson.threshold)}, " + (f"{number(gap)} to go" if gap >= 0 else "met")


def _gauge_text(gauge: Gauge) -> str:
    return f"{gauge.name} {gauge.figure}" + (f" ({gauge.remark})" if gauge.remark else "")
