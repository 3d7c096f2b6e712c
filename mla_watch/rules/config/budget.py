"""Rules on what fits into `max_steps`: updates, summaries and checkpoints."""

from typing import NamedTuple

from mla_watch.model.config.behavior import BehaviorSettings
from mla_watch.model.config.trainer_schema import HYPERPARAMETERS
from mla_watch.model.finding import Finding
from mla_watch.model.wording import as_typed, plural
from mla_watch.rules.rule import Question, Rule
from mla_watch.sources.config.planned import PlannedBehavior

from .wording import finding_at

LEAST_SUMMARIES = 5
FEW_SUMMARIES = 10


class Obstacle(NamedTuple):
    """Why a behavior would get no update."""

    key: str
    message: str
    fix: str
    is_certain: bool


@Rule("config-no-updates", Question.RUNNING, from_lint=True)
def no_updates(behavior: PlannedBehavior) -> Finding | None:
    """The settings allow no update, so the run would end without learning.

    PPO and POCA update when `buffer_size` steps are gathered, in whole batches of `batch_size`. SAC begins after
    `buffer_init_steps`. The trainer exits 0 all the same. It blocks a launch when no behavior could learn.
    """
    obstacle = _obstacle(behavior.settings)
    if obstacle is None:
        return None
    of_all = (_obstacle(other.settings) for other in behavior.training.behaviors)
    none_can_learn = all(other and other.is_certain for other in of_all)
    position = behavior.position_of(obstacle.key)
    return finding_at(position, "critical" if none_can_learn else "warning", obstacle.message, obstacle.fix)


def _obstacle(settings: BehaviorSettings) -> Obstacle | None:
    """The setting that would keep a behavior from ever updating, with why and the fix. None if there is none."""
    budget = settings.max_steps
    batch = settings.number("batch_size")
    buffer = settings.number("buffer_size")
    if settings.trainer_type not in HYPERPARAMETERS or not (batch and buffer and budget):
        return None
    is_sac = settings.trainer_type == "sac"
    # A buffer is overfilled by up to one trajectory, which may just make a batch.
    slack = settings.number("time_horizon") or 0
    if batch > buffer:
        message = (
            f"`batch_size` ({as_typed(batch)}) is above `buffer_size` ({as_typed(buffer)}), so no batch is ever "
            "full and nothing is learned."
        )
        fix = f"Raise `buffer_size` to about {as_typed(10 * batch)}, or lower `batch_size`."
        return Obstacle("batch_size", message, fix, is_certain=batch > buffer + slack and not is_sac)
    key = "buffer_init_steps" if is_sac else "buffer_size"
    needed = settings.number(key) or 0
    if needed > budget:
        message = (
            f"`{key}` ({as_typed(needed)}) is above `max_steps` ({as_typed(budget)}), so the run ends before its "
            "first update."
        )
        fix = f"Raise `max_steps` to {as_typed(50 * needed)} or more, or lower `{key}`."
        return Obstacle(key, message, fix, is_certain=needed > budget + slack)
    return None


# On the run, the verdict says "too early" in its place.
@Rule("config-few-summaries", Question.RUNNING, from_lint=True, said_once=True)
def few_summaries(behavior: PlannedBehavior) -> Finding | None:
    """The run would write too few summaries to judge.

    Each curve gets `max_steps / summary_freq` points. The defaults give ten, which is a note. Fewer than five,
    the least that a trend is measured on, is a warning.
    """
    budget = behavior.settings.max_steps
    interval = behavior.settings.number("summary_freq")
    if not budget or not interval:
        return None
    count = int(budget // interval)
    if count > FEW_SUMMARIES:
        return None
    message = f"Each curve would have {plural(count, 'point')}, too few to show trouble early."
    fix = f"Set `summary_freq` to about {as_typed(max(1, budget // 100))}."
    position = behavior.position_of("summary_freq")
    return finding_at(position, "warning" if count < LEAST_SUMMARIES else "note", message, fix)


@Rule("config-no-checkpoint", Question.RUNNING, from_lint=True)
def no_checkpoint(behavior: PlannedBehavior) -> Finding | None:
    """No checkpoint would be saved before the last.

    After a collapse or a crash there is then nothing to go back to. That is what the defaults do.
    """
    budget = behavior.settings.max_steps
    interval = behavior.settings.number("checkpoint_interval") or 0
    if not budget or interval < budget or behavior.settings.get("even_checkpoints"):
        return None
    message = "No checkpoint would be saved before the last, so there is nothing to go back to."
    fix = f"Set `checkpoint_interval` to about {as_typed(max(1, budget // 20))}."
    return finding_at(behavior.position_of("checkpoint_interval"), "note", message, fix)
