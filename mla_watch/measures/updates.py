"""How many times the trainer has updated the policy. It logs no such count."""

from mla_watch.model.config.behavior import BehaviorSettings

from .logged_curves import LoggedCurves

# With fewer updates, a run has had no chance to learn.
FEW_UPDATES = 10
# Where more than this share of summaries have a loss, each may hold many updates.
COUNTABLE_SHARE = 0.7
# Trajectories come in bursts, so the first update may take this many buffers' worth of steps.
FIRST_UPDATE = 2


def count_updates(curves: LoggedCurves, settings: BehaviorSettings) -> int | None:
    """The updates so far, from the summaries that have a loss. None where neither the log nor the settings tell."""
    if not curves.follows_unity or curves.starts_mid_run or settings.get("inference"):
        return None
    buffer = settings.number("buffer_size") if settings.trainer_type in ("ppo", "poca") else None
    # A loss is logged only in a summary that follows an update.
    logged = len(curves.losses)
    if not logged:
        return 0 if buffer and curves.step < FIRST_UPDATE * buffer else None
    if logged < COUNTABLE_SHARE * len(curves.history.steps):
        return logged
    # A summary may hold several. PPO and POCA make at most one for each full buffer.
    return max(logged, int(curves.step // buffer)) if buffer else None
