"""The curves of a run, as they read in a sentence."""

from mla_watch.measures.behavior_curves import BehaviorCurves
from mla_watch.measures.curricula import CurriculumState
from mla_watch.measures.progress import Progress, Trend
from mla_watch.measures.shapes import EntropyShape, LossShape
from mla_watch.model.wording import number, plural


def describe_fall(progress: Progress) -> str:
    """Says from where to where progress has fallen, as the words that follow "Reward"."""
    now = number(progress.now)
    if progress.trend is Trend.DECLINING:
        return f"has gone down from {number(progress.start)} at the start to {now}"
    return f"fell from {number(progress.peak)}, which it held around step {progress.peak_step:,}, to {now}"


def describe_updates(curves: BehaviorCurves) -> str:
    """Says how few updates there were, as in "only 3 updates" or "no update", to follow "It has made"."""
    return f"only {plural(curves.updates, 'update')}" if curves.updates else "no update"


def describe_entropy(shape: EntropyShape) -> str:
    """Says from where to where entropy has moved, as the words that follow "Entropy"."""
    words = f"went from {shape.start:.3f} "
    has_dipped = min(shape.start, shape.now) - shape.low > shape.least
    if has_dipped and shape.has_risen:
        words += f"down to {shape.low:.3f} and back up "
    words += f"to {shape.now:.3f}"
    if shape.maximum:
        words += f" (fully random is {shape.maximum:.3f})"
    return words


def describe_loss(shape: LossShape) -> str:
    """Says which phase the loss is in, with its values, as the words that follow "Value loss"."""
    now = number(shape.now)
    low = number(shape.low)
    peak = number(shape.peak)
    by_phase = {
        "rising": f"is rising, from {low} to {now}",
        "rising again": f"is rising again, from {low} to {now}",
        "peaked": f"rose from {low} to {now}, and stays there",
        "falling": f"is falling, from {peak} to {now}",
        "settled": f"fell from {peak}, and has settled at {now}",
        "flat": f"is steady at {now}",
    }
    return by_phase[shape.phase]


def describe_length(curves: BehaviorCurves, towards: Progress, against: Progress) -> str:
    """Says from where to where episode length has moved, as the words that follow "Episode length".

    It takes the length's progress `towards` the goal and `against` it.
    """
    shown = against if against.improved and not towards.ever_improved else towards
    start = abs(shown.start)
    now = abs(shown.now)
    words = f"went from {number(start)}"
    if shown.ever_improved and shown.is_below_peak:
        words += f" to {number(abs(shown.peak))} and back"
    words += f" to {number(now)}"
    if shown.improved:
        resume_step = curves.resume_between(curves.lesson_lengths, start, now)
        if resume_step:
            words += f", at the resume at step {resume_step:,}"
    return words


def describe_lesson(curriculum: CurriculumState) -> str:
    """Names the current lesson, as in "lesson 2 (Far) of distance". Lessons count from 0, as in TensorBoard."""
    name = f" ({curriculum.lesson.name})" if curriculum.lesson and curriculum.lesson.name else ""
    return f"lesson {curriculum.number}{name} of {curriculum.parameter}"
