"""Rules on the computer that trains. Only `train` measures it."""

from collections.abc import Sequence

from mla_watch.model.finding import Finding
from mla_watch.model.wording import duration, size
from mla_watch.rules.context import MachineSample, RuleContext
from mla_watch.rules.rule import CLEAR, CheckResult, Question, Rule, RuleState

MEGABYTE = 1e6
# A rate of use is measured over at least this long.
LEAST_SECONDS = 120
# An open alert needs this much more room to resolve, so that it does not flap.
MARGIN = 1.5


@Rule("disk-low", Question.RUNNING, limits={"megabytes": 500, "minutes": 30}, fire_after=1, live_only=True)
def disk_low(context: RuleContext, state: RuleState) -> CheckResult:
    """The disk that holds the run is about to be full.

    A checkpoint cannot be saved then. It fires with under `megabytes` free, or when the steady rate of use would
    fill the disk within `minutes`. Only `train` gives it.
    """
    samples = context.machine
    if not samples:
        return None
    free = samples[-1].free_disk
    how_soon = _running_out(samples, [-sample.free_disk for sample in samples], free, state)
    if how_soon is None:
        return CLEAR
    return Finding(
        "warning",
        f"The run's disk has {size(free)} free{how_soon}.",
        "Free some space now, or the next checkpoint may be lost. Old runs and `Player-N.log` files can be large.",
    )


@Rule("memory-low", Question.RUNNING, limits={"megabytes": 400, "minutes": 30}, fire_after=1, live_only=True)
def memory_low(context: RuleContext, state: RuleState) -> CheckResult:
    """The computer is about to run out of memory.

    The system then kills the trainer, with no save. It fires with under `megabytes` available, or when the trainer
    and its games grow steadily enough to take the rest within `minutes`. Only `train` gives it.
    """
    samples = context.machine
    if not samples:
        return None
    used = [sample.used_memory for sample in samples]
    free = samples[-1].free_memory
    how_soon = _running_out(samples, used, free, state)
    if how_soon is None:
        return CLEAR
    return Finding(
        "warning",
        f"The trainer and its games use {size(used[-1])}, and {size(free)} of memory is left{how_soon}.",
        "Close other programs, or lower `buffer_size` or --num-envs. "
        "If it only grows, the game may be leaking objects.",
    )


def _running_out(samples: Sequence[MachineSample], used: Sequence[float], free: float, state: RuleState) -> str | None:
    """Says how soon disk or memory runs out at the present rate of use, as the end of a sentence.

    Empty if little is left already, and None if there is enough.
    """
    margin = MARGIN if state.alert else 1
    if free < margin * state.limits["megabytes"] * MEGABYTE:
        return ""
    if samples[-1].time - samples[0].time < LEAST_SECONDS:
        return None
    # The slower half counts, so that one large file or a buffer filling once is no trend.
    middle = len(samples) // 2
    halves = ((0, middle), (middle, -1))
    rate = min((used[end] - used[start]) / max(1e-9, samples[end].time - samples[start].time) for start, end in halves)
    if rate > 0 and free / rate < margin * 60 * state.limits["minutes"]:
        return f", enough for {duration(free / rate)} at this rate"
    return None
